package hub

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"time"
)

// Archive configures the mirror of raw sessions. A zero timeout means the SSH default.
type Archive struct {
	Dir            string        `yaml:"dir"`
	Exclude        []string      `yaml:"exclude"` // globs of folders whose sessions are never archived
	ConnectTimeout time.Duration `yaml:"connect_timeout"`
	IdleTimeout    time.Duration `yaml:"idle_timeout"`
}

func defaultArchive() Archive { return Archive{Dir: ArchiveDir} }

func (a Archive) validate() error {
	if a.ConnectTimeout < 0 || a.IdleTimeout < 0 {
		return errors.New("archive.connect_timeout and archive.idle_timeout must not be negative")
	}
	return checkGlobs("archive.exclude", a.Exclude)
}

// ArchivePath returns the archive's absolute folder. archive.dir is absolute,
// starts with ~/ for the home folder, or is relative to the hub's root.
func (h *Hub) ArchivePath() string {
	dir := cmp.Or(h.Config.Archive.Dir, ArchiveDir)
	if rest, ok := strings.CutPrefix(filepath.ToSlash(dir)+"/", "~/"); ok && h.Home != "" {
		return filepath.Join(h.Home, rest)
	}
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return h.MainPath(dir)
}
