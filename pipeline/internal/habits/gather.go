package habits

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/rule"
)

type commit struct {
	repository, hash string
	subject          string // "" until the commit is pushed, for it is then still the author's own
	time             time.Time
	file             string // the history file that lists it, if git does not
}

func (c commit) evidence() rule.Evidence {
	return rule.Cite(c.file, "%s %s %s: %s", c.time.UTC().Format(time.DateOnly), c.repository, c.hash,
		text.Cut(c.subject, 80))
}

// Repositories returns the folders of the hub's submodules and of the listed repositories.
func Repositories(ctx context.Context, in *rule.Input) []string {
	var folders []string
	if raw, err := rule.ReadFile(in.Files, ".gitmodules"); err == nil {
		folders, err = in.Git.SubmodulePaths(ctx, text.Clean(raw))
		if err != nil {
			in.Warn(hint.Notice{
				Message: ".gitmodules cannot be read: " + err.Error(),
				Next:    "check it with `git submodule status`",
			})
		}
	}
	folders = append(folders, in.Config.Repositories...)
	folders = pie.Map(folders, func(folder string) string { return path.Clean(filepath.ToSlash(folder)) })
	slices.Sort(folders)
	return slices.Compact(folders)
}

// gatherCommits returns people's commits in the window, newest first. The
// history files overlap each other and git, so a commit is known by its hash.
func gatherCommits(ctx context.Context, in *rule.Input, window rule.Window) []commit {
	all := rule.Distinct(append(loggedCommits(ctx, in, window), historyCommits(in, window)...), func(c commit) commit {
		if c.hash == "" {
			return commit{repository: c.repository, subject: c.subject, time: c.time.UTC()}
		}
		return commit{hash: c.hash}
	})
	all = pie.Filter(all, func(c commit) bool { return window.Holds(c.time) && !isAutomatic(c.subject) })
	slices.SortStableFunc(all, func(a, b commit) int { return b.time.Compare(a.time) })
	return all
}

// isAutomatic matches merges and hubsync's own commits, which would measure hubsync rather than the work.
func isAutomatic(subject string) bool {
	return git.IsOwnSubject(subject) || strings.HasPrefix(subject, "Merge ")
}

func loggedCommits(ctx context.Context, in *rule.Input, window rule.Window) (commits []commit) {
	leaveOut := func(name string, cause any, next string) {
		in.Warn(hint.Notice{Message: fmt.Sprintf("the commits of %s are left out: %v", name, cause), Next: next})
	}
	read := func(name string, repository git.Repo, tip string, pushed ...string) {
		found, err := log(ctx, name, repository, window, tip, pushed)
		if err != nil {
			leaveOut(name, err, "run `git log` in "+repository.Dir)
		}
		commits = append(commits, found...)
	}
	remote := "--remotes=" + in.Hub.Config.Remote
	if in.Pushed {
		read(project.HubName, in.Git, in.Commit, remote, in.Commit)
	} else if in.Commit != "" {
		read(project.HubName, in.Git, in.Commit, remote)
	}
	for _, folder := range Repositories(ctx, in) {
		// Without a .git of its own, git would climb out of an empty submodule folder into the hub.
		if dir := locate(in.Hub, folder); files.Exists(filepath.Join(dir, ".git")) {
			read(folder, git.Repo{Dir: dir}, "HEAD", "--remotes")
		} else {
			leaveOut(folder, "it is not a git checkout on this machine",
				"run `git submodule update --init`, or correct pipeline.repositories")
		}
	}
	return commits
}

// log returns people's commits. Those that the pushed revisions do not reach come without their subjects.
func log(
	ctx context.Context, name string, repository git.Repo, window rule.Window, tip string, pushed []string,
) ([]commit, error) {
	// Not --all, which would count stashes and notes.
	revisions := []string{tip, "--branches", "--remotes", "--tags"}
	request := git.LogRequest{Revisions: revisions, Since: window.Start, Until: window.End}
	all, err := repository.Log(ctx, request)
	// A rebase or a cherry-pick copies a commit, and the copy must not count as the same trouble coming back.
	seen := map[string]bool{}
	slices.Reverse(all) // The original first.
	all = slices.DeleteFunc(all, func(entry git.LogEntry) bool {
		identity := fmt.Sprint(entry.Written, entry.Subject)
		copied := seen[identity] && !entry.Written.Equal(entry.Time)
		seen[identity] = true
		return copied || entry.Own || isAutomatic(entry.Subject)
	})
	if len(all) == 0 {
		return nil, err
	}
	request.Revisions = slices.Concat(revisions, []string{"--not"}, pushed)
	unpushed, err := repository.Log(ctx, request)
	if err != nil {
		return nil, err
	}
	private := pie.GroupBy(unpushed, func(entry git.LogEntry) string { return entry.Hash })
	return pie.Map(all, func(entry git.LogEntry) commit {
		if private[entry.Hash] != nil {
			entry.Subject = ""
		}
		return commit{repository: name, hash: shortHash(entry.Hash), subject: entry.Subject, time: entry.Time}
	}), nil
}

func locate(h *hub.Hub, folder string) string {
	if rest, inHome := strings.CutPrefix(folder, "~/"); inHome {
		return filepath.Join(h.Home, rest)
	}
	if filepath.IsAbs(folder) {
		return folder
	}
	return h.Path(folder)
}

func historyCommits(in *rule.Input, window rule.Window) (commits []commit) {
	for _, history := range rule.Summaries(in, hub.ReflectHistoryDir) {
		if !history.In(rule.Window{Start: window.Start.Add(-rule.Day), End: window.End}) {
			continue
		}
		undated := 0
		for _, entry := range history.Get("commits").Array() {
			date, err := records.ParseTime(entry.Get("date").String())
			if err != nil {
				undated++
				continue
			}
			commits = append(commits, commit{
				repository: cmp.Or(entry.Get("repo").String(), project.HubName), time: date, file: history.Path,
				hash: shortHash(entry.Get("hash").String()), subject: entry.Get("message").String(),
			})
		}
		if undated > 0 {
			in.Unreadable(history.Path, fmt.Errorf("%s without a readable date", text.Count(undated, "commit")))
		}
	}
	return commits
}

// shortHash cuts a hash to the least that git abbreviates to, as history files do.
func shortHash(hash string) string { return strings.ToLower(hash[:min(len(hash), 7)]) }
