package git

import (
	"context"
	"strings"
)

// State is where a working tree stands.
type State struct {
	Branch string // the short name; "" if HEAD is detached
	Paused string // the command that waits to be continued or aborted, such as "rebase"; "" if none does
}

// pausedSigns are the beginnings of the lines by which git status tells of a paused command.
var pausedSigns = []struct{ line, command string }{
	{"You are in the middle of an am session", "am"},
	{"You are currently rebasing", "rebase"},
	{"You are currently editing a commit", "rebase"},
	{"You are currently splitting a commit", "rebase"},
	{"rebase in progress", "rebase"},
	{"interactive rebase in progress", "rebase"},
	{"You have unmerged paths", "merge"},
	{"All conflicts fixed but you are still merging", "merge"},
	{"You are currently cherry-picking", "cherry-pick"},
	{"Cherry-pick currently in progress", "cherry-pick"},
	{"You are currently reverting", "revert"},
	{"Revert currently in progress", "revert"},
	{"You are currently bisecting", "bisect"},
}

// State asks git, since where it keeps these things depends on its version and on the repository's format.
// Only the long form of git status tells of them all.
func (r Repo) State(ctx context.Context) (State, error) {
	// With a path that does not exist, git compares no files.
	const nothing = "hubsync-asks-for-no-file"
	report, err := r.Do(ctx, Request{
		Args: []string{
			"-c", "color.status=false", "-c", "status.displayCommentPrefix=false", "-c", "core.fsmonitor=",
			"-c", "status.submoduleSummary=false", "-c", "core.preloadIndex=false",
			"status", "--long", "--untracked-files=no", "--ignore-submodules", "--no-ahead-behind", "--", nothing,
		},
		Env: []string{"LC_ALL=C"},
	})
	var state State
	for line := range strings.Lines(string(report)) {
		if branch, found := strings.CutPrefix(line, "On branch "); found {
			state.Branch = strings.TrimRight(branch, "\r\n")
		}
		for _, sign := range pausedSigns {
			if state.Paused == "" && strings.HasPrefix(line, sign.line) {
				state.Paused = sign.command
			}
		}
	}
	return state, err
}
