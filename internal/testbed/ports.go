package testbed

import (
	"context"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

// reservePorts returns loopback ports that the kernel gives to no one else until the sandbox stops, however long a
// program takes to start or stays down. An open connection keeps each, and does not keep a server from listening there.
func (s *sandbox) reservePorts(ctx context.Context, count int) ([]int, error) {
	ports := make([]int, count)
	for i := range ports {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address(0))
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
		if err := s.keep(new(net.Dialer).DialContext(ctx, "tcp", address(ports[i]))); err != nil {
			return nil, err
		}
		if err := s.keep(listener.Accept()); err != nil {
			return nil, err
		}
	}
	return ports, nil
}

func (s *sandbox) keep(connection net.Conn, err error) error {
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.connections = append(s.connections, connection)
	}
	return err
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
