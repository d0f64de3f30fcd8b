// Package audit appends a JSON line to a file for each call and refusal.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Format is the version of a line's layout.
const Format = 1

// Entry is one line. A write has two with the same ID: "sending" before it leaves, then its outcome.
type Entry struct {
	Format    int             `json:"v"`
	Time      time.Time       `json:"time"`
	ID        string          `json:"id"`
	Caller    string          `json:"caller"`
	Tool      string          `json:"tool"`
	Route     string          `json:"route,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Outcome   string          `json:"outcome"`
	Reason    string          `json:"reason,omitempty"`
	Confirmed bool            `json:"confirmed,omitempty"`
	Status    int             `json:"status,omitempty"`

	Milliseconds float64 `json:"duration_ms"`
	RequestBytes int64   `json:"request_bytes"`
	ReplyBytes   int64   `json:"reply_bytes"`
	ResultBytes  int     `json:"result_bytes"`
}

// Log is an open audit file. It is safe for concurrent use.
type Log struct {
	path string

	mu      sync.Mutex
	file    *os.File
	midLine bool // the file does not end in a line break
	written atomic.Int64

	syncing sync.Mutex
	synced  int64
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
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, _ = file.ReadAt(last, info.Size()-1)
	}
	l.syncing.Lock()
	defer l.syncing.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		err = errors.Join(flush(l.file), l.file.Close())
	}
	l.file, l.midLine = file, last[0] != '\n'
	return err
}

// Write appends an entry. If durable, it returns only when the line is on disk.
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
	// One flush serves every line written before it, so concurrent writes share the wait.
	l.syncing.Lock()
	defer l.syncing.Unlock()
	if upTo := l.written.Load(); l.synced < number {
		if err := flush(l.file); err != nil {
			return err
		}
		l.synced = upTo
	}
	return nil
}

func (l *Log) append(line []byte) (number int64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.midLine {
		line = append([]byte{'\n'}, line...)
	}
	n, err := l.file.Write(line)
	if n > 0 {
		l.midLine = line[n-1] != '\n'
	}
	return l.written.Add(1), err
}

// flush accepts a pipe or terminal, which has no disk behind it.
func flush(file *os.File) error {
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// Close closes the file.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}
