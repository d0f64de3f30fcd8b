//go:build !linux

package tuning

import "net"

// EmptyBacklog does nothing here, since it needs Linux's socket filters.
func EmptyBacklog(*net.TCPListener) {}
