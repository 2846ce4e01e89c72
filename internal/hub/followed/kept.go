package followed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// This file keeps the versions that a run replaces or removes, and brings removed files back.

// KeptDays is how long a version that was replaced or removed can be recovered.
const KeptDays = 30

// replacedDir has a folder for each day, with the versions that were replaced or removed on it.
func replacedDir(env hub.Env) string { return filepath.Join(env.DataDir(), "replaced") }

func (f Folder) keptDir(env hub.Env, day string) string {
	return filepath.Join(replacedDir(env), day, filepath.FromSlash(cmp.Or(f.KeptAs, path.Base(f.HubDir))))
}

// keep saves a version that is about to be replaced or removed.
func (f Folder) keep(env hub.Env, name string, file File) error {
	if !file.Exists {
		return nil
	}
	sum, day := sha256.Sum256([]byte(file.Content)), env.Now().UTC().Format(time.DateOnly)
	if err := files.MkdirAll(filepath.Join(replacedDir(env), day), 0o700); err != nil {
		return err
	}
	kept := filepath.Join(f.keptDir(env, day), fmt.Sprintf("%s.%x", filepath.FromSlash(name), sum[:4]))
	if err := files.Write(kept, []byte(file.Content), file.permissions()); err != nil {
		return err
	}
	return os.Chmod(kept, file.permissions()) // the same content may have been kept with another mode
}

// daysKept returns the folders of replacedDir, the oldest first.
func daysKept(env hub.Env) (current, expired []string) {
	entries, _ := os.ReadDir(replacedDir(env)) // it is missing until the first version is kept
	for _, entry := range entries {
		switch day, notADay := time.Parse(time.DateOnly, entry.Name()); {
		case notADay != nil:
		case env.Now().After(day.AddDate(0, 0, KeptDays+1)):
			expired = append(expired, entry.Name())
		default:
			current = append(current, entry.Name())
		}
	}
	return current, expired
}

func dropExpired(env hub.Env) (err error) {
	_, expired := daysKept(env)
	for _, day := range expired {
		err = errors.Join(err, os.RemoveAll(filepath.Join(replacedDir(env), day)))
	}
	return err
}

// lastKept returns the newest kept version of each file.
func (f Folder) lastKept(env hub.Env) map[string]File {
	last := map[string]File{}
	days, _ := daysKept(env)
	for _, day := range days {
		tree, written := os.DirFS(f.keptDir(env, day)), map[string]time.Time{}
		// Most days have nothing of this folder, and a version that cannot be read cannot be offered.
		_ = fs.WalkDir(tree, ".", func(kept string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			name := strings.TrimSuffix(kept, path.Ext(kept))
			info, statErr := entry.Info()
			if file, err := read(tree, kept); cmp.Or(statErr, err) == nil && info.ModTime().After(written[name]) {
				last[name], written[name] = file, info.ModTime()
			}
			return nil
		})
	}
	return last
}

// removed returns the changes that would bring back the files which are gone both here and in the hub.
func (p *plan) removed() (changes []Change) {
	for _, f := range p.folders {
		last := f.lastKept(p.hub.Env)
		for _, name := range slices.Sorted(maps.Keys(last)) {
			if !f.found.files[name].Exists && !f.there[name].Exists && !f.found.skips(name) && f.Includes(name) &&
				Original(name) == name {
				changes = append(changes, f.change(name, File{}, last[name]))
			}
		}
	}
	return changes
}

// Removed returns what Restore can bring back.
func Removed(ctx context.Context, h *hub.Hub, choose Choose) ([]Change, error) {
	p, _, err := planOnFetched(ctx, h, choose, onlyLook)
	if err != nil {
		return nil, err
	}
	return p.removed(), nil
}

// Restore writes the removed files that are wanted, as a user would. The next Send publishes them.
func Restore(ctx context.Context, h *hub.Hub, choose Choose, wanted func(Change) bool) ([]Change, error) {
	unlock, err := lock(ctx, h, Patience)
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, _, err := planOnFetched(ctx, h, choose, bothWays)
	if err != nil {
		return nil, err
	}
	restored := slices.DeleteFunc(p.removed(), func(change Change) bool { return !wanted(change) })
	for _, f := range p.folders {
		own := slices.DeleteFunc(slices.Clone(restored), func(change Change) bool { return change.HubDir != f.HubDir })
		// Without its base, a restored file is new, and does not pass for one whose removal has yet to arrive.
		for _, change := range own {
			delete(f.bases, change.Name)
		}
		if len(own) > 0 {
			if err := f.writeBases(f.hub, f.bases); err != nil {
				return nil, err
			}
			if _, err := f.writeAll(own); err != nil {
				return nil, err
			}
		}
	}
	return restored, nil
}
