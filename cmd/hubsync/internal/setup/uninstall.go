package setup

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"

	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/gitsync"
	"hubsync/hooks"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// Uninstalled is what Uninstall changed, and what it left.
type Uninstalled struct {
	Changes []Change      `json:"changes"`
	Notices []hint.Notice `json:"notices"`
}

// FindInstalled is hub.Find that also returns the user's hub after its folder was deleted, since its entries are left.
func FindInstalled(dir string, env hub.Env) (*hub.Hub, error) {
	h, err := hub.Find(dir, env)
	if root, _ := hub.UserHub(env); err != nil && root != "" && !files.Exists(root) {
		return &hub.Hub{Env: env, Root: root, MainRoot: root}, nil
	}
	return h, err
}

// Uninstall removes the entries that make other programs run hubsync for this hub. It publishes nothing.
func Uninstall(ctx context.Context, h *hub.Hub) (Uninstalled, error) {
	u := Uninstalled{Changes: []Change{}, Notices: []hint.Notice{}}
	// A clone that is gone cannot be asked, but only join puts one in the data folder.
	joined := IsJoined(ctx, h) || files.Same(filepath.Dir(h.Root), h.DataDir())
	// A joined hub's files belong to the whole fleet, and join put no entry in them.
	if !joined {
		if err := u.leaveCheckout(ctx, h); err != nil {
			return u, err
		}
	}
	removed, err := schedule.Remove(ctx, h)
	if err != nil {
		return u, err
	}
	if removed {
		u.Changes = append(u.Changes, Change{"schedule", "remove this hub's entries"})
	}
	if !IsUsersHub(h) {
		return u, nil
	}
	if err := u.leaveAgents(ctx, h.Env, joined); err != nil {
		return u, err
	}
	if project.IsAlone(h) {
		u.Notices = append(u.Notices, hint.Notice{
			Message: "the hub and the archive stay in " + h.DataDir() + ", which has their only copy",
			Next:    "`hubsync join` takes them up again",
		})
	} else if joined && h.GitDir != "" {
		u.Notices = append(u.Notices, hint.Notice{
			Message: fmt.Sprintf("the clone %s stays, with any archive and whatever was not published", h.Root),
			Next: fmt.Sprintf("to leave the fleet for good, run `hubsync -C %[1]s push` and "+
				"`hubsync -C %[1]s machine retire %[2]s`, then delete the clone", h.Root, h.Machine.Name),
		})
	}
	// Last, so that after any failure above the command finds this hub again.
	root, err := hub.UserHub(h.Env)
	if err != nil {
		return u, err
	}
	return u, hub.ForgetUserHub(h.Env, root)
}

func (u *Uninstalled) leaveCheckout(ctx context.Context, h *hub.Hub) error {
	before, err := ReadSettings(h)
	if err != nil {
		return err
	}
	after, err := hooks.Remove(before, func(entry hooks.Entry) bool { return entry.Ours })
	if err == nil && !bytes.Equal(before, after) {
		u.Changes = append(u.Changes,
			Change{hub.SettingsFile, "remove `hubsync hook`; commit it to stop the hooks on every machine"})
		err = files.Write(h.Path(hub.SettingsFile), after, 0o644)
	}
	if err != nil || h.GitDir == "" {
		return err
	}
	files, err := gitsync.RemoveDriver(ctx, h, false)
	for _, file := range files {
		u.Changes = append(u.Changes, Change{file, "remove the merge driver"})
	}
	return err
}
