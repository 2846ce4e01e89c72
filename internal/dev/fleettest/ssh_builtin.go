package fleettest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"hubsync/internal/base/process"
)

// ServeSSH starts an SSH server inside this process, so it needs nothing installed.
func (m *Machine) ServeSSH() *Server { return m.serveBuiltin(builtinServer{}) }

// ServeSFTP is ServeSSH for a host that runs no commands, and whose files are what the handlers say.
func (m *Machine) ServeSFTP(files sftp.Handlers) *Server {
	return m.serveBuiltin(builtinServer{files: &files})
}

// InProcess stands in for a program.
type InProcess func(in io.Reader, out io.Writer) error

// ServeWithoutShell is ServeSSH for a host like Windows, on which only these command lines work.
func (m *Machine) ServeWithoutShell(programs map[string]InProcess) *Server {
	return m.serveBuiltin(builtinServer{programs: programs})
}

type builtinServer struct {
	*Server
	config   *ssh.ServerConfig
	files    *sftp.Handlers
	programs map[string]InProcess
}

func (m *Machine) serveBuiltin(s builtinServer) *Server {
	m.fleet.t.Helper()
	server, hostKey := m.newServer()
	s.Server = server
	s.config = &ssh.ServerConfig{PublicKeyCallback: s.checkKey}
	s.config.AddHostKey(hostKey)
	s.listen(s.serve)
	return server
}

func (s builtinServer) checkKey(login ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
	authorized, err := os.ReadFile(s.authorizedKeys())
	if err == nil &&
		(login.User() != s.User || !bytes.Contains(authorized, bytes.TrimSpace(ssh.MarshalAuthorizedKey(key)))) {
		err = errors.New("not authorised")
	}
	return &ssh.Permissions{}, err
}

func (s builtinServer) serve(ctx context.Context, conn *net.TCPConn) {
	_, channels, requests, err := ssh.NewServerConn(conn, s.config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	var sessions sync.WaitGroup
	defer sessions.Wait()
	for offer := range channels {
		if offer.ChannelType() != "session" {
			_ = offer.Reject(ssh.UnknownChannelType, "sessions only")
		} else if channel, requests, err := offer.Accept(); err == nil {
			sessions.Go(func() { s.session(ctx, channel, requests) })
		}
	}
}

func (s builtinServer) session(ctx context.Context, channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var asked struct{ Name string }
		_ = ssh.Unmarshal(request.Payload, &asked)
		isSFTP := request.Type == "subsystem" && asked.Name == "sftp"
		accepted := isSFTP || request.Type == "exec" && s.files == nil
		_ = request.Reply(accepted, nil)
		if !accepted {
			continue
		}
		go ssh.DiscardRequests(requests)
		var exit struct{ Code uint32 }
		if isSFTP {
			s.serveFiles(channel)
		} else {
			exit.Code = uint32(s.run(ctx, asked.Name, channel))
			_ = channel.CloseWrite()
		}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
		return
	}
}

// serveFiles ends when the client hangs up, which is the only error to expect.
func (s builtinServer) serveFiles(channel ssh.Channel) {
	if s.files != nil {
		_ = sftp.NewRequestServer(channel, *s.files).Serve()
	} else if server, err := sftp.NewServer(channel, sftp.WithServerWorkingDirectory(s.machine.Home)); err == nil {
		_ = server.Serve()
	}
}

func (s builtinServer) run(ctx context.Context, command string, channel ssh.Channel) (exitCode int) {
	if s.programs != nil {
		if program := s.programs[command]; program == nil || program(channel, channel) != nil {
			return 1
		}
		return 0
	}
	cmd := process.Command(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Env = s.machine.Home, s.machine.Command("sh").Env
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	// Given the channel as Stdin, Run would wait for the client to close it.
	if input, err := cmd.StdinPipe(); err == nil {
		go func() {
			_, _ = io.Copy(input, channel)
			_ = input.Close()
		}()
	}
	_ = cmd.Run()
	return cmd.ProcessState.ExitCode()
}
