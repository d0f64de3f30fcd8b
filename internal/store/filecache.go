package store

import (
	"context"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// cacheFolder is below the state folder. The 1 is the version of its files.
const cacheFolder = "cache-1"

// FileCache is a [Cache] that one user's processes share, in their state folder. It has no shares for owners.
//
// Each value is a file, whose modification time is its expiry. An expired one stays until the next Put,
// so each is encrypted with its own key, which is stored nowhere: without a key, its value is gone.
type FileCache struct {
	stateDir string
	size     int64
}

// NewFileCache returns a cache that holds about this many bytes. With "" for the folder, it holds nothing.
func NewFileCache(stateDir string, bytes int64) FileCache {
	return FileCache{stateDir: stateDir, size: bytes}
}

// Put implements [Cache].
func (c FileCache) Put(_ context.Context, _, key string, value []byte, life time.Duration) error {
	if int64(len(value)) > c.size {
		return ErrTooLarge
	}
	if err := makePrivateFolder(c.stateDir, cacheFolder); err != nil {
		return err
	}
	c.trim(c.size - int64(len(value)))
	aead, err := cipherFor(key)
	if err != nil {
		return err
	}
	path := c.pathOf(key)
	if err := os.WriteFile(path, aead.Seal(nil, nil, value, nil), 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, time.Now().Add(life))
}

// Get implements [Cache].
func (c FileCache) Get(_ context.Context, key string) ([]byte, error) {
	if !c.isLive(key) {
		return nil, nil
	}
	sealed, err := os.ReadFile(c.pathOf(key))
	if err != nil {
		return nil, err
	}
	aead, err := cipherFor(key)
	if err != nil {
		return nil, err
	}
	return aead.Open(sealed[:0], nil, sealed, nil)
}

// Take implements [Cache].
func (c FileCache) Take(_ context.Context, key string) (bool, error) {
	if !c.isLive(key) {
		return false, nil
	}
	err := os.Remove(c.pathOf(key))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (c FileCache) isLive(key string) bool {
	if c.stateDir == "" {
		return false
	}
	info, err := os.Stat(c.pathOf(key))
	return err == nil && time.Now().Before(info.ModTime())
}

func (c FileCache) pathOf(key string) string {
	sum := sha256.Sum256([]byte("name " + key))
	return filepath.Join(c.stateDir, cacheFolder, hex.EncodeToString(sum[:]))
}

func cipherFor(key string) (cipher.AEAD, error) {
	secret := sha256.Sum256([]byte("secret " + key))
	return newCipher(secret[:])
}

// trim keeps the latest live values that fit some room. What it cannot read or remove is left for the next time.
func (c FileCache) trim(room int64) {
	// A file that another process is still writing has the present as its time.
	const longestWrite = time.Minute
	folder := filepath.Join(c.stateDir, cacheFolder)
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		room -= file.Size()
		isLongExpired := time.Since(file.ModTime()) > longestWrite
		if room < 0 || isLongExpired {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}
