package retention

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

const (
	recordVersion = 1
	lockPatience  = 2 * time.Second
)

// record is what a machine knows about its own sessions.
type record struct {
	Archived time.Time `json:"archived,omitzero"` // when the last complete copy began
	// Covers is that moment by the clock that dates files, which HUBSYNC_NOW does not set.
	Covers time.Time           `json:"covers,omitzero"`
	Moved  map[string][]string `json:"moved,omitempty"`
	// OlderCaller is when an older hubsync was last refused, if no copy has been made since.
	OlderCaller time.Time `json:"older_caller,omitzero"`
	// Forgotten is an earlier release's list. The privacy gate reads it, so a rewrite must keep it.
	Forgotten []string `json:"forgotten,omitempty"`
}

func recordFile(env hub.Env) string { return filepath.Join(env.DataDir(), "own-sessions.json") }

func read(env hub.Env) (record, error) {
	if env.DataDir() == "" {
		return record{}, nil
	}
	return files.Load[record](recordFile(env), recordVersion)
}

func update(env hub.Env, change func(*record)) error {
	if env.DataDir() == "" {
		return hint.With(errors.New("this user has no home folder"), "set HOME")
	}
	unlock, err := files.Lock(context.Background(), recordFile(env)+".lock", lockPatience)
	if err != nil {
		return hint.With(err, "make %s writable", env.DataDir())
	}
	defer unlock()
	own, err := read(env)
	if err != nil {
		return err
	}
	change(&own)
	return hint.With(files.Save(recordFile(env), recordVersion, own), "make %s writable", env.DataDir())
}

// NoteArchived records a complete copy that began at start. It has every file that was last written before covers.
func NoteArchived(env hub.Env, start, covers time.Time) error {
	return update(env, func(own *record) { own.Archived, own.Covers, own.OlderCaller = start, covers, time.Time{} })
}

// NoteOlderCaller records that a hubsync which is too old for this one has called.
func NoteOlderCaller(env hub.Env) error {
	return update(env, func(own *record) { own.OlderCaller = env.Now() })
}

// LastArchived returns when the last complete copy began, or zero if none is known here.
func LastArchived(env hub.Env) time.Time {
	own, _ := read(env) // the next copy reports a record that cannot be read
	return own.Archived
}

// MovedBy returns the session folders that an environment takes from their usual places, by their names in the archive.
func MovedBy(env hub.Env) map[string][]string {
	moved := map[string][]string{}
	for _, agent := range transcript.Agents() {
		for _, folder := range agent.Folders {
			if dir := folder.Path(env); dir != folder.Path(hub.Env{Home: env.Home}) {
				moved[folder.Name] = []string{dir}
			}
		}
	}
	return moved
}

// MovedFolders is MovedBy for every environment that has been remembered too, the newest first.
func MovedFolders(env hub.Env) map[string][]string {
	own, _ := read(env) // RememberFolders reports what is wrong with it
	own.addMoved(env)
	return own.Moved
}

// RememberFolders adds this environment's folders to MovedFolders.
func RememberFolders(env hub.Env) error {
	own, err := read(env)
	if err != nil || !own.addMoved(env) {
		return err
	}
	return update(env, func(own *record) { own.addMoved(env) })
}

// addMoved reports whether any of the environment's folders was new.
func (r *record) addMoved(env hub.Env) (added bool) {
	if r.Moved == nil {
		r.Moved = map[string][]string{}
	}
	for name, dirs := range MovedBy(env) {
		if !slices.Contains(r.Moved[name], dirs[0]) {
			remaining := slices.DeleteFunc(r.Moved[name], func(dir string) bool { return !files.Exists(filepath.Dir(dir)) })
			r.Moved[name] = append(dirs, remaining...)
			added = true
		}
	}
	return added
}
