package setup

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/publish"
	"hubsync/gitsync"
	"hubsync/internal/change"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/ondisk"
)

// JoinOptions are join's choices.
type JoinOptions struct {
	URL        string // "" for the remote of the code repository that join was started in
	Branch     string
	SSH        string // how other machines reach this one
	NoSchedule bool
	DryRun     bool
	// Announce is told who can read the hub, before anything is published.
	Announce func(readers string)
}

// Joined is what join did or, in a dry run, would do.
type Joined struct {
	Machine   string        `json:"machine"`
	Primary   string        `json:"primary"`
	IsPrimary bool          `json:"is_primary"`
	Remote    string        `json:"remote"`
	Branch    string        `json:"branch"`
	Root      string        `json:"root"` // of the clone
	Project   string        `json:"project,omitempty"`
	Readers   string        `json:"readers"`
	Changes   []Change      `json:"changes"`
	Notices   []hint.Notice `json:"notices"`

	Hub *hub.Hub `json:"-"` // nil after a dry run
}

type joiner struct {
	env       hub.Env
	options   JoinOptions
	from      source
	isNew     bool // this run makes the clone
	wasListed bool // the fleet knew this machine's name before
	Joined
}

// Join makes this machine part of a fleet whose hub hubsync keeps in the user's data folder. It is safe to repeat.
func Join(ctx context.Context, env hub.Env, dir string, options JoinOptions) (*Joined, error) {
	j := &joiner{env: env, options: options, Joined: Joined{Changes: []Change{}, Notices: []hint.Notice{}}}
	if err := cmp.Or(CheckGit(ctx), checkUserSetup(ctx, env), checkMCPFile(env)); err != nil {
		return nil, err
	}
	if err := j.findSource(ctx, dir); err != nil {
		return nil, err
	}
	h, release, err := j.openClone(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	j.Remote, j.Branch = withoutLogin(j.from.address), h.Config.Branch
	j.Readers = fmt.Sprintf("Everyone who can read %s can read what hubsync publishes on its branch %s:\n"+
		"the names of machines, projects, files and commands, reports and work items.\n"+
		"If the repository is public, so is that. Prompts and transcripts never enter git.", j.Remote, j.Branch)
	options.Announce(j.Readers)
	if err := j.register(ctx, h); err != nil {
		return nil, err
	}
	j.Machine, j.Primary, j.IsPrimary = h.Machine.Name, h.Config.Primary, h.IsPrimary()
	if options.DryRun {
		return &j.Joined, j.previewInstall(ctx, h)
	}
	j.Hub = h
	if err := j.pull(ctx, h); err != nil {
		return nil, err
	}
	if err := j.install(ctx, h); err != nil {
		return nil, err
	}
	j.sendSessions(ctx, h)
	return &j.Joined, nil
}

// sendSessions tries the way to the primary now, while someone is there to read which key to authorise.
func (j *joiner) sendSessions(ctx context.Context, h *hub.Hub) {
	if h.IsPrimary() {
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

// register publishes this machine's entry, and with it a new hub's first files. It leaves h with that config.
func (j *joiner) register(ctx context.Context, h *hub.Hub) error {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	var draft *configDraft
	plan := func(tip change.Snapshot) (change.Set, error) {
		draft = j.draftOn(h, tip)
		set, err := draft.changes()
		if _, missing := fs.Stat(tip, hub.ConfigFile); missing != nil && err == nil {
			return withFirstFiles(ctx, h, tip, set)
		}
		return set, err
	}
	if j.options.DryRun {
		tip, _ := syncer.Newest() // the clone was made from it a moment ago
		_, err = plan(tip)
	} else {
		err = syncer.Publish(ctx, plan)
		// A refusal's advice is worded for push, and here no records wait.
		if next, isRefusal := strings.CutPrefix(hint.Next(err), "records wait here; "); isRefusal {
			err = hint.With(err, "%s", strings.ReplaceAll(next, "hubsync push", "hubsync join"))
		}
	}
	if err != nil {
		return err
	}
	if j.isNew && j.wasListed {
		j.Notices = append(j.Notices, hint.Notice{
			Message: "the fleet has a machine called " + h.Machine.Name + " already, and this one counts as that",
			Next:    "if it is another machine, run `hubsync uninstall`, change this one's host name and join again",
		})
	}
	if j.Project != "" {
		j.Notices = append(j.Notices, j.from.code.warnIfHome(j.env, j.Project)...)
	}
	if j.isNew {
		j.Changes = append(j.Changes, Change{j.Root, "keep a clone of the hub"})
	}
	j.Changes = append(j.Changes, draft.edit(true).Changes...)
	*h = *draft.hub
	return nil
}

// pull checks the hub out, and brings what a first session needs, such as the projects' notes.
func (j *joiner) pull(ctx context.Context, h *hub.Hub) error {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	pulled, err := publish.Pull(ctx, h, syncer)
	j.Notices = append(j.Notices, pulled.Warnings()...)
	return err
}

func (j *joiner) draftOn(h *hub.Hub, tip change.Snapshot) *configDraft {
	d := draftFrom(new(*h), tip)
	if d.content == nil {
		d.create(h.Machine.Name, "origin", h.Config.Branch)
	}
	m, root := d.hub.Machine, fromHome(j.env, j.Root)
	j.wasListed = m.Root != ""
	switch {
	case m.Root == root:
	case filepath.IsAbs(m.Root) && !ondisk.Same(m.Root, j.Root) && ondisk.Exists(filepath.Join(m.Root, hub.ConfigFile)):
		d.fail(hint.With(fmt.Errorf("this machine has a checkout of that hub already, at %s", m.Root),
			"run `hubsync init --user` there instead"))
	default:
		d.set("add this machine, "+m.Name, root, "machines", m.Name, "root")
	}
	if j.options.SSH != "" {
		d.set("reach "+m.Name+" over SSH", j.options.SSH, "machines", m.Name, "ssh")
	}
	if j.from.code.root != "" {
		j.Project = d.addProject(j.from.code, ProjectOptions{})
	}
	return d
}

const hubReadme = `# A hubsync hub

hubsync keeps here what Claude Code sessions have learned: small records, reports and work items.
To add a machine, run ` + "`hubsync join`" + ` in a clone of the code, or give it this repository's address.
`

// withFirstFiles adds what a new hub needs beside its config.
func withFirstFiles(ctx context.Context, h *hub.Hub, tip change.Snapshot, set change.Set) (change.Set, error) {
	set.Subject = "chore: begin the hub on " + h.Machine.Name
	if tip.Commit == "" {
		set.Files = append(set.Files, change.File{Path: "README.md", Content: []byte(hubReadme)})
	}
	rules, _ := fs.ReadFile(tip, IgnoreFile) // there may be none
	rules, err := withIgnoreBlock(ctx, h, rules)
	set.Files = append(set.Files, change.File{Path: IgnoreFile, Content: rules})
	return set, err
}
