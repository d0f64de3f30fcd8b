//go:build !linux

package serve

import "net"

// emptyBacklog needs Linux's socket filters.
func emptyBacklog(*net.TCPListener) {}
