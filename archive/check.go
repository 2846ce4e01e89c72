package archive

import (
	"context"
	"errors"
	"io/fs"

	"hubsync/archive/internal/source"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
)

// HostCheck is whether a machine could be archived now.
type HostCheck struct {
	Machine        string       `json:"machine"`
	Status         Outcome      `json:"status"`
	Problem        *hint.Notice `json:"problem,omitempty"` // nil if the status is OK
	Folders        []string     `json:"folders"`           // archive folders that the machine has
	MissingFolders []string     `json:"missing_folders"`
}

// Check logs in to a machine and looks for its session folders, without copying.
// It fails a machine that has none of them, or whose root does not exist.
func Check(ctx context.Context, h *hub.Hub, machine hub.Machine) HostCheck {
	m := hostOf(h, machine)
	check := HostCheck{Machine: m.name, Status: OK, Folders: []string{}, MissingFolders: []string{}}
	if err := check.look(ctx, m); err != nil {
		check.Status, check.Problem = Failed, new(hint.NoticeOf(err))
		if m.notArchived() != nil {
			check.Status = Skipped
		}
	}
	return check
}

func (c *HostCheck) look(ctx context.Context, m host) error {
	src, err := m.connect(ctx)
	if err != nil {
		return err
	}
	defer src.Close()
	for _, folder := range m.folderNames() {
		_, err := src.ReadDir(m.folders[folder])
		switch _, unreadable := errors.AsType[source.Unreadable](err); {
		case err == nil:
			c.Folders = append(c.Folders, folder)
		case errors.Is(err, fs.ErrNotExist):
			c.MissingFolders = append(c.MissingFolders, folder)
		case unreadable:
			return m.unreadableFolder(folder, err)
		default:
			return err
		}
	}
	return m.suspectConfig(src, c.MissingFolders)
}
