package git

import (
	"bytes"
	"context"
	"strings"
)

// SubmodulePaths returns the folders that the content of a .gitmodules file names.
func (r Repo) SubmodulePaths(ctx context.Context, gitmodules []byte) ([]string, error) {
	output, err := r.Do(ctx, Request{
		Args:  []string{"config", "--file", "-", "--no-includes", "-z", "--get-regexp", `^submodule\..*\.path$`},
		Stdin: bytes.NewReader(gitmodules),
	})
	if err != nil && !Exited(err, 1) {
		return nil, err
	}
	var paths []string
	for _, setting := range Fields(output) {
		if _, path, found := strings.Cut(setting, "\n"); found {
			paths = append(paths, path)
		}
	}
	return paths, nil
}
