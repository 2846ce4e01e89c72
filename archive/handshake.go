package archive

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"hubsync/archive/internal/source"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/session/retention"
	"hubsync/internal/session/transcript"
	"hubsync/machines"
)

// A call starts in plain text: the caller sends its request as one line, and hubsync answers with a version line.
// The far end's shell may print other lines first, and may have no hubsync to run.
const (
	channelVersion = 2
	plainCommand   = "hubsync channel"
	versionLine    = plainCommand + " %d\n"
	// variablePrefix starts a line on which the far end's shell gives the value of a variable.
	variablePrefix = "hubsync-env "

	maxStartupOutput = 1 << 20
	startTimeout     = 10 * time.Second
)

// shellCommand starts hubsync through sh. It first prints the variables that move the agents' folders,
// which is all that can be learned of a host without hubsync.
func shellCommand() string {
	script := "echo; "
	for _, agent := range transcript.Agents() {
		script += fmt.Sprintf(`echo "%s%[2]s=$%[2]s"; `, variablePrefix, agent.Home.Variable)
	}
	return fmt.Sprintf(`sh -c '%sPATH="%s"; exec %s'`, script, searchPath, plainCommand)
}

// noHubsync is a machine that was reached, and did not answer as hubsync does.
type noHubsync struct {
	error
	moved source.Moved
}

func (e noHubsync) Unwrap() error { return e.error }

// started is a command at the far end, and what it printed before the version line.
type started struct {
	command   *machines.Channel
	output    *bufio.Reader
	variables map[string]string
	version   int
	noShell   bool // the command ended, and no sh had run
}

func (m host) start(conn *machines.Conn, command string, request []byte, timeout time.Duration) (started, error) {
	running, err := conn.Listen(command)
	if hint.Next(err) != "" {
		return started{}, err
	} else if err != nil {
		return started{}, m.lacksHubsync("it runs no commands", nil)
	}
	far := started{command: running, output: bufio.NewReader(running), variables: map[string]string{}, noShell: true}
	read := make(chan error, 1)
	go func() { read <- far.handshake(request) }()
	answered := false
	_ = conn.Await(func() error {
		select {
		case err = <-read:
			answered = true
		case <-time.After(timeout):
		}
		return nil
	})
	switch exit, exited := errors.AsType[*machines.ExitError](err); {
	case !answered:
		_ = running.Close()
		return started{}, m.lacksHubsync("no answer within "+timeout.String(), nil)
	case err == nil:
		return far, m.checkVersion(far.version)
	case hint.Next(err) != "":
		return far, err // the connection has failed
	case exited:
		err = exit
	}
	_ = running.Close()
	return far, m.lacksHubsync(text.Cut(text.Line(err.Error()), 200), far.variables)
}

// handshake sends the request, and reads up to the version line. If the key is tied to an SFTP server, that takes
// the request for an oversized packet and hangs up at once.
func (s *started) handshake(request []byte) error {
	// The command may have ended already, or may never read.
	go func() { _, _ = fmt.Fprintf(s.command, "%s\n", request) }()
	for read := 0; read < maxStartupOutput; {
		raw, err := s.output.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return cmp.Or(s.command.Wait(), errors.New("the command ended without an answer"))
		}
		read += len(raw)
		if _, err := fmt.Sscanf(string(raw), versionLine, &s.version); err == nil {
			return nil
		}
		if setting, ok := strings.CutPrefix(strings.TrimRight(string(raw), "\r\n"), variablePrefix); ok {
			name, value, _ := strings.Cut(setting, "=")
			s.variables[name] = value
			s.noShell = false
		}
	}
	return errors.New("its shell prints without end")
}

// checkVersion names the machine to upgrade. A pull does not fall back on SFTP then, because only that
// machine's hubsync knows which of its sessions may leave it.
func (m host) checkVersion(theirs int) error {
	if theirs == channelVersion {
		return nil
	}
	older, newer := m.name, m.hub.Machine.Name
	if theirs > channelVersion {
		older, newer = newer, older
	}
	return hint.With(fmt.Errorf("the hubsync on %s is older than the one on %s", older, newer),
		"upgrade hubsync on %s; the next run then catches up", older)
}

// firstChannelRequest is how a caller with version 1 of the channel begins.
const firstChannelRequest = "# hubsync\n"

// firstChannelRefusal tells such a caller to upgrade, in its own format. On any other answer it would pull over
// plain SFTP, and so copy the sessions that this machine keeps back.
func firstChannelRefusal() []byte {
	const failure = "\x06\x00\x00\x00\x00" // the kind and the number of a message
	const body = "the other machine has a newer hubsync than the one that called it\x00" +
		"upgrade hubsync on the machine that called; the next run then catches up"
	header := fmt.Appendf(nil, "\n"+versionLine+failure, 1)
	return append(binary.BigEndian.AppendUint32(header, uint32(len(body))), body...)
}

func (m host) lacksHubsync(why string, variables map[string]string) error {
	err := hint.With(fmt.Errorf("hubsync could not be run on %s: %s", m.name, why),
		"install this version of hubsync there, in ~/.local/bin or on the PATH that `ssh %s hubsync version` gets", m.target)
	env := hub.Env{Home: "~", Variables: variables}
	return noHubsync{err, retention.MovedBy(env)}
}
