package archive

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// rsyncName returns where rsync would have put a file, or "". It copied only
// the hub's sessions, and straight into the machine's folder.
func (m host) rsyncName(name string) string {
	folder, rest, _ := strings.Cut(name, "/")
	first, _, _ := strings.Cut(rest, "/")
	isUsual := first == source.HubFolder || first == source.PlanningFolder || transcript.AgentIn(first) != nil
	clashes := isUsual || m.folder(first) != nil
	isHubs := folder == source.HubFolder || m.holdsHubSessions(folder)
	if clashes || !isHubs {
		return ""
	}
	return rest
}

func (m host) holdsHubSessions(name string) bool {
	folder := m.folder(name)
	return folder != nil && strings.HasSuffix(folder.Dirs[len(folder.Dirs)-1], hub.SessionsDir)
}

func (m host) folder(name string) *source.Folder {
	i := slices.IndexFunc(m.folders, func(folder source.Folder) bool { return folder.Name == name })
	if i < 0 {
		return nil
	}
	return &m.folders[i]
}

// unlinkOwnSessions removes this machine's folder if it is only a symlink to its
// live sessions, as rsync set-ups had it. The copies would land among the originals.
func (m host) unlinkOwnSessions(archive string) error {
	link := filepath.Join(archive, m.name)
	if _, err := os.Readlink(link); err != nil || !m.local {
		return nil
	}
	target, err := os.Stat(link)
	if err != nil {
		return err
	}
	for _, folder := range m.folders {
		for _, dir := range folder.Dirs {
			sessions, err := os.Stat(source.LocalPath(m.hub.Home, dir))
			if err == nil && os.SameFile(target, sessions) {
				return os.Remove(link)
			}
		}
	}
	return nil
}

// respellFolder gives the registry's spelling to a machine's folder that rsync filled under another case.
func (m host) respellFolder(archive string) error {
	if files.Exists(filepath.Join(archive, m.name)) {
		return nil
	}
	folders, err := os.ReadDir(archive)
	for _, folder := range folders {
		bookkeeping := filepath.Join(archive, store.Bookkeeping, folder.Name())
		if strings.EqualFold(folder.Name(), m.name) && !files.Exists(bookkeeping) {
			return os.Rename(filepath.Join(archive, folder.Name()), filepath.Join(archive, m.name))
		}
	}
	return err
}
