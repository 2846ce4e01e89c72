package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
)

// IgnoreRules returns, for each of the paths that git ignores, the rule that
// does it as "FILE:LINE (PATTERN)". The paths need not exist, and may be tracked.
func (r Repo) IgnoreRules(ctx context.Context, paths []string) (map[string]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	output, err := r.Do(ctx, Request{
		Args:  []string{"check-ignore", "--no-index", "--verbose", "-z", "--stdin"},
		Stdin: strings.NewReader(strings.Join(paths, "\x00")),
	})
	if err != nil && !Exited(err, 1) {
		return nil, err
	}
	rules := map[string]string{}
	for match := range slices.Chunk(Fields(output), 4) {
		if len(match) == 4 && !strings.HasPrefix(match[2], "!") {
			rules[match[3]] = match[0] + ":" + match[1] + " (" + match[2] + ")"
		}
	}
	return rules, nil
}

// Exclude has this clone ignore a file, unless a rule already does. It changes nothing that is tracked.
func (r Repo) Exclude(ctx context.Context, path string) error {
	rules, err := r.IgnoreRules(ctx, []string{path})
	if err != nil || len(rules) > 0 {
		return err
	}
	list, err := r.Run(ctx, "rev-parse", "--git-path", "info/exclude")
	if err != nil {
		return err
	}
	if !filepath.IsAbs(list) {
		list = filepath.Join(r.Dir, list)
	}
	content, err := os.ReadFile(list)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return files.Write(list, append(content, "\n/"+path+"\n"...), 0o644)
}
