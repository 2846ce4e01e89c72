package state

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"hubsync/internal/base/files"
)

// This file describes edits to a hub apart from where they land: in a commit on the remote, or in the working tree.

// Change is the new state of one file.
type Change struct {
	Path    string // relative to the hub, with forward slashes
	Content []byte
	Remove  bool
	// Exact has the file published as it is, with the Executable bit, or not at all. Any other file is redacted.
	Exact      bool
	Executable bool
}

// Changes is edits that belong together. They are applied in order.
type Changes struct {
	Subject string // of the commit that publishes it
	Files   []Change
	// Depends lists folders and files whose change on the remote outdates the
	// set even though it does not edit them, as a new work item does an id.
	Depends []string
}

// Snapshot is a read-only view of the hub's tracked files.
type Snapshot struct {
	fs.FS
	Commit string // "" for the working tree, or a remote without commits
}

// Plan works out a set from a snapshot. It may be called again with a newer one.
type Plan func(Snapshot) (Changes, error)

// Publisher puts changes on the remote.
type Publisher interface {
	// Publish fetches, plans on the remote's newest commit and pushes the set
	// as one commit or not at all. If the remote moved meanwhile, records
	// merge and any other overlap plans again. An empty set makes no commit.
	// The checkout is not touched.
	Publish(ctx context.Context, plan Plan) error
}

// Apply makes the edits in the working tree at root.
func (s Changes) Apply(root string) error {
	for _, file := range s.Files {
		path := filepath.Join(root, filepath.FromSlash(file.Path))
		if !file.Remove {
			if err := files.Write(path, file.Content, 0o644); err != nil {
				return err
			}
		} else if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
