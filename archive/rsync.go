package archive

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/archive/internal/source"
	"hubsync/archive/internal/store"
	"hubsync/internal/hub"
	"hubsync/internal/ondisk"
)

// rsyncName returns where rsync would have put a file, or "". It copied only
// the hub's sessions, and straight into the machine's folder.
func (m host) rsyncName(name string) string {
	folder, rest, _ := strings.Cut(name, "/")
	first, _, _ := strings.Cut(rest, "/")
	_, isFolder := m.folders[first]
	if isFolder || slices.Contains([]string{hubFolder, planningFolder, transcriptsFolder}, first) ||
		folder != hubFolder && !strings.HasSuffix(m.folders[folder], hub.SessionsDir) {
		return ""
	}
	return rest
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
	for _, dir := range m.folders {
		if sessions, err := os.Stat(source.Local{Home: m.hub.Home}.Path(dir)); err == nil && os.SameFile(target, sessions) {
			return os.Remove(link)
		}
	}
	return nil
}

// respellFolder gives the registry's spelling to a machine's folder that rsync filled under another case.
func (m host) respellFolder(archive string) error {
	if ondisk.Exists(filepath.Join(archive, m.name)) {
		return nil
	}
	folders, err := os.ReadDir(archive)
	for _, folder := range folders {
		if strings.EqualFold(folder.Name(), m.name) &&
			!ondisk.Exists(filepath.Join(archive, store.Bookkeeping, folder.Name())) {
			return os.Rename(filepath.Join(archive, folder.Name()), filepath.Join(archive, m.name))
		}
	}
	return err
}
