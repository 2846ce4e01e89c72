package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/base/process"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/transcript"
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

// readRecords returns what parse makes of each file in a tracked folder of records. With Options.Unsent, the records
// that wait in the outbox are appended to the files that they are for.
func readRecords[T any](
	ctx context.Context, options Options, folder string, parse func(name string, content []byte, err error) T,
) ([]T, error) {
	names, err := List(options.Tree, folder, ".jsonl")
	if err != nil {
		return nil, err
	}
	var waiting []records.Pending
	if options.Unsent {
		// A record that cannot be read is reported by each push.
		if waiting, _, err = records.ReadOutbox(options.Hub); err != nil {
			return nil, err
		}
	}
	unsent := pie.GroupBy(waiting, func(record records.Pending) string { return record.Path })
	for _, name := range slices.Sorted(maps.Keys(unsent)) {
		if path.Dir(name) == folder && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return process.Map(ctx, names, func(name string) T {
		content, err := files.ReadFile(options.Tree, name, maxRecordsBytes)
		if len(unsent[name]) > 0 && errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		content = text.Clean(content)
		for _, record := range unsent[name] {
			if !bytes.Contains(content, record.Line) {
				content = append(append(content, record.Line...), '\n')
			}
		}
		return parse(name, content, err)
	})
}

// List returns the paths of the files with an extension directly in a folder, which need not exist.
func List(files fs.FS, folder, extension string) (names []string, err error) {
	entries, err := fs.ReadDir(files, folder)
	if errors.Is(err, fs.ErrNotExist) {
		// Windows gives the same error for a file that stands in the folder's place.
		if _, err := fs.Stat(files, folder); err == nil {
			return nil, fmt.Errorf("%s is not a folder", folder)
		}
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() && strings.EqualFold(path.Ext(entry.Name()), extension) {
			names = append(names, folder+"/"+entry.Name())
		}
	}
	return names, err
}

// withoutArchivedTwins leaves out the archive's copy of a live file that has not grown since.
func withoutArchivedTwins(files []transcript.File) []transcript.File {
	type twin struct {
		machine, folder, name string
		size                  int64
	}
	live := map[twin]bool{}
	return slices.DeleteFunc(files, func(f transcript.File) bool {
		key := twin{f.Machine, f.Folder, f.Name, f.Size}
		live[key] = live[key] || !f.Archived
		return f.Archived && !f.Earlier && live[key]
	})
}
