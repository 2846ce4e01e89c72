package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"hubsync/internal/base/process"
	"hubsync/internal/base/text"
)

// sshFailed is the exit code by which ssh tells its own failure from the command's.
const sshFailed = 255

// systemSSH runs the ssh program once for each channel.
type systemSSH struct {
	ctx      context.Context
	host     *host
	timeout  time.Duration
	compress bool
	// keyRefusal is why the built-in client refused the host's key, if it did. Unlike ssh, it names the fingerprint.
	keyRefusal error
	running    sync.WaitGroup
}

func haveSystemSSH() bool {
	_, err := exec.LookPath("ssh")
	return err == nil
}

func (s *systemSSH) arguments(r request) []string {
	args := s.host.homeArguments()
	for _, option := range []string{
		"BatchMode=yes", "StrictHostKeyChecking=yes", "NoHostAuthenticationForLocalhost=no", "UpdateHostKeys=no",
		fmt.Sprintf("ConnectTimeout=%.0f", math.Ceil(s.timeout.Seconds())), "LogLevel=ERROR",
		// What suits a person's login is in a transfer's way.
		"ClearAllForwardings=yes", "ForwardAgent=no", "ForwardX11=no", "PermitLocalCommand=no",
		"RemoteCommand=none", "RequestTTY=no", "ControlMaster=no",
	} {
		args = append(args, "-o", option)
	}
	if s.compress {
		args = append(args, "-C")
	}
	if r.kind == "subsystem" {
		args = append(args, "-s")
	}
	return append(append(args, s.host.args...), r.name)
}

// homeArguments point ssh at the config, the known hosts and the keys in $HOME, where that is not the account's.
func (h *host) homeArguments() []string {
	args := h.configArguments()
	if !h.hasOwnHome() {
		return args
	}
	if files := h.userKnownHosts(); len(files) > 0 {
		args = append(args, "-o", "UserKnownHostsFile="+quoteForSSH(files...))
	}
	for _, file := range h.identityFiles() {
		args = append(args, "-o", "IdentityFile="+quoteForSSH(file))
	}
	return args
}

func quoteForSSH(files ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	var quoted []string
	for _, file := range files {
		quoted = append(quoted, `"`+escape.Replace(file)+`"`)
	}
	return strings.Join(quoted, " ")
}

func (s *systemSSH) open(r request, stderr *lastOutput) (stream, error) {
	ctx, stop := context.WithCancel(s.ctx)
	cmd := process.Command(ctx, "ssh", s.arguments(r)...)
	// Unlike StdoutPipe, this pipe can still be read after ssh has ended.
	output, outputEnd, err := os.Pipe()
	if err != nil {
		stop()
		return nil, err
	}
	defer outputEnd.Close()
	context.AfterFunc(ctx, func() { _ = output.Close() })
	cmd.Stdout, cmd.Stderr = outputEnd, stderr
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return nil, err
	}
	p := &pipeStream{Reader: output, input: input, stop: stop, ended: make(chan struct{})}
	s.running.Go(func() {
		defer close(p.ended)
		_ = cmd.Wait() // the exit code says it all
		p.code = cmd.ProcessState.ExitCode()
		if p.code == sshFailed {
			p.failure = s.explain(stderr.String())
		}
	})
	return p, nil
}

// explain gives ssh's complaints the words and next steps that the direct path has.
func (s *systemSSH) explain(complaint string) error {
	err := errors.New(cmp.Or(text.Line(complaint), "ssh failed"))
	switch {
	case strings.Contains(complaint, "HOST IDENTIFICATION HAS CHANGED"):
		err = s.host.changedKey()
	case strings.Contains(complaint, "Host key verification failed"):
		err = cmp.Or(s.keyRefusal, s.host.unknownKey(""))
	case strings.Contains(complaint, "Permission denied ("):
		ctx, cancel := context.WithTimeout(s.ctx, s.timeout)
		defer cancel()
		err = s.host.loginRefused(s.host.loadKeys(ctx).unusable)
	}
	return s.host.cannotConnect(err)
}

type pipeStream struct {
	io.Reader
	input io.WriteCloser
	stop  context.CancelFunc

	ended   chan struct{}
	code    int
	failure error
}

func (p *pipeStream) Write(data []byte) (int, error) { return p.input.Write(data) }
func (p *pipeStream) CloseWrite() error              { return p.input.Close() }

func (p *pipeStream) Close() error {
	p.stop()
	return nil
}

func (p *pipeStream) wait() (int, error) {
	<-p.ended
	return p.code, p.failure
}
