package cure_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/cure"
	"hubsync/pipeline/internal/source"
)

var start = time.Date(2031, time.March, 1, 10, 0, 0, 0, time.UTC)

// run is a shell line, and the error that it ends in, if any.
type run struct{ line, problem string }

func sessionOn(day int, runs ...run) *source.Session {
	at := start.AddDate(0, 0, day)
	s := &source.Session{ID: fmt.Sprint("s", day), Project: "shop", Machine: "beta", Transcribed: true, End: at}
	for _, r := range runs {
		outcome := toolcall.Succeeded
		if r.problem != "" {
			outcome = toolcall.Failed
		}
		call := toolcall.Call{Tool: "Bash", Op: toolcall.Shell, Command: r.line}
		call = call.End(outcome, func() string { return r.problem })
		step, _ := call.Reduce(files.Place{})
		s.Steps = append(s.Steps, source.Step{Step: step, Call: &call, Op: call.Op, Times: 1, Time: at})
	}
	return s
}

func TestALessonIsLearnedAndEndedFromSessionsAlone(t *testing.T) {
	month := source.Window{End: start.AddDate(0, 0, 20)}
	var sessions []*source.Session
	for day := range cure.MinSessions {
		require.Empty(t, cure.NewFinder(sessions, month).Mistakes(nil))
		sessions = append(sessions,
			sessionOn(day, run{"python a.py", "bash: python: command not found"}, run{line: "python3 a.py"}))
	}
	found := cure.NewFinder(sessions, month).Mistakes(nil)
	require.Len(t, found, 1)
	assert.Equal(t, "Use `python3` instead.", found[0].Advice())
	assert.Len(t, found[0].Failures, cure.MinSessions)
	_, applies := cure.NewFinder(sessions, month).Renew(found[0].Lesson)
	assert.True(t, applies)

	sessions = append(sessions, sessionOn(5, run{line: "python a.py"}), sessionOn(6, run{line: "python b.py"}))
	_, applies = cure.NewFinder(sessions, month).Renew(found[0].Lesson)
	assert.False(t, applies, "python has been installed since")
}
