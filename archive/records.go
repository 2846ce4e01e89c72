package archive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"sync"

	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

const recordsVersion = 1

// record is what this user remembers of one archive. It lies outside both
// the archive and the checkout, so that it still tells of the archive after either is lost.
type record struct {
	Dir      string                `json:"dir"`
	Machines map[string]store.Size `json:"machines"`

	// These tell which hub it belongs to, even from a new clone.
	Machine string `json:"keeper"` // this machine's name
	Root    string `json:"root"`
	Remote  string `json:"remote"`
	Branch  string `json:"branch"`
	Setting string `json:"setting"` // archive.dir

	Move *moveState `json:"move,omitempty"` // one that has not finished
}

func (r record) size() (total store.Size) {
	for _, size := range r.Machines {
		total = total.Plus(size)
	}
	return total
}

// liesIn reports whether dir has any trace of the archive's machines.
func (r record) liesIn(dir string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.Machines)), func(machine string) bool {
		return files.Exists(filepath.Join(dir, machine)) || store.HasIndex(dir, machine)
	})
}

// indexOfRecord finds the record of a folder, else the hub's newest, or returns -1.
func indexOfRecord(ctx context.Context, h *hub.Hub, records []record, dir string) int {
	if i := slices.IndexFunc(records, func(r record) bool { return r.Dir == dir }); i >= 0 {
		return i
	}
	remote := sync.OnceValue(func() string { return remoteOf(ctx, h) })
	for i, r := range slices.Backward(records) {
		mayBeAnotherClone := r.Machine == h.Machine.Name && r.Branch == h.Config.Branch
		if r.Root == h.MainRoot || mayBeAnotherClone && project.SameRemote(r.Remote, remote()) {
			return i
		}
	}
	return -1
}

// remoteOf returns the hub's URL without any password, or "" if it has none.
func remoteOf(ctx context.Context, h *hub.Hub) string {
	remote, _ := git.Repo{Dir: h.Root}.Run(ctx, "remote", "get-url", h.Config.Remote)
	if parsed, err := url.Parse(remote); err == nil && parsed.User != nil {
		parsed.User = nil
		return parsed.String()
	}
	return remote
}

func recordsFile(env hub.Env) string { return filepath.Join(env.DataDir(), "archives.json") }

func readRecords(env hub.Env) ([]record, error) {
	if env.DataDir() == "" {
		return nil, nil
	}
	return files.Load[[]record](recordsFile(env), recordsVersion)
}

func updateRecords(ctx context.Context, env hub.Env, change func([]record) []record) (err error) {
	defer func() {
		if err != nil {
			err = hint.With(fmt.Errorf("the archive's size cannot be remembered: %w", err),
				"check HOME, and make %s writable", recordsFile(env))
		}
	}()
	if env.DataDir() == "" {
		return errors.New("this user has no home folder")
	}
	unlock, err := files.Lock(ctx, recordsFile(env)+".lock", lockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	records, err := readRecords(env)
	if err != nil {
		return err
	}
	return files.Save(recordsFile(env), recordsVersion, change(records))
}

// dropRecords deletes the records of this hub's earlier archives, so that a new one may be begun at dir.
func dropRecords(ctx context.Context, h *hub.Hub, dir string) error {
	return updateRecords(ctx, h.Env, func(records []record) []record {
		for i := indexOfRecord(ctx, h, records, dir); i >= 0; i = indexOfRecord(ctx, h, records, dir) {
			records = slices.Delete(records, i, i+1)
		}
		return records
	})
}
