package tuning

import (
	"context"
	"net"
)

// Listen opens a TCP port that [EmptyBacklog] can work on. Go's default, Multipath TCP, takes no packet filter.
func Listen(address string) (*net.TCPListener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	port, err := config.Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, err
	}
	return port.(*net.TCPListener), nil
}
