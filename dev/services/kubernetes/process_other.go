//go:build !linux

package kubernetes

import "os/exec"

// endWithParent does nothing here: only Linux can tie a program to its parent.
func endWithParent(*exec.Cmd) {}
