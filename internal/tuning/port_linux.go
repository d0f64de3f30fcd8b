package tuning

import (
	"math"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// EmptyBacklog lets no new connection begin at a port from [Listen], and returns once those that the kernel has
// completed have been accepted.
//
// Closing a port resets the connections in its backlog, and a proxy cannot tell that their requests were never
// read. A client whose SYN is dropped sends it again, is refused, and can safely go elsewhere.
func EmptyBacklog(port *net.TCPListener) {
	raw, err := port.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(socket uintptr) { // it fails only for a closed port
		if err := dropSYNs(int(socket)); err == nil {
			awaitEmptyBacklog(int32(socket))
		}
	})
}

// dropSYNs attaches a packet filter that drops the first packet of each new connection.
func dropSYNs(socket int) error {
	const (
		flagsOffset = 13 // in the TCP header
		synFlag     = 0x02
	)
	program := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: flagsOffset},      // load the flags
		{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: synFlag, Jf: 1}, // without SYN, skip the next step
		{Code: unix.BPF_RET | unix.BPF_K, K: 0},                              // drop the packet
		{Code: unix.BPF_RET | unix.BPF_K, K: math.MaxUint32},                 // keep all of it
	}
	filter := &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	return unix.SetsockoptSockFprog(socket, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, filter)
}

func awaitEmptyBacklog(socket int32) {
	const (
		handshakeTime = 50 * time.Millisecond
		mostTries     = 100
	)
	for range mostTries {
		time.Sleep(handshakeTime)
		waiting, _ := unix.Poll([]unix.PollFd{{Fd: socket, Events: unix.POLLIN}}, 0)
		if waiting == 0 {
			return
		}
	}
}
