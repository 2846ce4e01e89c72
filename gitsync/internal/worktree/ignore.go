package worktree

import (
	"context"
	"fmt"
	"path"

	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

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
	rules, err := git.Repo{Dir: h.Root}.IgnoreRules(ctx, typical)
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
