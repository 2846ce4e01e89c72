// Package followed carries folders of small files between a machine and the hub.
//
// A file travels byte for byte or not at all. Each machine remembers the hub's version that its own file descends
// from, which tells a change here from a change there, and a removal from an addition. A run first publishes, then
// writes this machine's files, and records the new versions last, so a run that is killed leaves only work to repeat.
package followed

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// Patience is how long a command waits for another run. A session does not wait.
const Patience = 30 * time.Second

// Folder is a folder of this machine that follows one in the hub. Names are relative to both, with forward slashes.
type Folder struct {
	Dir    string
	HubDir string

	// Includes chooses the files that travel. Hidden files never do.
	Includes func(name string) bool
	// Merge joins two changed versions, or reports that it cannot. Base is empty if they share none.
	Merge func(ctx context.Context, name, base, ours, theirs string) (merged string, clean bool, err error)
	// Accept may keep a version that stems from the hub out, and says why. The file here then stays as it is.
	Accept func(name string, here, incoming File) error

	// The rest is optional.

	// Check may hold the whole folder, in both directions. It is asked only when something would change.
	Check func() error
	// Holds may keep a file of this machine from being published, and says why.
	Holds func(File) error
	// Enters chooses the subfolders that are read.
	Enters func(name string) bool
	// Leaves says why a file or subfolder of this machine is neither published nor changed, or returns "".
	Leaves func(name string) string
	// Marker is the path of a hidden file that is written along with the first followed one. Without it the folder
	// counts as lost. That is for a folder which an agent makes anew, and empty, as soon as it is gone.
	Marker string
	// KeptAs is the folder's name among the replaced versions. It is the last part of HubDir if empty.
	KeptAs string
	// Store takes the place of the files in Dir.
	Store Store
}

// Store presents as files what this machine keeps in another form, such as the entries of a settings file.
type Store interface {
	Read() (files map[string]File, exists bool, err error)
	// Write makes all the changes or none.
	Write([]Change) error
	// Describe names an entry for a person.
	Describe(name string, file File) string
}

// Choose returns the folders that may travel under a hub's config. It is asked again after every fetch.
type Choose func(*hub.Hub) ([]Folder, error)

// Checked returns a remote that publishes only after check has passed, since a repository can be opened at any time.
func Checked(remote state.Publisher, h *hub.Hub, check func(context.Context, *hub.Hub) error) state.Publisher {
	return checkedRemote{remote, h, check}
}

type checkedRemote struct {
	remote state.Publisher
	hub    *hub.Hub
	check  func(context.Context, *hub.Hub) error
}

func (r checkedRemote) Publish(ctx context.Context, plan state.Plan) error {
	if err := r.check(ctx, r.hub); err != nil {
		return err
	}
	return r.remote.Publish(ctx, plan)
}

// Send publishes what changed here, merged with the hub's changes, and brings those in. With nothing to publish it
// uses no network.
func Send(ctx context.Context, h *hub.Hub, remote state.Publisher, choose Choose) (Report, error) {
	unlock, err := lock(ctx, h, Patience)
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	p, isCurrent, err := planOnFetched(ctx, h, choose, bothWays)
	if err != nil {
		return Report{}, err
	}
	if len(p.changes().Files) > 0 {
		isCurrent = true
		err = remote.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
			var err error
			if p, err = newPlan(ctx, h, tip, choose, bothWays); err != nil {
				return state.Changes{}, err
			}
			return p.changes(), nil
		})
	}
	if err != nil {
		return Report{}, err
	}
	if isCurrent {
		err = p.apply()
	}
	return p.describe(), err
}

// Receive brings in the files that changed only in the hub, as it was last fetched. It runs no git.
// If another run is at work for longer than patience, it fails with files.ErrLocked.
func Receive(ctx context.Context, h *hub.Hub, choose Choose, patience time.Duration) error {
	unlock, err := lock(ctx, h, patience)
	if err != nil {
		return err
	}
	defer unlock()
	p, isCurrent, err := planOnFetched(ctx, h, choose, receiveOnly)
	if err != nil || !isCurrent {
		return err
	}
	return p.apply()
}

// Preview returns what Send would do. It uses no network and changes no followed file.
func Preview(ctx context.Context, h *hub.Hub, choose Choose) (Report, error) {
	p, _, err := planOnFetched(ctx, h, choose, onlyLook)
	if err != nil {
		return Report{}, err
	}
	return p.describe(), nil
}

// planOnFetched also reports whether the plan may be applied. It may not if the fetched files were incomplete,
// since a missing one would pass for a removal. The checkout is never read: git may have changed its line ends.
func planOnFetched(ctx context.Context, h *hub.Hub, choose Choose, way direction) (*plan, bool, error) {
	before := state.Fetched(h)
	published, wasWhole := before.Published()
	p, err := newPlan(ctx, h, published, choose, way)
	after := state.Fetched(h)
	_, isWhole := after.Published()
	return p, wasWhole && isWhole && before.Commit() == after.Commit(), err
}

// withNewestConfig returns a copy of h with the newest config. It has the redact patterns of the hub's version
// even where an edit in the checkout outranks that.
func withNewestConfig(h *hub.Hub, published fs.FS) (*hub.Hub, error) {
	latest := *h
	if content, err := fs.ReadFile(published, hub.ConfigFile); err == nil {
		_ = latest.UseConfig(content) // if it is the one that counts, the next step reports it
	}
	if err := state.UseFetchedConfig(&latest); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &latest, nil
}

func lock(ctx context.Context, h *hub.Hub, patience time.Duration) (unlock func(), err error) {
	return files.Lock(ctx, h.SharedPrivate("followed.lock"), patience)
}
