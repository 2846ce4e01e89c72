package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// This file finds the call that started each subagent. Few clients record that, so it goes by the task and the time.

const (
	// taskBytes of a subagent's first prompt are looked for in the calls.
	taskBytes = 2 << 10
	// startsWithin is how soon after its call a subagent begins, if only the time can tell.
	startsWithin = time.Minute
)

// task is what a subagent was asked, as its own transcript or the call has it.
type task struct {
	words string
	name  string // of a subagent, which its call may have given it
	time  time.Time
	at    string // of a call
}

// describeSubagents names each of a session's subagents after its task, and says where it was started.
func (s *Service) describeSubagents(ctx context.Context, session *index.Session, subagents []Subagent) {
	if len(subagents) == 0 {
		return
	}
	calls, tasks := delegatingCalls(ctx, session), make([]task, len(subagents))
	order := make([]int, len(subagents))
	for i, subagent := range subagents {
		tasks[i], order[i] = taskOf(ctx, subagent.file), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return tasks[a].time.Compare(tasks[b].time) })
	sameWords := func(call, t task) bool {
		isIn := func(words string) bool { return words != "" && strings.Contains(call.words, words) }
		return isIn(t.words[:min(len(t.words), taskBytes)]) || isIn(t.name)
	}
	sameTime := func(call, t task) bool { return t.time.Sub(call.time).Abs() < startsWithin }
	both := func(call, t task) bool { return sameTime(call, t) && sameWords(call, t) }
	for _, fits := range []func(call, t task) bool{both, sameWords, sameTime} {
		for _, i := range order {
			at := slices.IndexFunc(calls, func(call task) bool { return fits(call, tasks[i]) })
			if at >= 0 && subagents[i].CalledAt == "" {
				subagents[i].CalledAt, tasks[i].words = calls[at].at, cmp.Or(tasks[i].words, calls[at].words)
				calls = slices.Delete(calls, at, at+1)
			}
		}
	}
	for i, t := range tasks {
		subagents[i].Title = cmp.Or(subagents[i].Title, (&pageReader{Service: s}).summary(t.words))
	}
}

// A file that cannot be read costs only links and names here. Opening it reports the cause.

func delegatingCalls(ctx context.Context, session *index.Session) (calls []task) {
	for _, file := range session.Conversation(session.Files[0]) {
		_ = file.Page(ctx, transcript.Position{}, func(e *transcript.Event) bool {
			if e.Kind == transcript.KindCall && e.Call.Op == toolcall.Subagent {
				at := place(session.RefAt(file, e.At.Offset), e.At.Line)
				calls = append(calls, task{words: e.Text(), time: e.Time, at: at})
			}
			return true
		})
	}
	return calls
}

func taskOf(ctx context.Context, file index.File) (t task) {
	t.name = file.Title
	_ = file.Page(ctx, transcript.Position{}, func(e *transcript.Event) bool {
		if e.Origin != "" {
			return true // It is a copy of the parent's history.
		}
		t.time = cmp.Or(t.time, e.Time)
		if e.Kind != transcript.KindPrompt {
			return e.Kind == transcript.KindHook
		}
		// A client's own notes come before the task, in tags.
		words := strings.TrimSpace(e.Text())
		if t.words == "" || strings.HasPrefix(t.words, "<") {
			t.words = text.Plain(words)
		}
		return true
	})
	return t
}
