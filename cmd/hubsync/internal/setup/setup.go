// Package setup makes a machine part of a fleet, through `init` or `join`, and edits the shared config for the
// commands that add projects and change machines' roles.
package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/gitsync"
	"hubsync/hooks"
	"hubsync/hooks/skills"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// Options are init's choices.
type Options struct {
	Primary string
	Preset  string
	Widen   []string // machines that should contribute every folder
	Replace bool
	User    bool // also record sessions in subfolders and listed projects, and serve commands from any folder
	DryRun  bool // the plan will not be applied, so it does not fetch either
}

// Plan is what init is about to do. Making one changes nothing.
type Plan struct {
	Machine   string        `json:"machine"`
	Primary   string        `json:"primary"`
	IsPrimary bool          `json:"is_primary"`
	Guest     bool          `json:"guest"`
	Changes   []Change      `json:"changes"`
	Replaces  []Legacy      `json:"replaces"`
	Notices   []hint.Notice `json:"notices"`

	hub     *hub.Hub // with the config as it will be
	user    bool
	backups state.Changes
	files   state.Changes
	crontab []string // nil to leave it alone
}

// Change is one file or setting that differs afterwards.
type Change struct {
	Path string `json:"path"`
	What string `json:"what"`
}

// NewPlan reads the hub and returns its changes, which are none for a hub that is set up.
func NewPlan(ctx context.Context, h *hub.Hub, options Options) (*Plan, error) {
	p := &Plan{Changes: []Change{}, Replaces: []Legacy{}, Notices: []hint.Notice{}, hub: new(*h), user: options.User}
	if err := CheckGit(ctx); err != nil {
		return nil, err
	}
	if IsJoined(ctx, h) {
		return nil, hint.With(errors.New("this is the clone that `hubsync join` keeps, which needs no init"),
			"run `hubsync join` again to repair its set-up")
	}
	if err := p.planConfig(ctx, options); err != nil {
		return nil, err
	}
	p.Machine, p.Primary, p.IsPrimary = p.hub.Machine.Name, p.hub.Config.Primary, p.hub.IsPrimary()
	p.Guest = p.hub.IsGuest()

	for _, waiting := range h.Waiting {
		p.Changes = append(p.Changes, Change{h.SharedPrivate(), "agree to what was waiting: " + waiting.Message})
	}

	ignore, err := RepairIgnore(ctx, h)
	if err == nil {
		err = p.write(IgnoreFile, ignore, "let the shared state into git, and keep raw sessions out")
	}
	if err != nil {
		return nil, err
	}
	if err := p.planHooks(options.Replace); err != nil {
		return nil, err
	}
	driver, err := gitsync.InstallDriver(ctx, h, true)
	if err != nil {
		return nil, err
	}
	for _, file := range driver {
		p.Changes = append(p.Changes, Change{file, "let a plain `git pull` merge records"})
	}
	if err := p.planUser(ctx); err != nil {
		return nil, err
	}
	if !options.DryRun {
		p.notePublic(ctx)
	}
	p.noteOtherBranch(ctx)
	p.planCrontab(ctx, options.Replace)
	for _, old := range p.Replaces {
		p.noteOtherScripts(old)
	}
	if len(p.Replaces) > 0 && !options.Replace {
		p.notice("the old hooks and cron lines still run beside hubsync",
			"disable them, with a backup: hubsync init --replace")
	}
	return p, nil
}

func (p *Plan) planUser(ctx context.Context) error {
	other, _ := hub.UserHub(p.hub.Env) // a record that cannot be read is replaced
	hasOther := !IsUsersHub(p.hub) && files.Exists(other)
	if !p.user {
		p.Notices = append(p.Notices, hint.NoticesOf(CheckClient(ctx))...)
		if hasOther && !files.Exists(p.hub.Path(hub.ConfigFile)) {
			p.notice("this makes a second hub, apart from the one you use at "+other,
				"if this repository should only be one of its projects, undo the changes and run `hubsync project add`")
		}
		return nil
	}
	if err := checkUserSetup(ctx, p.hub.Env); err != nil {
		return err
	}
	if hasOther {
		return anotherHub(other)
	}
	if !IsUsersHub(p.hub) {
		p.Changes = append(p.Changes, Change{p.hub.DataDir(), "remember this hub as yours"})
	}
	changes, err := previewIntegrations(hooks.UserHooks(p.hub.Env))
	p.Changes = append(p.Changes, changes...)
	return err
}

func (p *Plan) noteOtherBranch(ctx context.Context) {
	current, _ := git.Repo{Dir: p.hub.Root}.Run(ctx, "branch", "--show-current") // "" if HEAD is detached
	if branch := p.hub.Config.Branch; current != branch && len(p.SharedFiles()) > 0 {
		p.notice("this checkout is not on "+branch+", and `hubsync push` publishes commits from there only",
			"commit the changes on %[1]s, or merge them into %[1]s", branch)
	}
}

func (p *Plan) planHooks(replace bool) error {
	settings, err := ReadSettings(p.hub)
	if err != nil {
		return err
	}
	updated, what := settings, "register `hubsync hook`"
	found, err := p.findOldHooks(settings)
	if err == nil && found && replace {
		p.backUp("settings.json", settings)
		updated, err = hooks.Remove(settings, p.replacesHook)
		what += ", and remove the hooks it replaces"
	}
	if err == nil {
		updated, err = hooks.Register(updated, p.hub.Config)
	}
	if err != nil {
		return err
	}
	return p.write(hub.SettingsFile, updated, what)
}

// ReadSettings returns Claude Code's shared settings, or nil if the hub has none.
func ReadSettings(h *hub.Hub) ([]byte, error) { return readOptional(h, hub.SettingsFile) }

// write plans a file's content, unless it has that already.
func (p *Plan) write(file string, content []byte, what ...string) error {
	current, err := readOptional(p.hub, file)
	if err == nil && !bytes.Equal(current, content) {
		p.files.Files = append(p.files.Files, state.Change{Path: file, Content: content})
		p.Changes = append(p.Changes, Change{file, strings.Join(what, "; ")})
	}
	return err
}

func (p *Plan) notice(message, next string, args ...any) {
	p.Notices = append(p.Notices, hint.Notice{Message: message, Next: fmt.Sprintf(next, args...)})
}

// SharedFiles are the changed files that the user should commit.
func (p *Plan) SharedFiles() []string {
	var files []string
	for _, c := range p.Changes {
		isPrivate := c.Path == crontabName || filepath.IsAbs(c.Path) || hub.Within(c.Path, backupDir, ".git")
		if !isPrivate && !slices.Contains(files, c.Path) {
			files = append(files, c.Path)
		}
	}
	return files
}

// Apply makes the changes, backups first.
func (p *Plan) Apply(ctx context.Context) error {
	if err := p.applyBackups(); err != nil {
		return err
	}
	if err := p.files.Apply(p.hub.Root); err != nil {
		return hint.With(err, "make the file writable, and run `hubsync init` again")
	}
	if _, err := gitsync.InstallDriver(ctx, p.hub, false); err != nil {
		return err
	}
	if err := p.hub.Agree(); err != nil {
		return err
	}
	if err := skills.Remember(p.hub); err != nil {
		return err
	}
	if p.user {
		if err := installUser(ctx, p.hub); err != nil {
			return err
		}
	}
	return p.applyCrontab(ctx)
}
