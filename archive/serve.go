package archive

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"hubsync/archive/internal/source"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/retention"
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
	// Fetch, if set, brings news of the fleet. It is called when the caller is not in the registry.
	Fetch func(context.Context, *hub.Hub)
}

// callee is the far end of a call.
type callee struct {
	ServeOptions
	request
	env    hub.Env
	stream *source.Stream
}

// maxRequest is far more than any query needs, and holds the ids of 100,000 forgotten sessions.
const maxRequest = 4 << 20

// Serve is the far end of Pull, Push, Ask and Forget, on the input and output of an SSH command.
func Serve(ctx context.Context, env hub.Env, in io.Reader, out io.Writer, options ServeOptions) error {
	c := callee{ServeOptions: options, env: env}
	input := bufio.NewReaderSize(in, maxRequest)
	line, _ := input.ReadSlice('\n')
	err := json.Unmarshal(line, &c.request)
	if string(line) == firstChannelRequest {
		_, _ = out.Write(firstChannelRefusal()) // the caller may have gone
	} else if c.Version != 0 {
		// A caller of another version learns from this line which machine to upgrade.
		_, unwritten := fmt.Fprintf(out, "\n"+versionLine, channelVersion)
		err = cmp.Or(err, unwritten)
	}
	if isOlder := string(line) == firstChannelRequest || 0 < c.Version && c.Version < channelVersion; isOlder {
		_ = retention.NoteOlderCaller(env) // the caller has been told, and this only tells this machine's user too
	}
	if err != nil || c.Version != channelVersion {
		return hint.With(errors.New("the caller is an older hubsync, or none"), "upgrade hubsync on the machine that calls")
	}
	c.stream = source.OpenStream(ctx, input, out, source.StreamOptions{
		Peer: c.callerName(), Timeout: cmp.Or(c.Idle, defaultIdle), SendsFiles: c.Purpose == toPull,
	})
	defer c.stream.Close()
	result, err := c.serve(ctx)
	c.stream.End(result, err)
	return err
}

func (c *callee) serve(ctx context.Context) (result any, err error) {
	if c.Purpose == toPull {
		return nil, c.serveSessions(ctx)
	}
	h, err := c.openHub(ctx)
	if err != nil {
		return nil, err
	}
	caller, err := c.admit(h)
	if err := cmp.Or(c.checkIsPrimary(h), err); err != nil {
		return nil, err
	}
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

// callerName is the name in the key's command if there is one, so a restricted key cannot claim another.
func (c *callee) callerName() string { return cmp.Or(c.Machine, c.From) }

// admit returns the caller's entry, unless either machine is a guest. A machine that is not in the registry yet
// may add to the archive, and may not read.
func (c *callee) admit(h *hub.Hub) (hub.Machine, error) {
	caller, registered := h.Config.Lookup(c.callerName())
	switch {
	case isGuest(h, caller):
		return caller, guestError(caller.Name)
	case !registered && (c.Purpose == toAsk || c.Purpose == toPull):
		return caller, notInFleet(h, caller.Name)
	}
	return caller, checkSharing(h)
}

var errNoHub = errors.New("the hub was not found")

// openHub follows the newest fetched config, since nobody may have pulled in this checkout for a while.
func (c *callee) openHub(ctx context.Context) (*hub.Hub, error) {
	h, err := c.locateHub()
	if err != nil {
		return nil, err
	}
	// A joined machine's hub lies in its data folder. A command over SSH may lack the variable that has moved that,
	// and would then know of no forgotten session.
	if data := filepath.Dir(h.MainRoot); h.Membership.Name != "" && filepath.Base(data) == "hubsync" {
		h.DataHome = filepath.Dir(data)
		c.env.DataHome = h.DataHome
	}
	if err := loadNewestConfig(h); err != nil {
		return nil, err
	}
	_, knowsSelf := h.Config.Lookup(h.Hostname)
	_, knowsCaller := h.Config.Lookup(c.callerName())
	if knowsSelf && knowsCaller {
		return h, nil
	}
	if !knowsCaller && c.Fetch != nil {
		c.Fetch(ctx, h)
	}
	// HUBSYNC_MACHINE is often set for a person's shell alone, and then the host name means nothing to the fleet.
	if !knowsSelf && c.Machine == "" && h.Membership.Name == "" {
		h.Hostname = c.Callee.Name
	}
	return h, loadNewestConfig(h)
}

func loadNewestConfig(h *hub.Hub) error {
	err := h.LoadConfig()
	if err == nil {
		_ = state.UseFetchedConfig(h) // if that one is broken, the checkout's stands
	}
	return err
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
	return nil, cmp.Or(err, hint.With(fmt.Errorf("%w on %s", errNoHub, c.Callee.Name),
		"%s, or run `hubsync init --user` in that checkout", next))
}

func (c *callee) checkIsPrimary(h *hub.Hub) error {
	if h.IsPrimary() {
		return nil
	}
	err := fmt.Errorf("the machine that answered is %s, and its primary is %s", h.Machine.Name, h.Config.Primary)
	return hint.With(err,
		"run `hubsync pull` on both machines, and check machines.%s.ssh and that machine's HUBSYNC_MACHINE", c.Callee.Name)
}

// sessionsToPull returns what this machine has agreed to send, whatever the caller's registry says of it.
func (c *callee) sessionsToPull(ctx context.Context) (*source.Sessions, error) {
	h, err := c.openHub(ctx)
	if errors.Is(err, errNoHub) && c.Machine == "" {
		// Without a hub this machine has no config of its own, and the caller's login could read any file anyway.
		return ownSessions(&hub.Hub{Env: c.env}, c.Callee), nil
	} else if err != nil {
		return nil, err
	}
	caller, err := c.admit(h)
	if err != nil {
		return nil, err
	}
	if c.Machine != "" && !h.Config.IsPrimary(caller) {
		return nil, hint.With(fmt.Errorf("this key is for %s, and only the primary may pull", c.Machine),
			"run the command on %s", h.Config.Primary)
	}
	return offeredSessions(h), hostOf(h, h.Machine).leftOut()
}

// serveSessions lets the caller pull.
func (c *callee) serveSessions(ctx context.Context) error {
	sessions, err := c.sessionsToPull(ctx)
	if err != nil {
		return err
	}
	sessions.Rules = c.Rules
	ended := recordOnSuccess(c.env)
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
		_ = c.stream.Send(m.rules) // if this fails, so does the listing, which says why
		err := m.copyAndTidy(ctx, source.NewPeer(c.stream, m.rules), past)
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

// forget removes a session. A restricted key can remove it only from the caller's own folder.
func (c *callee) forget(ctx context.Context, h *hub.Hub, caller hub.Machine) (result ForgetResult, err error) {
	id, only := string(c.Body), ""
	if err := checkSessionID(id); err != nil {
		return result, err
	}
	if c.Machine == "" {
		err = project.Forget(h.Env, id)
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
