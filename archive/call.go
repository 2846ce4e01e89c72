package archive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"hubsync/archive/internal/channel"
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
