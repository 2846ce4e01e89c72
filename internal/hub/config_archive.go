package hub

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
)

// Archive configures the mirror of raw sessions. A zero timeout means the SSH default.
type Archive struct {
	Dir            string        `yaml:"dir"`
	Exclude        []string      `yaml:"exclude"`   // globs of folders whose sessions are never archived
	SkipWork       bool          `yaml:"skip_work"` // sessions travel without their unfinished work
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
	configured := h.configuredArchivePath()
	if files.Exists(configured) {
		return configured
	}
	// Without the note, the archive is reported as missing.
	moved, _ := files.Load[archiveMove](h.SharedPrivate(archiveMoveFile), archiveMoveVersion)
	if slices.Contains(moved.From, configured) {
		return moved.To
	}
	return configured
}

const (
	archiveMoveFile    = "archive-move.json"
	archiveMoveVersion = 1
)

// archiveMove is a forwarding address. It outlives the local config, which `git clean -fdx` deletes.
type archiveMove struct {
	From []string `json:"from"`
	To   string   `json:"to"`
}

// ForwardArchive makes ArchivePath return dir in place of the configured folder and the default, once they are gone.
func (h *Hub) ForwardArchive(dir string) error {
	moved, err := files.Load[archiveMove](h.SharedPrivate(archiveMoveFile), archiveMoveVersion)
	if err != nil {
		return err
	}
	from := slices.Concat(moved.From, []string{h.configuredArchivePath(), h.MainPath(ArchiveDir)})
	slices.Sort(from)
	if from = slices.Compact(from); moved.To == dir && slices.Equal(moved.From, from) {
		return nil
	}
	moved = archiveMove{From: from, To: dir}
	return files.Save(h.SharedPrivate(archiveMoveFile), archiveMoveVersion, moved)
}

func (h *Hub) configuredArchivePath() string {
	dir := cmp.Or(h.Config.Archive.Dir, ArchiveDir)
	if rest, ok := strings.CutPrefix(filepath.ToSlash(dir)+"/", "~/"); ok && h.Home != "" {
		return filepath.Join(h.Home, rest)
	}
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return h.MainPath(dir)
}
