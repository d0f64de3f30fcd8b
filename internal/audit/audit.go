// Package audit appends a JSON line to a file for each call and refusal.
//
// A durable line is on the disk when [Log.Write] returns, so a write that left is on the
// record even if the process dies. The package removes no secrets: its callers do.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
)

// Log is an open audit file. It is safe for concurrent use.
type Log struct {
	path string

	appending sync.Mutex
	file      *os.File
	midLine   bool         // the file does not end in a line break, as after a full disk
	written   atomic.Int64 // the number of the last line appended

	flushing sync.Mutex
	flushed  int64 // the number of the last line known to be on the disk
}

// Open opens a file for appending, and creates it for this user alone.
func Open(path string) (*Log, error) {
	l := &Log{path: path}
	return l, l.Reopen()
}

// Reopen starts on the file that now has the log's name, as after a rotation.
func (l *Log) Reopen() error {
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("the audit log cannot be opened: %w; give --audit a file in a folder that can be written", err)
	}
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.appending.Lock()
	defer l.appending.Unlock()
	if l.file != nil {
		err = errors.Join(flush(l.file), l.file.Close())
	}
	l.file = file
	l.midLine = endsMidLine(file)
	return err
}

func endsMidLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	last := make([]byte, 1)
	_, err = file.ReadAt(last, info.Size()-1)
	return err == nil && last[0] != '\n'
}

// Write appends an entry. If durable, it returns only when the line is on the disk.
func (l *Log) Write(e *Entry, durable bool) error {
	e.Format = Format
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	number, err := l.append(append(line, '\n'))
	if err != nil || !durable {
		return err
	}
	return l.flushUpTo(number)
}

// append writes a line, and returns its number.
func (l *Log) append(line []byte) (int64, error) {
	l.appending.Lock()
	defer l.appending.Unlock()
	if l.midLine {
		line = append([]byte{'\n'}, line...)
	}
	n, err := l.file.Write(line)
	if n > 0 {
		l.midLine = line[n-1] != '\n'
	}
	return l.written.Add(1), err
}

// flushUpTo waits until a line is on the disk. One flush serves every line written before
// it, so concurrent writes share the wait.
func (l *Log) flushUpTo(number int64) error {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	if l.flushed >= number {
		return nil
	}
	latest := l.written.Load()
	if err := flush(l.file); err != nil {
		return err
	}
	l.flushed = latest
	return nil
}

func flush(file *os.File) error {
	err := file.Sync()
	if errors.Is(err, syscall.EINVAL) {
		return nil // a pipe or a terminal has no disk behind it
	}
	return err
}

// Close closes the file.
func (l *Log) Close() error {
	l.appending.Lock()
	defer l.appending.Unlock()
	return l.file.Close()
}
