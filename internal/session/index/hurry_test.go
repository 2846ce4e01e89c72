package index

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnIndexThatIsStoppedAtEveryStepStillGetsToTheEnd(t *testing.T) {
	for name, c := range map[string]struct {
		exclude []string
		mark    string
		calls   []int
	}{
		"a plain file is taken up":       {calls: []int{40}},
		"an excluded one has no cursor":  {exclude: []string{"/srv"}},
		"one with a mark cannot be left": {mark: "\ufeff", calls: []int{40}},
	} {
		m := newMachine(t)
		m.Config.Archive.Exclude = c.exclude
		session := m.session("s1", "/srv/tides").Prompt("neap")
		start, err := os.ReadFile(session.Path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(session.Path, append([]byte(c.mark), start...), 0o600))
		for range 40 {
			session.Run("cat", strings.Repeat(" ", 1<<20))
		}
		require.NoError(t, os.MkdirAll(m.index().cache, 0o700))
		var calls []int
		unread, turns := int64(1), 0
		for ; unread > 0; turns++ {
			require.Less(t, turns, 20, name)
			asked := 0
			useErr, dbErr := m.index().attempt(t.Context(), func() bool { asked++; return asked > 1 }, func(v *View) error {
				unread, calls = v.Unread, nil
				for _, found := range v.Sessions() {
					calls = append(calls, found.Calls)
				}
				return nil
			})
			require.NoError(t, useErr)
			require.NoError(t, dbErr)
		}
		require.Equal(t, c.calls, calls, name)
		require.True(t, turns > 1 || c.exclude != nil, name)
	}
}

func TestInAHurryTheFilesWithTheWordsComeFirstAndCallsStayWithTheOldest(t *testing.T) {
	m := newMachine(t)
	original := m.session("a-original", "/srv/tides").Run("ls", "plain")
	rows, err := os.ReadFile(original.Path)
	require.NoError(t, err)
	fork := m.session("b-fork", "/srv/tides")
	require.NoError(t, os.WriteFile(fork.Path, []byte(strings.ReplaceAll(string(rows), "a-original", "b-fork")), 0o600))
	fork.Prompt(strings.Repeat(" ", 200<<10) + "HERRING")
	m.session("c-newest", "/srv/tides").Run("cat", strings.Repeat(" ", finishBytes))

	x := m.index()
	query, err := ParseQuery("Herring", ByWords)
	require.NoError(t, err)
	x.Hurry = Hurry{Until: time.Now().Add(time.Hour), Query: query}
	var all listing
	require.NoError(t, all.read(t.Context(), x))
	var order []string
	jobs := []*job{{File: all.files[original.Path]}, {File: all.files[fork.Path]}, {File: all.files[original.Path]}}
	for j := range x.Hurry.order(t.Context(), jobs, 2*finishBytes) {
		order = append(order, j.Path)
	}
	require.Equal(t, []string{fork.Path, original.Path, original.Path}, order)

	require.NoError(t, x.Use(t.Context(), func(v *View) error {
		require.Equal(t, []int{1, 0}, []int{v.Find("a")[0].Calls, v.Find("b")[0].Calls})
		return nil
	}))
}
