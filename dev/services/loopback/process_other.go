//go:build !linux

package loopback

import "os/exec"

// endWithParent does nothing here: only Linux can tie a program to its parent.
func endWithParent(*exec.Cmd) {}
