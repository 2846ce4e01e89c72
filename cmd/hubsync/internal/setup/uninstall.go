package setup

import (
	"bytes"
	"context"
	"errors"

	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/gitsync"
	"hubsync/hooks"
	"hubsync/internal/atomicfile"
	"hubsync/internal/hub"
)

// Uninstall removes the entries that make other programs run hubsync, and returns what it changed.
func Uninstall(ctx context.Context, h *hub.Hub) ([]Change, error) {
	changes := []Change{}
	before, err := ReadSettings(h)
	if err != nil {
		return nil, err
	}
	after, err := hooks.Remove(before, func(entry hooks.Entry) bool { return entry.Ours })
	if err == nil && !bytes.Equal(before, after) {
		changes = append(changes,
			Change{hub.SettingsFile, "remove `hubsync hook`; commit it to stop the hooks on every machine"})
		err = atomicfile.Write(h.Path(hub.SettingsFile), after, 0o644)
	}
	if err != nil {
		return nil, err
	}

	if h.GitDir != "" {
		files, err := gitsync.RemoveDriver(ctx, h, false)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			changes = append(changes, Change{file, "remove the merge driver"})
		}
	}

	scheduler := schedule.For(h)
	entry, err := scheduler.Installed(ctx)
	if entry != nil {
		changes, err = append(changes, Change{"schedule", "remove this hub's entry"}), scheduler.Remove(ctx)
	}
	if errors.Is(err, schedule.ErrUnavailable) {
		err = nil
	}
	return changes, err
}
