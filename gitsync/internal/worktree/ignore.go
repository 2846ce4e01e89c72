package worktree

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
)

// ignoreRules returns, for each path that git ignores, the line that says so.
func ignoreRules(ctx context.Context, repo git.Repo, names []string) (map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	listing, err := repo.Do(ctx, git.Request{
		Args:  []string{"check-ignore", "--verbose", "--no-index", "-z", "--stdin"},
		Stdin: strings.NewReader(strings.Join(names, "\x00") + "\x00"),
	})
	if err != nil && !git.Exited(err, 1) {
		return nil, err
	}
	rules := map[string]string{}
	for match := range slices.Chunk(git.Fields(listing), 4) {
		if file, line, pattern, name := match[0], match[1], match[2], match[3]; !strings.HasPrefix(pattern, "!") {
			rules[name] = fmt.Sprintf("%s:%s (%s)", file, line, pattern)
		}
	}
	return rules, nil
}

// checkNotIgnored fails if git ignores the files that one of the state roots is meant for.
func checkNotIgnored(ctx context.Context, h *hub.Hub, roots []string) error {
	tree := Tree{Hub: h}
	var typical []string
	for _, root := range roots {
		// git refuses to look beyond a symlink.
		if name := typicalFile(h, root); tree.NonFolderAbove(name) == "" {
			typical = append(typical, name)
		}
	}
	rules, err := ignoreRules(ctx, git.Repo{Dir: h.Root}, typical)
	for _, root := range roots {
		if rule, ignored := rules[typicalFile(h, root)]; ignored {
			return hint.With(fmt.Errorf("%s cannot be published, because git ignores it: %s", root, rule),
				"run `hubsync init` to repair .gitignore, or remove that line")
		}
	}
	return err
}

func typicalFile(h *hub.Hub, root string) string {
	switch now := h.Now(); {
	case path.Ext(root) != "":
		return root
	case root == hub.CorrectionsDir:
		return root + "/session_" + now.Format("20060102") + ".jsonl"
	case root == hub.SignalsDir:
		return root + "/" + now.Format("2006-01-02") + ".jsonl"
	case root == hub.CandidatesDir:
		return root + "/script-candidates.md"
	case root == hub.ReportsDir:
		return root + "/" + now.Format("2006-01-02-1504") + ".md"
	default:
		return root + "/" + path.Base(root) + "_" + now.Format("2006-01-02") + ".json"
	}
}
