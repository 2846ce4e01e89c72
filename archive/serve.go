package archive

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"hubsync/archive/internal/channel"
	"hubsync/archive/internal/source"
	"hubsync/internal/fetched"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/retention"
)

// Answerer answers what the machine named caller sends with Ask.
// It must only read, and take no path from the query.
type Answerer func(ctx context.Context, h *hub.Hub, caller string, query []byte, answer io.Writer) error

// ServeOptions are what this machine's owner has fixed, in the command of a restricted key.
type ServeOptions struct {
	// Machine is the caller's name. Without it the caller could run any command, so its word is taken.
	Machine string
	// Dir is the hub. Without it that is the user's hub, unless an unrestricted caller names another.
	Dir string
	// Answer is nil for a caller that may not read the archive.
	Answer Answerer
}

// callee is the far end of a call.
type callee struct {
	ServeOptions
	request
	env    hub.Env
	stream *channel.Stream
}

// maxRequest is far more than any query needs.
const maxRequest = 1 << 20

// Serve is the far end of Pull, Push, Ask and Forget, on the input and output of an SSH command.
func Serve(ctx context.Context, env hub.Env, in io.Reader, out io.Writer, options ServeOptions) error {
	c := callee{ServeOptions: options, env: env}
	input := bufio.NewReaderSize(in, maxRequest)
	line, _ := input.ReadSlice('\n')
	err := json.Unmarshal(line, &c.request)
	if c.Version != 0 {
		// A caller of another version learns from this line which machine to upgrade.
		_, unwritten := fmt.Fprintf(out, "\n"+versionLine, channelVersion)
		err = cmp.Or(err, unwritten)
	}
	if err != nil || c.Version != channelVersion {
		return hint.With(errors.New("the caller is an older hubsync, or none"), "upgrade hubsync on the machine that calls")
	}
	c.stream = channel.Open(ctx, input, out, channel.Options{
		Peer: cmp.Or(c.Machine, c.From), Timeout: cmp.Or(c.Idle, defaultIdle), SendsFiles: c.Purpose == toPull,
	})
	defer c.stream.Close()
	result, err := c.serve(ctx)
	c.stream.End(result, err)
	return err
}

func (c *callee) serve(ctx context.Context) (result any, err error) {
	if c.Purpose == toPull {
		return nil, c.serveSessions()
	}
	h, err := c.openAsPrimary()
	if err != nil {
		return nil, err
	}
	caller, _ := h.Config.Lookup(cmp.Or(c.Machine, c.From))
	switch c.Purpose {
	case toPush:
		return c.receive(ctx, h, caller)
	case toAsk:
		return nil, c.answer(h, caller)
	case toForget:
		return c.forget(ctx, h, caller)
	}
	return nil, hint.With(fmt.Errorf("the hubsync on %s cannot %s", h.Machine.Name, c.Purpose), "upgrade it")
}

// openHub follows the newest fetched config, since nobody may have pulled in this checkout for a while.
func (c *callee) openHub() (*hub.Hub, error) {
	h, err := c.locateHub()
	if err == nil {
		err = h.LoadConfig()
	}
	if err == nil {
		_ = fetched.UseConfig(h) // if that one is broken, the checkout's stands
	}
	return h, err
}

func (c *callee) locateHub() (*hub.Hub, error) {
	if c.Dir != "" {
		return hub.Locate(c.Dir, c.env)
	}
	if c.Machine == "" && c.Callee.Root != "" {
		if h, err := hub.Locate(source.LocalPath(c.env.Home, c.Callee.Root), c.env); err == nil && h.HasConfigFile() {
			return h, nil
		}
	}
	h, err := hub.LocateUserHub(c.env)
	if h != nil {
		return h, nil
	}
	next := fmt.Sprintf("set machines.%s.root in %s to its checkout", c.Callee.Name, hub.ConfigFile)
	if c.Machine != "" {
		next = "add `-C CHECKOUT` to the key's command in its authorized_keys"
	}
	return nil, cmp.Or(err, hint.With(fmt.Errorf("the hub was not found on %s", c.Callee.Name),
		"%s, or run `hubsync init --user` in that checkout", next))
}

func (c *callee) openAsPrimary() (*hub.Hub, error) {
	h, err := c.openHub()
	if err != nil {
		return nil, err
	}
	// HUBSYNC_MACHINE is often set for a person's shell alone, and then the host name means nothing to the fleet.
	if _, registered := h.Config.Lookup(h.Hostname); !registered && c.Machine == "" {
		h.Machine, _ = h.Config.Lookup(c.Callee.Name)
	}
	if !h.IsPrimary() {
		err := fmt.Errorf("the machine that answered is %s, and its primary is %s", h.Machine.Name, h.Config.Primary)
		return nil, hint.With(err,
			"run `hubsync pull` on both machines, and check machines.%s.ssh and that machine's HUBSYNC_MACHINE", c.Callee.Name)
	}
	return h, nil
}

// serveSessions lets the caller pull. Behind a restricted key, this machine's own config alone says what.
func (c *callee) serveSessions() error {
	h, err := c.openHub()
	machine := c.Callee
	if c.Machine != "" {
		if err != nil {
			return err
		}
		if caller, _ := h.Config.Lookup(c.Machine); !h.Config.IsPrimary(caller) {
			return hint.With(fmt.Errorf("this key is for %s, and only the primary may pull", c.Machine),
				"run the command on %s", h.Config.Primary)
		}
		machine = hostOf(h, h.Machine).machine
	} else if err != nil {
		h = &hub.Hub{Env: c.env} // as over SFTP, a pull needs no hub at this end
	}
	sessions, err := ownSessions(h, machine)
	if err != nil {
		return err
	}
	sessions.Trusted, sessions.Kept = c.Machine != "", keptSessions(h)
	ended := receipt(c.env)
	archived := false
	if err = source.Serve(c.stream, sessions); err == nil {
		err = c.stream.Result(&archived)
	}
	ended(archived)
	return err
}

// receive runs the mirror for a machine that pushes.
func (c *callee) receive(ctx context.Context, h *hub.Hub, caller hub.Machine) (result HostResult, err error) {
	from := hostOf(h, caller)
	if from.local || !isFolderName(from.name) {
		return result, hint.With(fmt.Errorf("no other machine can push as %s", from.name),
			"give the machine a name of its own, with HUBSYNC_MACHINE or the key's --machine")
	}
	if err := from.leftOut(); err != nil {
		return result, fmt.Errorf("%s is not archived: %w", from.name, err)
	}
	a, err := openArchive(ctx, h)
	if err != nil {
		return result, fmt.Errorf("on %s: %w", h.Machine.Name, err)
	}
	if !c.DryRun {
		unlock, err := a.claimToCopy(ctx, false)
		if err != nil {
			return result, fmt.Errorf("on %s: %w", h.Machine.Name, err)
		}
		defer unlock()
	}
	m := newMirror(a, from, 1, c.meter(), c.DryRun)
	return m.attempt(ctx, func(past *history) error {
		start := h.Now().Truncate(time.Second)
		err := m.copyAndTidy(ctx, source.NewPeer(c.stream), past)
		if err == nil {
			past.LastPush = &start
		}
		return err
	}), nil
}

// meter sends the progress of a push to the machine that pushes, at most ten times a second.
func (c *callee) meter() *meter {
	if !c.Progress {
		return &meter{}
	}
	var last time.Time
	return &meter{report: func(done, total int64) {
		if time.Since(last) > 100*time.Millisecond || done == total {
			last = time.Now()
			c.stream.Report(done, total)
		}
	}}
}

func (c *callee) answer(h *hub.Hub, caller hub.Machine) error {
	if c.Answer == nil {
		return hint.With(fmt.Errorf("this key may not read the archive on %s", h.Machine.Name),
			"take --no-queries out of its line in authorized_keys there")
	}
	return c.Answer(c.stream.Context(), h, caller.Name, c.Body, c.stream)
}

// forget keeps to the caller's own folder behind a restricted key.
func (c *callee) forget(ctx context.Context, h *hub.Hub, caller hub.Machine) (result ForgetResult, err error) {
	id, only := string(c.Body), ""
	if err := checkSessionID(id); err != nil {
		return result, err
	}
	if c.Machine == "" {
		err = retention.NoteForgotten(h.Env, id)
	} else {
		only = caller.Name
		result.Warnings = append(result.Warnings, hint.Notice{
			Message: "this machine's key reaches only its own folder of the archive",
			Next:    fmt.Sprintf("if the session ran elsewhere too, run `hubsync sessions forget %s` on %s", id, h.Machine.Name),
		})
	}
	err = cmp.Or(err, result.forget(ctx, h, id, only))
	return result, err
}
