package serve

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// emptyBacklog lets the connections that the kernel has completed be accepted, and no new one begin.
// Closing a port resets those, and a proxy cannot tell that their requests were never read.
// A client whose SYN is dropped sends it again, is refused, and can safely go elsewhere.
func emptyBacklog(listener *net.TCPListener) {
	const flagsOffset, syn = 13, 0x02 // in the TCP header
	dropSYN := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: flagsOffset},
		{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: syn, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: 0},
		{Code: unix.BPF_RET | unix.BPF_K, K: ^uint32(0)},
	}
	raw, err := listener.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { // it fails only for a closed port
		if unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(dropSYN)), Filter: &dropSYN[0]}) != nil {
			return
		}
		for waiting, tries := 1, 0; waiting > 0 && tries < 100; tries++ {
			time.Sleep(50 * time.Millisecond) // for the handshakes under way
			waiting, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		}
	})
}
