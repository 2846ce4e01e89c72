package git

import (
	"context"
	"slices"
	"strings"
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
	for match := range slices.Chunk(strings.Split(string(output), "\x00"), 4) {
		if len(match) == 4 && !strings.HasPrefix(match[2], "!") {
			rules[match[3]] = match[0] + ":" + match[1] + " (" + match[2] + ")"
		}
	}
	return rules, nil
}
