package main

import (
	"crypto/sha256"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// largestFile leaves out generated tables and bundles, which no reply holds whole.
const largestFile = 300 << 10

// sample returns the same files of a folder on every run.
func sample(folder string, extensions []string, heldOut bool, most int) ([]string, error) {
	byHash := map[string]string{}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !slices.Contains(extensions, filepath.Ext(path)) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		hash := sha256.Sum256([]byte(strings.TrimPrefix(path, folder)))
		isHeldOut := hash[len(hash)-1]%2 == 1
		if isHeldOut == heldOut && info.Size() > 0 && info.Size() <= largestFile {
			byHash[string(hash[:])] = path
		}
		return nil
	})
	var paths []string
	for _, hash := range slices.Sorted(maps.Keys(byHash)) {
		paths = append(paths, byHash[hash])
	}
	return paths[:min(most, len(paths))], err
}
