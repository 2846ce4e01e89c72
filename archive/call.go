package archive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"hubsync/archive/internal/source"
	"hubsync/internal/hub"
	"hubsync/machines"
)

const defaultIdle = 30 * time.Second

// purpose is what a call is for.
type purpose string

const (
	toPull   purpose = "pull"
	toPush   purpose = "push"
	toAsk    purpose = "ask"
	toForget purpose = "forget"
)

// request is the line of JSON that starts a call. Behind a restricted key, From and Callee are ignored.
type request struct {
	Version  int           `json:"version"`
	Purpose  purpose       `json:"purpose"`
	From     string        `json:"from"`
	Callee   hub.Machine   `json:"callee"` // as the caller's registry has it
	Idle     time.Duration `json:"idle"`
	DryRun   bool          `json:"dry_run,omitempty"`
	Progress bool          `json:"progress,omitempty"`
	Body     []byte        `json:"body,omitempty"` // a query, or the id of a session to forget
	Rules    source.Rules  `json:"rules,omitzero"` // of a pull, so that its listing can begin at once

	report func(done, total int64) // receives the progress at the calling end
}

// call is a conversation with the hubsync on another machine.
type call struct {
	conn   *machines.Conn
	stream *source.Stream
}

// call starts hubsync on a connection and sends it the request.
func (m host) call(ctx context.Context, conn *machines.Conn, r request) (*call, error) {
	r.Version, r.From, r.Callee = channelVersion, m.hub.Machine.Name, m.machine
	r.Idle, r.Progress = cmp.Or(m.hub.Config.Archive.IdleTimeout, defaultIdle), r.report != nil
	line, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	timeout := max(startTimeout, 2*m.hub.Config.Archive.ConnectTimeout)
	if r.Purpose == toPull && conn.Direct() {
		// A pull can do without hubsync, as long as it gives up before the connection does.
		timeout = min(startTimeout, r.Idle/2)
	}
	far, err := m.start(conn, shellCommand(), line, timeout)
	if _, absent := errors.AsType[noHubsync](err); absent && far.noShell {
		far, err = m.start(conn, plainCommand, line, timeout) // as on Windows
	}
	if err != nil {
		return nil, err
	}
	options := source.StreamOptions{Peer: m.name, Timeout: r.Idle, SendsFiles: r.Purpose == toPush, Progress: r.report}
	return &call{conn, source.OpenStream(ctx, far.output, far.command, options)}, nil
}

func (c *call) close() {
	c.stream.Close()
	c.conn.Close()
}
