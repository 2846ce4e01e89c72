package setup

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
)

const configHeader = `# hubsync's settings for every machine of this hub.
# .claude/hubsync.local.yaml overrides them on one machine, and never enters git.
`

// configDraft is hubsync.yaml while it is being edited. After a failed step it ignores the rest.
type configDraft struct {
	hub     *hub.Hub // follows the content
	content []byte
	what    []string // the steps that changed something
	notices []hint.Notice
	err     error
}

// draftFrom begins with the config among the files, if they have one.
func draftFrom(h *hub.Hub, files fs.FS) *configDraft {
	content, err := fs.ReadFile(files, hub.ConfigFile)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = h.TryConfig(content)
	}
	return &configDraft{hub: h, content: content, err: err}
}

func (d *configDraft) create(primary, remote, branch string) {
	content, err := yaml.Marshal(struct {
		Version                 int
		Primary, Remote, Branch string
	}{hub.ConfigVersion, primary, remote, branch})
	d.fail(err)
	d.become("create it, with "+primary+" as the primary", append([]byte(configHeader), content...))
}

func (d *configDraft) set(what string, value any, key ...string) {
	content, err := text.SetYAML(d.content, key, value)
	d.fail(err)
	d.become(what, content)
}

func (d *configDraft) delete(what string, key ...string) {
	content, err := text.DeleteYAML(d.content, key)
	d.fail(err)
	d.become(what, content)
}

// become takes the content if it loads, so no command writes a config that the next one refuses.
func (d *configDraft) become(what string, content []byte) {
	if d.err != nil || slices.Equal(content, d.content) {
		return
	}
	d.content, d.err = content, d.hub.TryConfig(content)
	if what != "" {
		d.what = append(d.what, what)
	}
}

// fail keeps the first error.
func (d *configDraft) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// changes returns the draft as a commit, which is empty if no step changed anything.
func (d *configDraft) changes() (state.Changes, error) {
	if len(d.what) == 0 {
		return state.Changes{}, d.err
	}
	return state.Changes{
		Subject: "chore: " + strings.Join(d.what, "; "),
		Files:   []state.Change{{Path: hub.ConfigFile, Content: d.content}},
	}, d.err
}

// Edit is what a command changed in the shared config.
type Edit struct {
	Changes   []Change      `json:"changes"`
	Published bool          `json:"published"` // otherwise the checkout's file waits to be committed
	Notices   []hint.Notice `json:"notices"`
	Alone     bool          `json:"-"` // the hub is on this machine only
}

// editConfig changes the remote's config, so that two machines may do so at once and no commit is left to the
// user. A config that the user is still working on is changed in the checkout instead. h ends with the new config.
func editConfig(ctx context.Context, h *hub.Hub, edit func(*configDraft)) (Edit, error) {
	if _, err := fleet.FollowConfig(ctx, h); err != nil {
		return Edit{}, err
	}
	if err := h.RequireConfig(); err != nil {
		return Edit{}, err
	}
	if fleet.HasOwnConfig(ctx, h) {
		return editCheckoutsConfig(h, edit)
	}
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return Edit{}, err
	}
	defer syncer.Close()
	var draft *configDraft
	err = syncer.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
		draft = draftFrom(new(*h), tip)
		edit(draft)
		return draft.changes()
	})
	if errors.Is(err, gitsync.ErrUnreachable) {
		err = hint.With(err, "nothing was changed; run the command again once the remote can be reached")
	}
	if err != nil {
		return Edit{}, err
	}
	updated, err := syncer.UpdateCheckout(ctx)
	*h = *draft.hub
	result := draft.edit(true, append(updated.Warnings(), hint.NoticesOf(err)...)...)
	result.Alone = project.IsAlone(h)
	return result, nil
}

func editCheckoutsConfig(h *hub.Hub, edit func(*configDraft)) (Edit, error) {
	draft := draftFrom(h, h.WorkingTree())
	edit(draft)
	if draft.err != nil || len(draft.what) == 0 {
		return draft.edit(false), draft.err
	}
	return draft.edit(false, hint.Notice{
		Message: "the config has unpublished changes of yours, so this one was made beside them",
		Next:    "commit " + h.Path(hub.ConfigFile) + ", then run `hubsync push`",
	}), files.Write(h.Path(hub.ConfigFile), draft.content, 0o644)
}

func (d *configDraft) edit(published bool, notices ...hint.Notice) Edit {
	e := Edit{Changes: []Change{}, Published: published, Notices: append([]hint.Notice{}, notices...)}
	for _, what := range d.what {
		e.Changes = append(e.Changes, Change{hub.ConfigFile, what})
	}
	return e
}
