package gitsync_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
)

const (
	addState    = "git add " + hub.StateDir + "\n"
	commitState = addState + "git diff --cached --quiet " + hub.StateDir + " || git commit -qm Records " + hub.StateDir
)

// gitAction is something that a user does with plain git.
type gitAction struct {
	script   string
	mayFail  bool   // for reasons of its own, such as records in the way that another program wrote
	discards bool   // the records in the working tree
	then     func() // notes its success
	tidy     string // what the user does after a failure
}

func (m *model) chooseGit(on *clone) gitAction {
	choices := []func(*clone) gitAction{m.switchBranch, m.commit, m.stash, m.restore, m.toggleWorktree}
	if !on.onTopic {
		choices = append(choices, m.merge, m.merge, m.plainPush)
	}
	return pick(m, choices...)(on)
}

func (m *model) switchBranch(on *clone) gitAction {
	action := gitAction{script: "git switch -q main", mayFail: true}
	if !on.onTopic {
		action.script = "git switch -q topic"
	}
	if !on.hasTopic {
		action = gitAction{script: "git switch -qc topic"}
	}
	return action
}

func (m *model) commit(*clone) gitAction {
	if m.random.IntN(2) == 0 {
		return gitAction{script: commitState}
	}
	file := m.nextID() + ".txt"
	return gitAction{
		script: fmt.Sprintf("echo %[1]s > %[1]s; git add %[1]s; git commit -qm %[1]s %[1]s", file),
		then:   func() { m.work = append(m.work, file) },
		tidy:   "git rm -qf --cached --ignore-unmatch " + file + "; rm -f " + file,
	}
}

func (m *model) stash(*clone) gitAction { return gitAction{script: "git stash -q; git stash pop -q"} }

func (m *model) restore(on *clone) gitAction {
	return gitAction{discards: true, script: pick(m,
		"git restore "+hub.StateDir,
		"git clean -fdq "+hub.StateDir,
		fmt.Sprintf("trap 'printf %q > code.txt' EXIT; git reset -q --hard", on.edit()))}
}

func (m *model) toggleWorktree(on *clone) gitAction {
	if on.worktree == "" {
		dir := on.Dir + "-" + m.nextID()
		return gitAction{script: "git worktree add -q " + filepath.ToSlash(dir), then: func() { on.worktree = dir }}
	}
	// No session outlives its folder.
	script := "git worktree remove --force " + filepath.ToSlash(on.worktree)
	on.worktree = ""
	return gitAction{script: script}
}

func (m *model) merge(on *clone) gitAction {
	script := "git pull -q --no-edit --autostash " + pick(m, "--rebase", "--no-rebase")
	if on.hasTopic && m.random.IntN(2) == 0 {
		script = "git merge -q --no-edit --autostash topic; git branch -qD topic"
	}
	// git refuses if an untracked file is in the way.
	return gitAction{script: addState + script}
}

// plainPush looks first, since git redacts nothing.
func (m *model) plainPush(*clone) gitAction {
	return gitAction{
		script: `tip=$(git rev-parse main); git log -p -m origin/main..$tip | grep -q ` + secret + ` ||
			git push -q origin $tip:main`,
		mayFail: true,
	}
}

// mustWork is false for a pull after an update that was killed, whose files only hubsync's next run can take back.
func (c *clone) mustWork(action gitAction) bool {
	isObstructed := strings.Contains(action.script, "git pull") && c.has(".git/hubsync/checkout.json")
	return !action.mayFail && !isObstructed
}

func (m *model) useGit(on *clone, action gitAction) {
	mustWork := on.mustWork(action)
	result := on.Wait(on.Command("sh", "-ec", action.script))
	if mustWork {
		require.Zero(m, result.Code, "`%s`: %s", action.script, result.Stderr)
	}
	m.afterGit(on, action, result.Code)
}

// afterGit notes what an action did, and clears up as its user would if it was refused half-way.
func (m *model) afterGit(on *clone, action gitAction, code int) {
	m.note(on, fmt.Sprintf("%s (exit %d)", strings.ReplaceAll(action.script, "\n", "; "), code))
	if code == 0 && action.then != nil {
		action.then()
	}
	if code != 0 && !action.mayFail {
		sh(on.Machine, `test ! -d .git/rebase-merge || git rebase --abort || git rebase --quit
			test ! -f .git/MERGE_HEAD || git merge --abort || git merge --quit
			test ! -f .git/MERGE_AUTOSTASH || git merge --quit
			`+action.tidy)
	}
	if on.has(".git/refs/stash") {
		// Records that arrived meanwhile are in the way of the stash, so the user commits them first.
		sh(on.Machine, commitState+"\ngit checkout -q HEAD -- code.txt; git stash pop -q")
	}
	if action.discards {
		for _, record := range on.unpublished {
			record.mayBeGone = true
		}
	}
	on.onTopic = on.Read(".git/HEAD") != "ref: refs/heads/main\n"
	on.hasTopic = on.has(".git/refs/heads/topic")
	m.checkEdits(on)
}

func (c *clone) has(path string) bool {
	_, err := os.Stat(c.Path(path))
	return err == nil
}
