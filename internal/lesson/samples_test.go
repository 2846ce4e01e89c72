package lesson

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

const sampleDir = "../../../shared/samples"

// sampleCall is an ended call, and all that it did if it succeeded, also behind a pipe.
type sampleCall struct {
	toolcall.Call
	time time.Time
	did  []success
}

// person is the sessions of one sample person, taken as one project.
type person struct {
	starts   []time.Time
	calls    []sampleCall
	observed []Observation
}

func readPerson(t *testing.T, dir string) (p person) {
	env := hub.Env{Home: dir, Variables: map[string]string{"CLAUDE_CONFIG_DIR": dir, "CODEX_HOME": dir}}
	listing, err := transcript.List(t.Context(), transcript.Live(env, "laptop"))
	require.NoError(t, err)
	for _, file := range listing.Files {
		var learner Learner
		var cursor transcript.Cursor
		require.NoError(t, file.Read(t.Context(), &cursor, func(e *transcript.Event) {
			if e.Kind != transcript.KindResult || e.Call.Tool == "" {
				return
			}
			call := e.Call.End(e.Outcome, func() string { return e.Ends(transcript.OutputEndBytes) }).
				Within(files.Place{Roots: []string{e.Session.Dir}}.Relative)
			at := Origin{Time: e.Time, Project: "project", Machine: "laptop", Session: e.Session.ID, Call: uint64(e.Call.Key)}
			p.observed = append(p.observed, learner.Feed(call, at)...)
			p.calls = append(p.calls, sampleCall{call, e.Time, successesOf(&learner, call)})
		}))
		if cursor.Session.Subagent == "" {
			p.starts = append(p.starts, cursor.Session.Start)
		}
	}
	slices.SortFunc(p.starts, time.Time.Compare)
	slices.SortStableFunc(p.calls, func(a, b sampleCall) int { return a.time.Compare(b.time) })
	p.observed = Compact(p.observed)
	return p
}

// successesOf is stricter with lessons than the learner is: a success behind a pipe contradicts one too.
func successesOf(l *Learner, call toolcall.Call) (did []success) {
	if !worked(call) {
		return nil
	}
	did = []success{{Op: call.Op, Name: call.File + call.Skill}}
	for _, c := range call.Commands {
		if c.Cover != toolcall.Hidden {
			did = append(did, l.successOf(c, call))
		}
	}
	return did
}

// judge finds the next call that a lesson applies to: one that fails as it says, or does just that and succeeds.
func (p person) judge(l Learned, past []Observation, start time.Time) (applies, contradicts bool) {
	past = slices.DeleteFunc(slices.Clone(past), func(o Observation) bool {
		return o.Event != Failed || !slices.Contains(l.Mistakes, o.Mistake)
	})
	for _, call := range p.calls {
		if call.time.Before(start) {
			continue
		}
		if l.Explains(call.Call) {
			return true, false
		}
		for _, did := range call.did {
			if slices.ContainsFunc(past, func(o Observation) bool { return did.ends(&o, l.Fix) }) {
				return true, true
			}
		}
	}
	return false, false
}

func TestFewLessonsOfRealPeopleAreContradicted(t *testing.T) {
	fleettest.Need(t, "tar")
	if _, err := os.Stat(sampleDir); err != nil {
		t.Skip("the samples are not here")
	}
	dir := t.TempDir()
	for _, name := range []string{"real-sessions.tar.xz", "more-sessions.tar.xz"} {
		require.NoError(t, exec.Command("tar", "xf", filepath.Join(sampleDir, name), "-C", dir).Run())
	}
	people, err := filepath.Glob(filepath.Join(dir, "real-sessions", "?"))
	require.NoError(t, err)
	var told, applied, contradicted int
	for _, folder := range people {
		p, judged := readPerson(t, folder), map[string]bool{}
		for _, start := range p.starts {
			past := slices.DeleteFunc(slices.Clone(p.observed), func(o Observation) bool { return !o.Time.Before(start) })
			for _, l := range Choose(Fold(past, "laptop", start)) {
				if judged[l.ID] {
					continue
				}
				judged[l.ID], told = true, told+1
				applies, contradicts := p.judge(l, past, start)
				if applies {
					applied++
				}
				if contradicts {
					contradicted++
					t.Log(filepath.Base(folder), l.Text())
				}
			}
		}
	}
	t.Logf("%d lessons were in a brief, a later call applied to %d, and the next contradicted %d",
		told, applied, contradicted)
	require.Greater(t, told, 100)
	assert.Less(t, 100*contradicted, 15*told)
}
