package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/toolgate-mcp/toolgate/internal/disk"
)

const (
	// fileFormat is the version of a [record].
	fileFormat = 1
	// sweepInterval is the least time between two sweeps of a bucket by one process.
	sweepInterval = 10 * time.Minute
	// lockRetry is the pause between two tries for a lock that another writer holds.
	lockRetry = 3 * time.Millisecond
)

var errNoStateDir = errors.New("there is no folder to keep state in; set XDG_STATE_HOME or HOME, or server.store")

// FileStore is a [Store] in a folder that only its owner can read. Several processes may share it.
//
// Each bucket is a folder, and each value a file that is replaced in one step, so reading needs no lock.
// Writers take a file lock, which the system releases if they die. Nothing is created before the first write.
type FileStore struct {
	dir string

	mu      sync.Mutex
	sweptAt map[string]time.Time // by bucket
}

// record is the content of a value's file. Its key is bytes because JSON would alter a text that is not UTF-8.
type record struct {
	Format  int       `json:"v"`
	Key     []byte    `json:"key"`
	Value   []byte    `json:"value"`
	Expires time.Time `json:"expires"`
}

func (r record) isLive() bool { return time.Now().Before(r.Expires) }

// NewFileStore returns the store in a folder. With "" for the folder, it holds nothing and refuses every write.
func NewFileStore(dir string) *FileStore {
	return &FileStore{dir: dir, sweptAt: map[string]time.Time{}}
}

// Get implements [Store].
func (f *FileStore) Get(_ context.Context, bucket, key string) ([]byte, error) {
	if f.dir == "" {
		return nil, nil
	}
	return readValue(f.pathOf(bucket, key))
}

// Put implements [Store]. It also replaces a file that cannot be read.
func (f *FileStore) Put(ctx context.Context, bucket, key string, value []byte, life time.Duration) error {
	return f.writeLocked(ctx, bucket, key, func(path string) error {
		return writeValue(path, key, value, life)
	})
}

// Delete implements [Store].
func (f *FileStore) Delete(ctx context.Context, bucket, key string) error {
	if f.dir == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Join(f.dir, bucket)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return f.Put(ctx, bucket, key, nil, 0)
}

// Update implements [Store].
func (f *FileStore) Update(ctx context.Context, bucket, key string, change Change) error {
	return f.writeLocked(ctx, bucket, key, func(path string) error {
		old, err := readValue(path)
		if err != nil {
			return err
		}
		value, life, err := change(old)
		if errors.Is(err, ErrUnchanged) {
			return nil
		}
		if err != nil {
			return err
		}
		return writeValue(path, key, value, life)
	})
}

// List implements [Store].
func (f *FileStore) List(_ context.Context, bucket string) (map[string][]byte, error) {
	paths, err := f.pathsIn(bucket)
	if err != nil {
		return nil, err
	}
	found := map[string][]byte{}
	for _, path := range paths {
		stored, err := readRecord(path)
		if err != nil {
			return nil, err
		}
		if stored.isLive() {
			found[string(stored.Key)] = stored.Value
		}
	}
	return found, nil
}

// pathOf names a value's file by a hash, so that no key can lead out of the folder.
func (f *FileStore) pathOf(bucket, key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(f.dir, bucket, hex.EncodeToString(sum[:])+".json")
}

func (f *FileStore) pathsIn(bucket string) ([]string, error) {
	if f.dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(filepath.Join(f.dir, bucket))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			paths = append(paths, filepath.Join(f.dir, bucket, entry.Name()))
		}
	}
	return paths, err
}

// lockFor returns the lock of a value's file. A lock file cannot be removed safely, so a bucket has
// sixteen that stay, chosen by the first digit of the hash.
func lockFor(path string) *flock.Flock {
	folder, name := filepath.Split(path)
	return flock.New(filepath.Join(folder, name[:1]+".lock"))
}

// writeLocked calls write with the path of a key's file, while no one else may write that file.
func (f *FileStore) writeLocked(ctx context.Context, bucket, key string, write func(path string) error) error {
	if err := makePrivateFolder(f.dir, bucket); err != nil {
		return err
	}
	if f.isSweepDue(bucket) {
		f.sweep(bucket)
	}
	// The limit keeps a process that is suspended with the lock from holding up the others for ever.
	ctx, cancel := context.WithTimeout(ctx, longestLockWait)
	defer cancel()
	path := f.pathOf(bucket, key)
	lock := lockFor(path)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("%s cannot be locked: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }() // closing the file releases it in any case
	return write(path)
}

// makePrivateFolder makes a folder in the state folder, which only its owner can then enter.
func makePrivateFolder(stateDir, name string) error {
	if stateDir == "" {
		return errNoStateDir
	}
	err := os.MkdirAll(filepath.Join(stateDir, name), 0o700)
	if err == nil {
		err = os.Chmod(stateDir, 0o700) // it may have been there already
	}
	if err != nil {
		return fmt.Errorf("state cannot be kept: %w; set XDG_STATE_HOME to a folder of your own, or server.store", err)
	}
	return nil
}

func (f *FileStore) isSweepDue(bucket string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.sweptAt[bucket]) < sweepInterval {
		return false
	}
	f.sweptAt[bucket] = time.Now()
	return true
}

// sweep removes the expired files of a bucket. What it cannot read or lock now is left for the next sweep.
func (f *FileStore) sweep(bucket string) {
	paths, _ := f.pathsIn(bucket)
	for _, path := range paths {
		if hasExpired(path) {
			removeExpired(path)
		}
	}
}

func hasExpired(path string) bool {
	stored, err := readRecord(path)
	return err == nil && !stored.isLive()
}

func removeExpired(path string) {
	lock := lockFor(path)
	if isLocked, _ := lock.TryLock(); !isLocked {
		return
	}
	defer func() { _ = lock.Unlock() }()
	// Another process may have written the key again before the lock was taken.
	if hasExpired(path) {
		_ = os.Remove(path)
	}
}

// readRecord returns the zero record, which is not live, for a file that is not there.
// A damaged file is an error, since taking it for none would forget what a budget has spent.
func readRecord(path string) (record, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	}
	if err != nil {
		return record{}, err
	}
	var stored record
	err = json.Unmarshal(data, &stored)
	if stored.Format > fileFormat {
		return record{}, fmt.Errorf("%s has format %d, which a newer toolgate wrote; upgrade this one", path, stored.Format)
	}
	if err != nil || stored.Format != fileFormat {
		return record{}, fmt.Errorf("%s is damaged; remove it to start that entry afresh", path)
	}
	return stored, nil
}

func readValue(path string) ([]byte, error) {
	stored, err := readRecord(path)
	if err != nil || !stored.isLive() {
		return nil, err
	}
	return stored.Value, nil
}

func writeValue(path, key string, value []byte, life time.Duration) error {
	if isDeletion(value, life) {
		err := os.Remove(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	data, err := json.Marshal(record{Format: fileFormat, Key: []byte(key), Value: value, Expires: time.Now().Add(life)})
	if err != nil {
		return err
	}
	return disk.Replace(path, data, 0o600, nil)
}
