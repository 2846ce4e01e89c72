package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/transcript"
)

// maxRecordsBytes bounds a file of signals or corrections. It is hundreds of times a busy day's.
const maxRecordsBytes = 64 << 20

// rootsOf returns where the hub keeps raw sessions: this machine's unshared records and old traces, and each
// machine's part of the archive.
func rootsOf(h *hub.Hub) ([]transcript.Root, []records.Damage) {
	var own []transcript.Root
	for _, dir := range []string{h.MainPath(hub.SessionsDir), h.SharedPrivate("sessions")} {
		own = append(own, transcript.Root{Machine: h.Machine.Name, Folder: transcript.HubFolder, Dir: dir})
	}
	archived, damage := transcript.Archived(h.ArchivePath())
	for i, root := range archived {
		machine, _ := h.Config.Lookup(root.Machine)
		archived[i].Machine = machine.Name
	}
	return append(own, archived...), damage
}

// shownName names a raw file for a report. The folders above a transcript are left out, since they spell its path.
func shownName(f transcript.File) string {
	base := filepath.Base(f.Path)
	switch {
	case f.Agent != nil:
		return path.Join(f.Machine, f.Folder, "…", base)
	case f.Archived:
		return path.Join(f.Machine, f.Folder, path.Dir(f.Name), base)
	}
	return path.Join(hub.SessionsDir, path.Dir(f.Name), base)
}

// shownDamage takes the paths out of what could not be listed below roots.
func shownDamage(damage []records.Damage, roots []transcript.Root) []records.Damage {
	for i, d := range damage {
		damage[i].File = "the archive"
		for _, root := range roots {
			if strings.HasPrefix(d.File+string(filepath.Separator), root.Dir+string(filepath.Separator)) {
				damage[i].File = "a file or folder among the sessions of " + root.Machine
			}
		}
	}
	return damage
}

// unsharedFolder returns the state folder that the file's records would be in if they were shared, or "".
func unsharedFolder(f transcript.File) string {
	folder := path.Dir(path.Join(f.Folder, f.Name))
	if path.Base(path.Dir(folder)) != path.Base(hub.UnsharedDir) {
		return ""
	}
	return hub.StateDir + "/" + path.Base(folder)
}

// Unshared visits the files that machines keep among their raw sessions because
// they do not contribute a state folder. Several files may hold the same record.
func Unshared(
	ctx context.Context, h *hub.Hub, folder string, visit func(name, machine string, content []byte),
) ([]records.Damage, error) {
	// Load reports the folders that cannot be listed.
	machines, _ := rootsOf(h)
	below := path.Join(path.Base(hub.UnsharedDir), path.Base(folder))
	var roots []transcript.Root
	for _, root := range machines {
		// A machine's config can give its hub folder another name in the archive.
		dirs := []string{root.Dir}
		if root.Archived {
			entries, _ := os.ReadDir(root.Dir)
			for _, entry := range entries {
				dirs = append(dirs, filepath.Join(root.Dir, entry.Name()))
			}
		}
		for _, dir := range dirs {
			root.Folder, root.Dir = transcript.HubFolder, filepath.Join(dir, below)
			roots = append(roots, root)
		}
	}
	listing, err := transcript.List(ctx, roots)
	var damage []records.Damage
	for _, file := range slices.Concat(listing.Others, listing.Files) {
		file.Name = path.Join(below, file.Name)
		content, err := file.ReadAll(maxRecordsBytes)
		if err != nil {
			damage = append(damage, transcript.Unreadable(shownName(file), err))
		}
		visit(shownName(file), file.Machine, content)
	}
	return damage, err
}

// List returns the paths of the files with an extension directly in a folder, which need not exist.
func List(files fs.FS, folder, extension string) (names []string, err error) {
	entries, err := fs.ReadDir(files, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() && strings.EqualFold(path.Ext(entry.Name()), extension) {
			names = append(names, folder+"/"+entry.Name())
		}
	}
	return names, err
}
