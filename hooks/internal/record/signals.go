package record

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/toolcall"
)

// This file turns a session's turns into the records that the pipeline learns from.

// Memory is what one turn's records need to know of the session's earlier turns.
type Memory struct {
	PromptWRK string   `json:"wrk,omitempty"`       // the last id that the user named
	Committed []string `json:"committed,omitempty"` // the WRKs that have a commit
	Asked     []uint32 `json:"asked,omitempty"`     // requests of the last turn whose call had not ended
	LastCall  uint32   `json:"last_call,omitempty"` // a checksum, to know the same call again

	EditCount int        `json:"edit_count,omitempty"`
	Edits     []lastEdit `json:"edits,omitempty"` // the latest of each file, oldest first
	// Checked lists the checks that have failed since the last edit.
	Checked []records.CorrectionType `json:"checked,omitempty"`
	// Unblamed is a check that failed before any edit. The next edit answers it.
	Unblamed *failure `json:"unblamed,omitempty"`
}

// recorder handles one turn.
type recorder struct {
	hub    *hub.Hub
	note   Note
	memory *Memory

	now   time.Time // of the current event
	asked []uint32

	turn        records.Turn
	corrections []records.Correction
}

// SignalsOf returns a turn's record and its corrections, and brings the memory up to date. The same note always gives
// the same ids. placeOf tells how the paths of a call that started in a folder become names below the project's root.
func SignalsOf(
	h *hub.Hub, note Note, done Turn, memory *Memory, placeOf func(dir string) files.Place,
) (records.Turn, []records.Correction) {
	r := &recorder{hub: h, note: note, memory: memory, asked: note.Asked}
	memory.PromptWRK = cmp.Or(done.EarlierWRK, memory.PromptWRK)
	for _, event := range done.Events {
		r.now = event.Time.In(h.Now().Location())
		if event.Prompt != "" {
			r.prompt(event)
		} else {
			r.call(event, placeOf(event.Call.Dir))
		}
	}
	if len(done.Events) == 0 {
		memory.PromptWRK = cmp.Or(note.PromptWRK, memory.PromptWRK)
	}
	memory.Asked = r.asked

	t := r.turn
	t.Version, t.ID, t.Event = records.Version, r.id("turn"), records.TurnEvent
	t.Time, t.SessionID, t.WRK = records.Time{Time: note.Time}, note.SessionID, r.activeWRK()
	t.Machine, t.Project = h.Machine.Name, note.Project.Name
	t.Cleared, t.PlanMode = note.Cleared, t.PlanMode || note.PlanMode
	return t, r.corrections
}

// id names one of the things that the note gives rise to.
func (r *recorder) id(what string) string {
	return records.ID(r.note.Name, what, fmt.Sprint(len(r.corrections)))
}

func (r *recorder) prompt(event Event) {
	// A request that was still open when the user typed again has been refused.
	r.memory.Asked = nil
	// An objection is about the work before it, whatever it goes on to name.
	r.correctFromPrompt(event.Prompt)
	if ids := workqueue.FindIDs(event.Prompt); len(ids) > 0 {
		r.memory.PromptWRK = ids[len(ids)-1]
	}
	r.turn.Skills = added(&r.turn, r.turn.Skills, event.Skill)
	r.tag(event.Prompt)
}

func (r *recorder) activeWRK() string { return cmp.Or(r.note.ActiveWRK, r.memory.PromptWRK) }

func (r *recorder) call(event Event, at files.Place) {
	step, scripts := event.Call.Reduce(at)
	if step.Tool == "" {
		return
	}
	outside := files.IsAbsolute(step.File)
	// A skill is named for its folder, which outside the project may be any of the user's.
	if outside && !strings.Contains(step.File, "/skills/") {
		step.Skill = ""
	}
	step.File, step.Run = r.published(step.File), r.published(step.Run)
	r.countApproval(event.Call, step)
	r.tag(step.File + "\n" + event.Call.Command)
	if !outside {
		r.tag(event.Written)
	}
	r.count(event, step, scripts)
	r.correctFromCall(event, step)
}

// isLastCallAgain reports whether a call is identical to the one before, and remembers it for the next.
// A command that printed something new, such as one that watches a build, is no repeat.
func (r *recorder) isLastCallAgain(event Event) bool {
	last := r.memory.LastCall
	if event.Call.Outcome != toolcall.Succeeded || event.Call.Op == toolcall.Edit {
		r.memory.LastCall = 0
		return false
	}
	r.memory.LastCall = crc32.ChecksumIEEE(fmt.Appendln(nil, event.Subagent, event.Call.Tool, event.Input, event.Output))
	return r.memory.LastCall == last
}

// published returns a file's name as a record may have it: the same from every worktree, and with no outside folder.
func (r *recorder) published(file string) string {
	if r.hub.Home != "" && file == files.CleanPath(r.hub.Home) {
		return "~"
	}
	if worktree, found := strings.CutPrefix(file, ".claude/worktrees/"); found {
		_, file, _ = strings.Cut(worktree, "/")
	}
	return files.Publishable(file)
}

// latest returns the last limit elements of list.
func latest[T any](list []T, limit int) []T { return list[max(0, len(list)-limit):] }
