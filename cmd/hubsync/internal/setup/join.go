package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/hooks"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
)

// JoinOptions are join's choices.
type JoinOptions struct {
	URL        string // "" for the hub that this machine has, the one beside the code, or else one on this machine
	Branch     string
	SSH        string // how other machines reach this one
	Mine       bool   // this machine is the owner's, whatever its git e-mail
	Guest      bool   // it is not
	Public     bool   // the user accepts a hub that anyone can read
	NoSchedule bool
	DryRun     bool
	// Announce is told what will go where, before anything is changed.
	Announce func(disclosure string)
	// Ask puts a question to the user, and reports whether the answer is yes. It is nil off a terminal.
	Ask func(question string) bool
}

// Joined is what join did or, in a dry run, would do.
type Joined struct {
	Machine   string `json:"machine"`
	Primary   string `json:"primary"`
	IsPrimary bool   `json:"is_primary"`
	Guest     bool   `json:"guest"`
	Alone     bool   `json:"alone"`  // the hub is on this machine only
	Public    bool   `json:"public"` // anyone can read it
	Remote    string `json:"remote"`
	Branch    string `json:"branch"`
	Root      string `json:"root"` // of the clone
	Project   string `json:"project,omitempty"`
	Readers   string `json:"readers"`
	// AuthorizedKey is the line for the primary's authorized_keys, on a machine that sends its sessions there.
	AuthorizedKey string        `json:"authorized_key,omitempty"`
	Agreed        []string      `json:"agreed"` // the changes of the config that had been waiting
	Changes       []Change      `json:"changes"`
	Notices       []hint.Notice `json:"notices"`

	Hub      *hub.Hub `json:"-"` // nil after a dry run
	IsListed bool     `json:"-"` // the folder that join was started in belongs to the hub or a listed project
}

type joiner struct {
	env     hub.Env
	options JoinOptions
	here    codeFolder // where join was started
	from    source
	current *hub.Hub // the hub that the user has so far, or nil
	clone   *hub.Hub // the clone that will serve the source; nil if join makes one
	former  *hub.Hub // the hub whose contents are added to the source's, or nil
	rejoins bool     // former is another copy of the source's hub, so this machine is known there
	moves   bool     // clone gets another address or branch, or its remote lacks its history
	// bringsProfile is true if the profile, or its history, reaches the source through this join.
	bringsProfile bool
	isCheckout    bool // the hub is the user's own checkout, which `init` has set up
	Joined
}

// Join makes this machine part of a fleet whose hub hubsync keeps in the user's data folder. It is safe to repeat.
func Join(ctx context.Context, env hub.Env, dir string, options JoinOptions) (*Joined, error) {
	j := &joiner{env: env, options: options}
	j.Agreed, j.Changes, j.Notices = []string{}, []Change{}, []hint.Notice{}
	if err := cmp.Or(CheckGit(ctx), checkUserSetup(ctx, env), checkIntegrations(hooks.UserServers(env))); err != nil {
		return nil, err
	}
	scratch, release, err := j.scratchFolder(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	checkout, err := j.findCurrent(ctx, dir)
	if err == nil && checkout != nil {
		err = j.joinCheckout(ctx, checkout)
	} else if err == nil {
		err = j.joinClone(ctx, dir, scratch)
	}
	if err != nil {
		return nil, err
	}
	if !options.DryRun {
		j.retryPush(ctx)
	}
	if absolute, err := files.Resolve(dir); err == nil {
		j.IsListed = project.NewGate(env, j.Hub).Place(project.Session{Dir: absolute}).Shared
	}
	return &j.Joined, nil
}

// joinClone looks at the source in a scratch clone, says what it will do, and only then does it.
func (j *joiner) joinClone(ctx context.Context, dir, scratch string) error {
	if err := j.findSource(ctx, dir, scratch); err != nil {
		return err
	}
	fetched, err := j.fetchSource(ctx, scratch)
	if err != nil {
		return err
	}
	if err := j.chooseClone(ctx, fetched); err != nil {
		return err
	}
	j.keepUnscheduled(ctx)
	if err := j.checkPublic(ctx, fetched); err != nil {
		return err
	}
	draft, err := j.preview(ctx, fetched)
	if err != nil {
		return err
	}
	if err := j.checkProfile(ctx, fetched, draft.hub); err != nil {
		return err
	}
	if err := j.confirm(draft.hub.Requested, draft.self()); err != nil {
		return err
	}
	j.describeRoute(ctx)
	if j.options.DryRun {
		j.describe(ctx, draft)
		return j.previewInstall(ctx, draft.hub)
	}

	h, err := j.openClone(ctx, fetched)
	if err != nil {
		return err
	}
	h.SetName(draft.hub.Machine.Name)
	h.Membership.Public = j.countsAsPublic()
	j.Hub = h
	for _, step := range []func(context.Context, *hub.Hub) error{j.register, j.pull, j.install, j.finishMerge} {
		if err := step(ctx, h); err != nil {
			return err
		}
	}
	j.sendSessions(ctx, h)
	return nil
}

// preview returns the config as it will be. On a terminal it first asks whose machine a would-be guest is.
func (j *joiner) preview(ctx context.Context, fetched *hub.Hub) (*configDraft, error) {
	h, holder := new(*cmp.Or(j.clone, fetched)), fetched
	if j.moves && !hasCommit(ctx, fetched, tipOf(ctx, j.clone)) {
		holder = j.clone
	}
	syncer, err := gitsync.Open(ctx, holder)
	if err != nil {
		return nil, err
	}
	defer syncer.Close()
	tip, err := syncer.Newest()
	if err != nil {
		return nil, err
	}
	before := draftFrom(new(*h), tip)
	if j.clone != nil {
		j.noteWaiting(before.hub)
	} else if j.former != nil && j.keepsName(before.hub.Requested) {
		h.SetName(j.former.Machine.Name)
	}
	draft := j.draftOn(ctx, h, holder, tip)
	isAsked := j.options.Ask != nil && !j.options.Guest && !before.hub.IsGuest()
	if draft.err == nil && draft.self().Guest && isAsked {
		j.options.Mine = j.options.Ask("This machine's git e-mail is not that of the hub's owner. Is the hub yours?")
		j.options.Guest = !j.options.Mine
		draft = j.draftOn(ctx, h, holder, tip)
	}
	return draft, draft.err
}

func (j *joiner) noteWaiting(h *hub.Hub) {
	for _, waiting := range h.Waiting {
		j.Agreed = append(j.Agreed, waiting.Message)
	}
}

// confirm says what will go where and, on a terminal, asks whether to go on.
func (j *joiner) confirm(config hub.Config, self hub.Machine) error {
	j.Readers = j.disclosure(config, self)
	j.options.Announce(j.Readers)
	if j.options.Ask != nil && !j.options.DryRun && !j.options.Ask("Go on?") {
		return hint.With(errors.New("nothing was changed"), "`hubsync join --help` shows the other ways to join")
	}
	return nil
}

// register publishes this machine's entry, with a new hub's first files and what a former hub holds.
// It leaves h with that config, and records this machine's consent to it.
func (j *joiner) register(ctx context.Context, h *hub.Hub) error {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	var draft *configDraft
	var added contents
	err = syncer.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
		draft = j.draftOn(ctx, h, h, tip)
		set, err := draft.changes()
		if err == nil && j.former != nil {
			added, err = j.formerContents(ctx, draft.hub, tip)
			set.Files, set.Depends = append(set.Files, added.Files...), added.Depends
			set.Subject = cmp.Or(set.Subject, added.Subject)
		}
		if err != nil {
			return set, err
		}
		return j.withOwnFiles(ctx, h, tip, set)
	})
	if err != nil {
		return adviceForJoin(err)
	}
	*h = *draft.hub
	h.Membership.Public = j.countsAsPublic()
	if err := h.Agree(); err != nil {
		return err
	}
	j.describe(ctx, draft)
	j.Notices = append(j.Notices, added.notices...)
	return nil
}

// adviceForJoin rewords a refusal's advice, which is meant for push.
func adviceForJoin(err error) error {
	if next, isRefusal := strings.CutPrefix(hint.Next(err), "records wait here; "); isRefusal {
		return hint.With(err, "%s", strings.ReplaceAll(next, "hubsync push", "hubsync join"))
	}
	return err
}

// draftOn returns the tip's config with this machine in it. The tip is a commit in holder's repository.
func (j *joiner) draftOn(ctx context.Context, h, holder *hub.Hub, tip state.Snapshot) *configDraft {
	d := draftFrom(new(*h), tip)
	owner := ownerOf(ctx, holder, d.hub.Requested, tip.Commit)
	isNew := d.content == nil
	if isNew && j.former != nil {
		j.takeFormerConfig(ctx, d)
	} else if isNew {
		d.create(h.Machine.Name, "origin", j.from.branch)
	}
	// A hub that has moved may be on a branch of another name.
	if document, _ := text.ParseYAML(d.content); j.moves || j.former != nil {
		if named := text.FindYAML(document, "branch"); named != nil && named.Value != j.from.branch {
			d.set("keep the hub on the branch "+j.from.branch, j.from.branch, "branch")
		}
	}

	emails := emailsOf(settingsOf(ctx, h), j.here.config)
	m, root := d.self(), fromHome(j.env, j.Root)
	if j.clone == nil && !j.rejoins && !isNew {
		d.checkNameIsFree(owner, emails, j.options.Mine)
	}
	d.enrol(owner, emails, j.options.Mine, j.options.Guest)
	switch {
	case m.Root == root:
	case filepath.IsAbs(m.Root) && !files.Same(filepath.Dir(m.Root), j.env.DataDir()) &&
		files.Exists(filepath.Join(m.Root, hub.ConfigFile)):
		d.fail(hint.With(fmt.Errorf("this machine has a checkout of that hub already, at %s", m.Root),
			"run `hubsync init --user` there instead"))
	default:
		d.set("add this machine, "+m.Name, root, "machines", m.Name, "root")
	}
	if j.former != nil && !d.self().Guest {
		j.addFormerSettings(d)
	}
	d.setAddress(j.options.SSH)
	if j.from.listsCode {
		j.Project = d.addProject(j.here, ProjectOptions{})
	}
	return d
}

// setAddress publishes how other machines reach this one. Nobody logs in to a guest.
func (d *configDraft) setAddress(ssh string) {
	switch m := d.self(); {
	case m.Guest && ssh != "":
		d.fail(hint.With(errors.New("this machine joins as a guest, and no other machine logs in to a guest"),
			"leave out --ssh, or add --mine if the hub is yours"))
	case ssh != "":
		d.set("reach "+m.Name+" over SSH", ssh, "machines", m.Name, "ssh")
	}
}

// describe fills in the result from the config that join leaves.
func (j *joiner) describe(ctx context.Context, draft *configDraft) {
	j.describeRole(ctx, draft.hub, draft.self().Guest)
	j.Changes = append(j.Changes, draft.edit(true).Changes...)
	j.Notices = append(j.Notices, draft.notices...)
	if j.Project != "" {
		j.Notices = append(j.Notices, j.here.warnIfHome(j.env, j.Project)...)
	}
}

func (j *joiner) describeRole(ctx context.Context, h *hub.Hub, guest bool) {
	j.Machine, j.Primary, j.IsPrimary, j.Guest = h.Machine.Name, h.Requested.Primary, h.IsPrimary(), guest
	if j.IsPrimary || guest {
		return
	}
	var hasKey bool
	if j.AuthorizedKey, hasKey = archive.AuthorizedKeysLine(ctx, h); !hasKey {
		j.AuthorizedKey = ""
	}
}

// pull checks the hub out, and brings what a first session needs, such as the projects' notes.
func (j *joiner) pull(ctx context.Context, h *hub.Hub) error {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	pulled, err := fleet.Pull(ctx, h, syncer)
	j.Notices = append(j.Notices, pulled.Warnings()...)
	return err
}

// retryPush repeats a push that has been failing, since a new address or --public may have mended its cause.
// The checks that follow a join report the outcome.
func (j *joiner) retryPush(ctx context.Context) {
	if status, _ := state.ReadSyncStatus(j.Hub); status.Failure == nil {
		return
	}
	if syncer, err := gitsync.Open(ctx, j.Hub); err == nil {
		defer syncer.Close()
		_, _ = fleet.Push(ctx, j.Hub, syncer, gitsync.PushOptions{StateOnly: true})
	}
}

// sendSessions tries the way to the primary now, while someone is there to read which key to authorise.
func (j *joiner) sendSessions(ctx context.Context, h *hub.Hub) {
	if h.IsPrimary() || h.IsGuest() {
		return
	}
	sent, err := archive.CatchUp(ctx, h)
	if err != nil {
		j.Notices = append(j.Notices, hint.NoticeOf(fmt.Errorf("this machine's sessions are not archived yet: %w", err)))
	}
	for _, host := range sent {
		if host.Status != archive.OK {
			j.Notices = append(j.Notices, hint.Notice{Message: "archiving: " + host.Summary(), Next: host.Next})
		}
	}
}
