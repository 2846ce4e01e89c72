package lesson

import (
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/session/toolcall"
)

const (
	// maxLater is how many calls after a failure are searched for the one that worked.
	maxLater = 15
	// maxPrograms is how many of the programs that have worked a Learner remembers.
	maxPrograms = 64
)

// Learner follows the calls of one thread, which is a session or one of its subagents. The zero value is the start.
// Store it with encoding/json to go on later. It is as private as the transcript.
type Learner struct {
	Open []failure `json:"open,omitempty"`
	// Prepared is set once the thread has installed, built or started something, which later calls may profit from.
	Prepared bool     `json:"prepared,omitempty"`
	Programs []string `json:"programs,omitempty"` // those that have worked

	// yielded spares the caller the same success again and again.
	yielded map[Success]time.Time
}

// Feed takes the thread's next call, after its End and Within, and returns what it showed.
// It needs every call, also reads and edits that succeeded, but not a shell call's line.
func (l *Learner) Feed(call toolcall.Call, at Origin) (seen []Observation) {
	open := l.Open[:0]
	for _, f := range l.Open {
		fix, settled := f.follow(call)
		if fix.isValid() {
			seen = append(seen, f.cured(fix)...)
			clear(l.yielded)
		}
		if f.Age++; !settled && f.Age < f.patience() {
			open = append(open, f)
		}
	}
	l.Open = open
	seen = append(seen, l.successes(call, at)...)
	if worked(call) {
		return seen
	}
	f, found := l.failureOf(call, at)
	if !found {
		return seen
	}
	clear(l.yielded)
	if !f.Unproven {
		seen = append(seen, f.Seen)
	}
	if !call.Guarded && !teachings[f.Seen.Mistake.Kind].incurable {
		// A retry that fails alike takes the place of the first try, so that one cure is counted once.
		l.Open = append(slices.DeleteFunc(l.Open, func(old failure) bool {
			if old.Seen.Mistake != f.Seen.Mistake {
				return false
			}
			f.Steps = old.Steps
			return true
		}), f)
	}
	return seen
}

// patience is for how many calls a failure stays open. Where a variable comes from takes long to find out.
func (f *failure) patience() int {
	if f.Seen.Mistake.Kind == toolcall.NoSetting {
		return 4 * maxLater
	}
	return maxLater
}

func worked(call toolcall.Call) bool {
	return call.Outcome == toolcall.Succeeded && call.Mistake == toolcall.Mistake{}
}

// failureOf returns what a call that did not work may teach.
func (l *Learner) failureOf(call toolcall.Call, at Origin) (f failure, found bool) {
	m, culprit := call.Mistake, call.Culprit()
	if m.Kind == toolcall.NoProgram && m.IsRepeatedBy(culprit) {
		culprit.Head = m.Name // also behind timeout or env
	}
	f = failure{Was: culprit, Hint: call.Hint, Unproven: m.Kind == toolcall.BadWord}
	switch {
	case call.Outcome == toolcall.Rejected:
		// In `git add . && git push`, it is the push that the user objects to.
		for _, c := range call.Commands {
			if c.Purpose() > toolcall.Look && !toolcall.IsSystemTool(c.Program) || c.IsHarmful() {
				m, culprit = toolcall.Mistake{Kind: toolcall.Refused, Program: c.Typed()}, c
			}
		}
	case call.Outcome == toolcall.Failed && (m.Kind == "" || call.Doubtful) && culprit.Purpose() >= toolcall.Build:
		m, f.Unproven = toolcall.Mistake{Kind: toolcall.Unprepared, Program: culprit.Typed()}, true
	case m.Kind == toolcall.NoProgram && culprit.Head == m.Name && slices.Contains(l.Programs, m.Name):
		return f, false
	case m.Kind == toolcall.NoFolder:
		after := call.Commands[call.At:]
		if next := slices.IndexFunc(after, func(c toolcall.Command) bool { return !c.ChangesFolder() }); next >= 0 {
			f.Next = after[next].Shape()
		}
	}
	f.Seen = Observation{Origin: at, Event: Failed, Mistake: m}
	if toolcall.IsPhrase(culprit.Typed()) && culprit.Head != m.Name {
		f.Seen.Command = culprit.Typed()
	}
	if dir := folderOf(culprit); toolcall.IsPath(dir) && !files.IsAbsolute(dir) {
		f.Seen.Dir = dir
	}
	if m.Kind == toolcall.NoFlag {
		f.Seen.Via = call.Hint
		// The flag may be wrong only for a subcommand that cannot be named.
		f.Unproven = culprit.Sub == "" && culprit.Word != "" && m.Program == culprit.Program
	}
	isPlaced := f.Seen.Dir != "" || m.Kind != toolcall.WrongFolder
	return f, f.Seen.IsValid() && isPlaced && (!isElsewhere(culprit, call) || holdsAnywhere(f.Seen, culprit))
}

// isElsewhere reports whether a command ran outside the project. A call that starts in a worktree is the project's,
// although Within cannot tell so once that worktree has been removed.
func isElsewhere(c toolcall.Command, call toolcall.Call) bool {
	return isOutside(c.Dir) && (!strings.Contains(call.Dir, "worktrees") || !files.Holds(call.Dir, c.Dir))
}

// holdsAnywhere reports whether a command that failed outside the project teaches something all the same.
// Whatever else it shows is another project's, which may be private.
func holdsAnywhere(o Observation, c toolcall.Command) bool {
	return o.IsPrivate() || reachOf(o, Fix{}) != ofProject && (o.Command == "" || toolcall.IsSharedTool(c.Program))
}

// folderOf returns the folder that a command works in, or "" if a package manager is told to pick a package.
func folderOf(c toolcall.Command) string {
	if c.HasFlag("--filter") || c.HasFlag("--workspace") {
		return ""
	}
	return c.Dir
}
