package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// MergeLines merges the changes from base to ours and from base to theirs, and
// reports whether they fit together. Binary files never do.
func (r Repo) MergeLines(ctx context.Context, base, ours, theirs []byte) (merged []byte, clean bool, err error) {
	dir, err := os.MkdirTemp("", "hubsync-merge")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, content := range [][]byte{ours, base, theirs} {
		path := filepath.Join(dir, []string{"ours", "base", "theirs"}[i])
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return nil, false, err
		}
		args = append(args, path)
	}
	merged, err = r.Do(ctx, Request{Args: args})
	// The exit code counts conflicts up to 127, and 255 is the answer to a binary file.
	failure, failed := errors.AsType[*Error](err)
	if failed && (failure.ExitCode > 0 && failure.ExitCode < 128 || failure.ExitCode == 255) {
		return nil, false, nil
	}
	return merged, err == nil, err
}

// FileAt returns a file as it is in a revision, and whether it is there.
func (r Repo) FileAt(ctx context.Context, revision, path string) (content []byte, found bool, err error) {
	blob, err := r.Run(ctx, "rev-parse", "--quiet", "--verify", revision+":"+path)
	if Exited(err, 1) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	content, err = r.Do(ctx, Request{Args: []string{"cat-file", "blob", blob}})
	return content, err == nil, err
}
