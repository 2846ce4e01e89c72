package archive

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"hubsync/archive/internal/source"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/retention"
	"hubsync/internal/text"
	"hubsync/internal/transcript"
	"hubsync/machines"
)

// A call starts with lines of text, because the far end's shell may print first, and may have no hubsync to run.
const (
	// knock is a comment to a shell, and makes an SFTP server that a key is tied to hang up.
	knock    = "# hubsync\n"
	greeting = "hubsync channel 1"

	plainCommand = "hubsync channel"
	// variableMark starts a line in which the far shell tells the value of a variable.
	variableMark = "hubsync-variable "

	maxStartupOutput = 1 << 20
	greetingPatience = 10 * time.Second
)

// shellCommand looks where people install programs, since a command over SSH gets a short PATH. It
// first tells where the agents' folders are, which is all that can be learned of a host without hubsync.
var shellCommand = func() string {
	script := "echo; "
	for _, agent := range transcript.Agents() {
		script += fmt.Sprintf(`echo "%s%[2]s $%[2]s"; `, variableMark, agent.Home.Variable)
	}
	const path = `PATH="$PATH:$HOME/.local/bin:$HOME/bin:$HOME/go/bin:/usr/local/bin:/opt/homebrew/bin"`
	return "sh -c '" + script + path + "; exec " + plainCommand + "'"
}()

// noHubsync is a machine that was reached, and did not answer as hubsync does.
type noHubsync struct {
	error
	moved source.Moved
}

func (e noHubsync) Unwrap() error { return e.error }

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
	s.env.Variables = map[string]string{}
	for read := 0; read < maxStartupOutput; {
		raw, err := s.output.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return cmp.Or(s.command.Wait(), errors.New("the command printed no greeting"))
		}
		read += len(raw)
		line := strings.TrimRight(string(raw), "\r\n")
		variable, isVariable := strings.CutPrefix(line, variableMark)
		switch {
		case line == greeting:
			return nil
		case strings.HasPrefix(line, plainCommand+" "):
			return errors.New("it has another version of the channel")
		case isVariable:
			name, value, _ := strings.Cut(variable, " ")
			s.env.Variables[name] = value
			s.noShell = false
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
