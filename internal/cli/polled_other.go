//go:build !unix

package cli

import "io"

func polled(system System) (in io.Reader, restore func()) { return system.In, func() {} }
