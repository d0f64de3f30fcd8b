//go:build !unix

package sandbox

// confine has nothing to add here to the engine's own lack of files and sockets.
func confine() error { return nil }
