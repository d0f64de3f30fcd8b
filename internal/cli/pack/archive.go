package pack

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"time"
)

// stamp is every archived file's time, so that the same files make the same archive.
func stamp() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }

func (f File) mode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// Within returns the files as they are named inside a folder.
func Within(folder string, files []File) []File {
	moved := make([]File, len(files))
	for i, f := range files {
		moved[i] = File{Name: path.Join(folder, f.Name), Data: f.Data, Executable: f.Executable}
	}
	return moved
}

// Zip returns a zip archive of this name.
func Zip(name string, files []File) (File, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.Name, Method: zip.Deflate, Modified: stamp()}
		header.SetMode(f.mode())
		w, err := archive.CreateHeader(header)
		if err != nil {
			return File{}, err
		}
		if _, err := w.Write(f.Data); err != nil {
			return File{}, err
		}
	}
	err := archive.Close()
	return File{Name: name, Data: data.Bytes()}, err
}

// Tar returns a gzipped tar archive of this name.
func Tar(name string, files []File) (File, error) {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		header := &tar.Header{Name: f.Name, Size: int64(len(f.Data)), Mode: int64(f.mode()), ModTime: stamp()}
		if err := archive.WriteHeader(header); err != nil {
			return File{}, err
		}
		if _, err := archive.Write(f.Data); err != nil {
			return File{}, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return File{Name: name, Data: data.Bytes()}, err
}
