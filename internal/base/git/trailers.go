package git

import (
	"context"
	"strings"
)

// Trailers returns the trailers of each commit that has one with the prefix, newest commit first.
func (r Repo) Trailers(ctx context.Context, revision, prefix string) ([]map[string]string, error) {
	output, err := r.Do(ctx, Request{Args: []string{
		"log", "-z", "--no-show-signature", "--no-notes", "--format=%(trailers:only,unfold)", "--grep=^" + prefix,
		revision, "--",
	}})
	var commits []map[string]string
	for _, block := range Fields(output) {
		trailers := map[string]string{}
		for line := range strings.Lines(block) {
			key, value, _ := strings.Cut(line, ":")
			trailers[key] = strings.TrimSpace(value)
		}
		commits = append(commits, trailers)
	}
	return commits, err
}
