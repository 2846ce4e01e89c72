package fleettest

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Server is a machine's SSH server, on loopback. It lets in the current user,
// starts SFTP in the machine's home and runs commands with that HOME.
type Server struct {
	Port    int
	User    string
	HostKey ssh.PublicKey

	machine *Machine
	dir     string
	link    atomic.Pointer[Link]

	connections, sent, received atomic.Int64
}

func (m *Machine) newServer() (*Server, ssh.Signer) {
	t := m.fleet.t
	t.Helper()
	account, err := user.Current()
	must(t, err)
	s := &Server{User: account.Username, machine: m, dir: t.TempDir()}
	hostKey := m.WriteKey(filepath.Join(s.dir, "host_key"))
	s.HostKey = hostKey.PublicKey()
	m.Write(s.authorizedKeys(), "")
	return s, hostKey
}

func (s *Server) authorizedKeys() string { return filepath.Join(s.dir, "authorized_keys") }

// listen hands each connection to serve, until the fleet's cleanup.
func (s *Server) listen(serve func(context.Context, *net.TCPConn)) {
	t := s.machine.fleet.t
	t.Helper()
	listener, err := listenOnLoopback()
	must(t, err)
	s.Port = listener.Addr().(*net.TCPAddr).Port
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(func() {
		stop()
		_ = listener.Close()
		running.Wait()
	})
	running.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			s.connections.Add(1)
			running.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				if link := s.link.Load(); link != nil {
					s.relay(ctx, conn, *link, serve)
				} else {
					serve(ctx, conn)
				}
			})
		}
	})
}

func listenOnLoopback() (*net.TCPListener, error) {
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
}

// Address is the server's host:port.
func (s *Server) Address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port)) }

// Connections counts the connections accepted so far.
func (s *Server) Connections() int64 { return s.connections.Load() }

// Authorize lets each client log in, under the serving machine's name as an
// ssh alias. It gives the client a key if it has none, and the host's key.
func (s *Server) Authorize(clients ...*Machine) {
	s.machine.fleet.t.Helper()
	for _, client := range clients {
		key := client.SSHFile("id_ed25519")
		if _, err := os.Stat(key); err != nil {
			client.WriteKey(key)
		}
		s.Accept(client.Read(key + ".pub"))
		client.Append(client.SSHFile("known_hosts"), knownhosts.Line([]string{s.Address()}, s.HostKey)+"\n")
		client.Append(client.SSHConfig(), fmt.Sprintf(
			"Host %s\n  HostName 127.0.0.1\n  Port %d\n  User %s\n  IdentityFile \"%s\"\n  UserKnownHostsFile \"%s\"\n",
			s.machine.Name, s.Port, s.User, key, client.SSHFile("known_hosts")))
	}
}

// Accept adds a line to the server's authorized_keys.
func (s *Server) Accept(line string) { s.machine.Append(s.authorizedKeys(), line) }

// AcceptFirst is Accept for a line that overrides any other for the same key.
func (s *Server) AcceptFirst(line string) {
	s.machine.Write(s.authorizedKeys(), line+s.machine.Read(s.authorizedKeys()))
}

// SSHFile is the path of a file in the machine's ~/.ssh.
func (m *Machine) SSHFile(name string) string { return filepath.Join(m.Home, ".ssh", name) }

// WriteKey makes a new key, and writes it to path and path.pub.
func (m *Machine) WriteKey(path string) ssh.Signer {
	t := m.fleet.t
	t.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	must(t, err)
	m.Write(path+".pub", string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
	must(t, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
	return signer
}
