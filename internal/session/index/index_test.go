package index

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// machine has a hub without git.
type machine struct {
	*hub.Hub
	t *testing.T
}

func newMachine(t *testing.T) machine {
	root := t.TempDir()
	env := hub.Env{Hostname: "alpha", Home: t.TempDir(), Now: func() time.Time { return fleettest.Start }}
	m := machine{&hub.Hub{Env: env, Root: root, MainRoot: root}, t}
	require.NoError(t, m.UseConfig([]byte("version: 1\nprimary: alpha\nbranch: main\n")))
	return m
}

func (m machine) session(id, dir string) *fleettest.Transcript {
	return fleettest.NewTranscript(m.t, m.Home, id, dir, fleettest.Start)
}

func (m machine) index() *Index {
	x, err := Of(m.Hub)
	require.NoError(m.t, err)
	return x
}

func (m machine) view(look func(*View)) {
	require.NoError(m.t, m.index().Use(m.t.Context(), func(v *View) error {
		look(v)
		return nil
	}))
}

// search returns the score of each session that has the words.
func (m machine) search(words string) map[string]float64 {
	query, err := ParseQuery(words, ByWords)
	require.NoError(m.t, err)
	scores := map[string]float64{}
	m.view(func(v *View) {
		for _, match := range v.Search(query) {
			scores[match.ID] = match.Score
		}
	})
	return scores
}

// replies counts each reply once, by the key that keyOf gives it.
func (m machine) replies(keyOf func(*Ledger, *Reply) string) map[string]int {
	counts := map[string]int{}
	m.view(func(v *View) {
		for ledger, reply := range Replies(v.Ledgers()) {
			counts[keyOf(ledger, reply)]++
		}
	})
	return counts
}

func bySession(l *Ledger, _ *Reply) string { return l.Session }

// keeps reports whether any file in hubsync's cache or data folder holds a text.
func (m machine) keeps(text string) (found bool) {
	for _, dir := range []string{m.CacheDir(), m.DataDir()} {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			found = found || bytes.Contains(content, []byte(text))
			return nil
		})
	}
	return found
}

func TestWhatPeopleSaidOutranksOutputAndAPhraseOutranksScatteredWords(t *testing.T) {
	m := newMachine(t)
	m.session("phrase", "/srv/tides").Prompt("the spring tide is late")
	m.session("scattered", "/srv/tides").Prompt("a tide in spring")
	m.session("printed", "/srv/tides").Run("ls", "spring tide")
	m.session("half", "/srv/tides").Prompt("only spring")

	scores := m.search("spring tide")
	require.Len(t, scores, 3)
	assert.Greater(t, scores["phrase"], scores["printed"])
	assert.Greater(t, scores["phrase"], scores["scattered"])
}

func TestTheIndexFollowsFilesThatGrowAreRewrittenAndVanish(t *testing.T) {
	m := newMachine(t)
	session := m.session("s1", "/srv/tides").Prompt("ebb")
	require.Contains(t, m.search("ebb"), "s1")
	session.Prompt("flood")
	require.Contains(t, m.search("ebb flood"), "s1")

	require.NoError(t, os.Remove(session.Path))
	session.Prompt("slack")
	require.Empty(t, m.search("ebb"))
	require.Contains(t, m.search("slack"), "s1")

	require.NoError(t, os.Remove(session.Path))
	require.Empty(t, m.search("slack"))
}

func TestSeveralUsersOfANewIndexSeeEachReplyOnce(t *testing.T) {
	m := newMachine(t)
	m.session("s1", "/srv/tides").Prompt("ebb").Reply("one").Reply("two")
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() { assert.Equal(t, map[string]int{"s1": 2}, m.replies(bySession)) })
	}
	users.Wait()
}

func TestForgettingLeavesNoByteInAnyIndexOrInTheSavedSpending(t *testing.T) {
	m := newMachine(t)
	m.session("gone", "/srv/tides").Prompt("xyzzyplugh").Reply(strings.Repeat("xyzzyplugh and more ", 5000))
	m.session("kept", "/srv/tides").Prompt("ebb").Reply("flood")
	require.Len(t, m.search("xyzzyplugh"), 1)
	// With an archive there is a second index.
	require.NoError(t, os.MkdirAll(m.ArchivePath(), 0o755))
	require.Len(t, m.search("xyzzyplugh"), 1)
	require.True(t, m.keeps("xyzzyplugh"))

	require.NoError(t, project.Forget(m.Env, "gone"))
	require.NoError(t, m.index().Purge(t.Context()))
	assert.False(t, m.keeps("xyzzyplugh"))
	assert.Contains(t, m.savedFile(), project.ForgottenDigest("kept"))
	assert.Equal(t, map[string]int{"kept": 1}, m.replies(bySession))
}

func TestAnExcludedSessionsTextIsNotKeptButItsCostCounts(t *testing.T) {
	m := newMachine(t)
	private := m.session("private", "/srv/clients/acme").Prompt("xyzzyplugh").Reply("one")
	m.session("open", "/srv/tides").Prompt("ebb")
	require.Len(t, m.search("xyzzyplugh"), 1)

	m.Config.Archive.Exclude = []string{"/srv/clients"}
	assert.Empty(t, m.search("xyzzyplugh"))
	private.Reply("xyzzyplugh again")
	// This row names no folder, so its text is indexed before the next shows that it must not be.
	early := m.session("early", "").Prompt("xyzzyplugh first")
	later := m.session("early", "/srv/clients/acme")
	later.Path, later.At = early.Path, early.At
	later.Prompt("go on")

	assert.Equal(t, map[string]int{"private": 2}, m.replies(bySession))
	assert.False(t, m.keeps("xyzzyplugh"))
	m.view(func(v *View) { assert.Len(t, v.Sessions(), 1) })

	m.Config.Archive.Exclude = nil
	assert.Len(t, m.search("xyzzyplugh"), 2)
}

func TestATurnsRecordNamesTheProjectAndTheItemOfThatWholeTurn(t *testing.T) {
	m := newMachine(t)
	session := m.session("s1", "/srv/tides").Prompt("WRK-1 is done, now start WRK-2").Reply("one")
	session.At = fleettest.Start.Add(time.Minute)
	session.Prompt("Go on").Reply("two").Reply("three")
	byItem := func(l *Ledger, r *Reply) string { return l.Recorded + " " + l.ItemAt(r.Time) }
	require.Equal(t, map[string]int{" WRK-002": 3}, m.replies(byItem))

	require.NoError(t, os.MkdirAll(m.MainPath(hub.SignalsDir), 0o755))
	require.NoError(t, os.WriteFile(m.MainPath(hub.SignalsDir+"/2031-03-04-alpha.jsonl"), []byte(`
{"ts":"2031-03-04T16:15:01Z","event":"turn","session_id":"s1","project":"charts","wrk":"WRK-2"}
{"ts":"2031-03-04T16:15:30Z","event":"of_a_script","session_id":"s1","wrk":"WRK-9"}
{"ts":"2031-03-04T16:16:02Z","event":"turn","session_id":"s1","project":"charts","wrk":"WRK-7"}
`), 0o600))
	require.Equal(t, map[string]int{"charts WRK-002": 1, "charts WRK-007": 2}, m.replies(byItem))
}
