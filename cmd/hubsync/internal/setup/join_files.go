package setup

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"

	"hubsync/internal/base/git"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

const hubReadme = `# A hubsync hub

hubsync keeps here what coding sessions have learned: small records, reports and work items.
To add a machine, run ` + "`hubsync join`" + ` there with this repository's address.
`

// Vercel deploys every branch that is pushed and ignores [skip ci], unless the branch itself says otherwise.
const (
	vercelFile   = "vercel.json"
	vercelOptOut = `{"git": {"deploymentEnabled": false}}` + "\n"
)

// withOwnFiles adds what a new hub needs beside its config, and what a hub needs beside code.
func (j *joiner) withOwnFiles(
	ctx context.Context, h *hub.Hub, tip state.Snapshot, set state.Changes,
) (state.Changes, error) {
	for _, file := range j.vercelFiles(ctx) {
		if _, err := fs.Stat(tip, file); err != nil {
			set.Files = append(set.Files, state.Change{Path: file, Content: []byte(vercelOptOut)})
			set.Subject = cmp.Or(set.Subject, "chore: keep Vercel from deploying the hub")
		}
	}
	if _, err := fs.Stat(tip, hub.ConfigFile); err == nil {
		return set, nil
	}
	set.Subject = "chore: begin the hub on " + h.Machine.Name
	if tip.Commit == "" {
		set.Files = append(set.Files, state.Change{Path: "README.md", Content: []byte(hubReadme)})
	}
	rules, _ := fs.ReadFile(tip, IgnoreFile) // there may be none
	rules, err := withIgnoreBlock(ctx, h, rules)
	set.Files = append(set.Files, state.Change{Path: IgnoreFile, Content: rules})
	return set, err
}

// vercelFiles returns where a hub beside code has to opt out. Vercel looks in each app's own folder.
func (j *joiner) vercelFiles(ctx context.Context) []string {
	if !j.from.besideCode {
		return nil
	}
	files := []string{vercelFile}
	if j.from.listsCode {
		// Only what the remote has already is named. Without it, the root's file has to do.
		listed, _ := git.Repo{Dir: j.here.root}.Do(ctx, git.Request{
			Args: []string{"ls-tree", "-r", "-z", "--name-only", "refs/remotes/" + j.here.remoteName + "/HEAD"},
		})
		files = append(files, slices.DeleteFunc(git.Fields(listed), func(file string) bool {
			return path.Base(file) != vercelFile || file == vercelFile
		})...)
	}
	return files
}
