package archive

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"hubsync/archive/internal/channel"
	"hubsync/archive/internal/source"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/retention"
	"hubsync/internal/text"
	"hubsync/machines"
)

// A call starts with lines of text, because the far end's shell may print first, and may have no hubsync to run.
const (
	// knock is a comment to a shell, and makes an SFTP server that a key is tied to hang up.
	knock    = "# hubsync\n"
	greeting = "hubsync channel 1"

	plainCommand = "hubsync channel"
	// shellCommand looks where people install programs, since a command over SSH gets a short PATH. It
	// first tells where the agents' folders are, which is all that can be learned of a host without hubsync.
	shellCommand = `sh -c 'echo; echo "hubsync-claude $CLAUDE_CONFIG_DIR"; echo "hubsync-codex $CODEX_HOME"; ` +
		`echo "hubsync-gemini $GEMINI_CLI_HOME"; ` +
		`PATH="$PATH:$HOME/.local/bin:$HOME/bin:$HOME/go/bin:/usr/local/bin:/opt/homebrew/bin"; exec ` + plainCommand + `'`

	maxStartupOutput = 1 << 20
	greetingPatience = 10 * time.Second
	defaultIdle      = 30 * time.Second
)

// purpose is what a call is for.
type purpose string

const (
	toPull   purpose = "pull"
	toPush   purpose = "push"
	toAsk    purpose = "ask"
	toForget purpose = "forget"
)

// hello is the first message of a call. Behind a restricted key, From and Callee count for nothing.
type hello struct {
	Purpose  purpose
	From     string
	Callee   hub.Machine // as the caller's registry has it
	Idle     time.Duration
	DryRun   bool
	Progress bool
	Request  []byte
}

// call is a conversation with the hubsync on another machine.
type call struct {
	conn    *machines.Conn
	command *machines.Channel
	link    *channel.Link
}

// noHubsync is a machine that was reached, and did not answer as hubsync does.
type noHubsync struct {
	error
	moved source.Moved
}

func (e noHubsync) Unwrap() error { return e.error }

// call starts hubsync on a connection and says hello.
func (m host) call(ctx context.Context, conn *machines.Conn, first hello) (*call, error) {
	first.From, first.Callee = m.hub.Machine.Name, m.machine
	first.Idle = cmp.Or(m.hub.Config.Archive.IdleTimeout, defaultIdle)
	patience := max(greetingPatience, 2*m.hub.Config.Archive.ConnectTimeout)
	if first.Purpose == toPull && conn.Direct() {
		// A pull can do without hubsync, as long as it gives up before the connection does.
		patience = min(greetingPatience, first.Idle/2)
	}
	far, err := m.start(conn, shellCommand, patience)
	if _, absent := errors.AsType[noHubsync](err); absent && far.noShell {
		far, err = m.start(conn, plainCommand, patience) // as on Windows
	}
	if err != nil {
		return nil, err
	}
	link := channel.Open(ctx, far.output, far.command, m.name)
	link.Watch(m.name, first.Idle)
	return &call{conn, far.command, link}, link.SendValue(channel.Hello, first)
}

// started is a command at the far end, and what it said before the greeting.
type started struct {
	command *machines.Channel
	output  *bufio.Reader
	env     hub.Env
	noShell bool // the command ended, and no sh had run
}

func (m host) start(conn *machines.Conn, command string, patience time.Duration) (started, error) {
	running, err := conn.Listen(command)
	if hint.Next(err) != "" {
		return started{}, err
	} else if err != nil {
		return started{}, m.lacksHubsync("it runs no commands", hub.Env{})
	}
	far := started{command: running, output: bufio.NewReader(running), noShell: true}
	greeted := make(chan error, 1)
	go func() { greeted <- far.awaitGreeting() }()
	answered := false
	_ = conn.Await(func() error {
		select {
		case err = <-greeted:
			answered = true
		case <-time.After(patience):
		}
		return nil
	})
	switch exit, exited := errors.AsType[*machines.ExitError](err); {
	case !answered:
		_ = running.Close()
		return started{}, m.lacksHubsync("no answer within "+patience.String(), hub.Env{})
	case err == nil:
		return far, nil
	case hint.Next(err) != "":
		return far, err // the connection has failed
	case exited:
		err = exit
	}
	_ = running.Close()
	return far, m.lacksHubsync(text.Cut(text.Line(err.Error()), 200), far.env)
}

func (s *started) awaitGreeting() error {
	_, _ = io.WriteString(s.command, knock) // the command may have ended already
	variables := map[string]*string{
		"hubsync-claude": &s.env.ClaudeConfigDir, "hubsync-codex": &s.env.CodexHome, "hubsync-gemini": &s.env.GeminiHome,
	}
	for read := 0; read < maxStartupOutput; {
		raw, err := s.output.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return cmp.Or(s.command.Wait(), errors.New("the command printed no greeting"))
		}
		read += len(raw)
		line := strings.TrimRight(string(raw), "\r\n")
		name, value, _ := strings.Cut(line, " ")
		switch {
		case line == greeting:
			return nil
		case strings.HasPrefix(line, plainCommand+" "):
			return errors.New("it has another version of the channel")
		case variables[name] != nil:
			*variables[name], s.noShell = value, false
		}
	}
	return errors.New("its shell prints without end")
}

func (m host) lacksHubsync(why string, env hub.Env) error {
	err := hint.With(fmt.Errorf("hubsync could not be run on %s: %s", m.name, why),
		"install this version of hubsync there, in ~/.local/bin or on the PATH that `ssh %s hubsync version` gets", m.target)
	env.Home = "~"
	return noHubsync{err, retention.MovedBy(env)}
}

// result waits for the value that ends the far end's work.
func (c *call) result(value any) error {
	m, err := c.link.ReceiveWhole()
	if err != nil {
		return err
	}
	return decodeResult(m, value)
}

// A result is JSON, as it is printed: gob would turn its empty lists into none.
func decodeResult(m channel.Message, value any) error {
	var document json.RawMessage
	if err := m.Decode(channel.Done, &document); err != nil {
		return err
	}
	return json.Unmarshal(document, value)
}

func sendResult(link *channel.Link, value any) error {
	document, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return link.SendValue(channel.Done, json.RawMessage(document))
}

func (c *call) close() {
	c.link.Close()
	c.conn.Close()
}

// ErrNoChannel means that there is no primary to call: this machine is the primary, or has no address for it.
var ErrNoChannel = errors.New("there is no other primary to reach")

type noChannel struct{ error }

func (e noChannel) Unwrap() error      { return e.error }
func (noChannel) Is(target error) bool { return target == ErrNoChannel }

func callPrimary(ctx context.Context, h *hub.Hub, first hello) (*call, error) {
	if err := h.RequireConfig(); err != nil {
		return nil, noChannel{err}
	}
	machine, _ := h.Config.Lookup(h.Config.Primary)
	primary := hostOf(h, machine)
	switch {
	case primary.local:
		return nil, noChannel{hint.With(errors.New("this machine is the primary, and keeps the archive itself"),
			"run `hubsync archive pull`")}
	case primary.target == "":
		err := fmt.Errorf("the primary, %s, has no `ssh`, and no alias in the ssh config", primary.name)
		return nil, noChannel{hint.With(err,
			"set machines.%s.ssh in %s to how this machine reaches it", primary.name, hub.ConfigFile)}
	}
	conn, err := primary.dial(ctx)
	if err != nil {
		return nil, err
	}
	c, err := primary.call(ctx, conn, first)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

// Ask sends a request to the primary's Answerer, and writes its answer as that arrives.
func Ask(ctx context.Context, h *hub.Hub, request []byte, answer io.Writer) error {
	c, err := callPrimary(ctx, h, hello{Purpose: toAsk, Request: request})
	if err != nil {
		return err
	}
	defer c.close()
	return c.link.CopyTo(answer)
}
