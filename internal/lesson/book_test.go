package lesson

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
)

// desk is a machine without a hub, and one project on it.
type desk struct {
	t    *testing.T
	env  hub.Env
	now  time.Time
	shop project.Project
}

func newDesk(t *testing.T) *desk {
	home, err := files.Resolve(t.TempDir())
	require.NoError(t, err)
	d := &desk{t: t, now: fleettest.Start}
	d.env = hub.Env{Hostname: "desk", Home: home, Now: func() time.Time { return d.now }}
	d.shop = d.clone("shop", "https://code.invalid/me/shop.git")
	return d
}

func (d *desk) clone(folder, remote string) project.Project {
	dir := filepath.Join(d.env.Home, folder)
	config := "[remote \"origin\"]\n\turl = " + remote + "\n"
	require.NoError(d.t, files.Write(filepath.Join(dir, ".git", "config"), []byte(config), 0o644))
	return project.NewGate(d.env, nil).Place(project.Session{Dir: dir})
}

func (d *desk) book() *Book { return Open(d.env, nil) }

func (d *desk) session(id string) *fleettest.Transcript {
	d.now = d.now.Add(time.Hour)
	return fleettest.NewTranscript(d.t, d.env.Home, id, d.shop.Root, d.now.Add(-time.Minute)).Prompt("Check it")
}

// stumble plays a session that fails once and recovers.
func (d *desk) stumble(id string) *fleettest.Transcript {
	return d.session(id).Fail("npm run lint", "Exit code 1\nnpm error Missing script: \"lint\"").
		Run("npm run lint:all", "ok")
}

func (d *desk) endTurn(s *fleettest.Transcript) {
	assert.NoError(d.t, d.book().Learn(d.t.Context(), transcript.Claude, d.shop.Root, []string{s.Path}))
}

func (d *desk) catchUp() {
	skipped, err := d.book().CatchUp(d.t.Context())
	assert.NoError(d.t, err)
	assert.Empty(d.t, skipped)
}

func (d *desk) told() []Entry {
	entries, err := d.book().Brief(d.shop)
	require.NoError(d.t, err)
	return entries
}

func TestASuccessInAnotherSessionEndsALessonWhicheverIsReadFirst(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	failing := d.stumble("s1")
	d.endTurn(d.session("s2").Run("npm run lint", "ok"))
	d.endTurn(failing)
	assert.Empty(t, d.told())
}

func TestATurnReadsOnlyItsOwnPartOfTheTranscript(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	padding := string(bytes.Repeat([]byte("x"), 10_000))
	s := d.session("s1").Reply(padding).Run("ls", "a").Run("ls", "b").Reply(padding)
	d.endTurn(s)
	content, err := os.ReadFile(s.Path)
	require.NoError(t, err)
	s.Fail("npm run docs", "Exit code 1\nnpm error Missing script: \"docs\"").Run("npm run docs:all", "ok")
	grown, err := os.ReadFile(s.Path)
	require.NoError(t, err)
	middle := len(content) / 2
	copy(grown[middle:], "\n\n")
	require.NoError(t, os.WriteFile(s.Path, grown, 0o600))
	d.endTurn(s)
	require.Len(t, d.told(), 1)
	assert.Equal(t, []string{"s1:9"}, d.told()[0].Evidence, "the lines that were put into the old part are not counted")
}

func TestCallsThatAreReadTwiceCountOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	sessions := []*fleettest.Transcript{d.stumble("s1"), d.stumble("s2"), d.stumble("s3")}
	var racers sync.WaitGroup
	for _, s := range sessions {
		racers.Go(func() { d.endTurn(s) })
		racers.Go(d.catchUp)
	}
	racers.Wait()
	// This is what a process leaves that is killed before its bookmarks move.
	require.NoError(t, os.RemoveAll(d.book().path(bookmarkFolder)))
	d.endTurn(sessions[0])
	require.Len(t, d.told(), 1)
	assert.Equal(t, 3, d.told()[0].Sessions)
	assert.Len(t, d.told()[0].Evidence, 3)
}

func TestADamagedOrDeletedStoreIsLearnedAgain(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.stumble("s1")
	d.catchUp()
	require.NoError(t, os.WriteFile(d.book().path(storeFile), []byte("{"), 0o600))
	d.catchUp()
	assert.Len(t, d.told(), 1)
	require.NoError(t, os.Remove(d.book().path(storeFile)))
	require.NoError(t, d.book().Refresh(t.Context()))
	d.catchUp()
	assert.Len(t, d.told(), 1)
}

func TestALessonOutlivesItsTranscriptAndAgesWithoutAnyTurn(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	s := d.stumble("s1")
	d.catchUp()
	require.NoError(t, os.Remove(s.Path))
	d.catchUp()
	assert.Len(t, d.told(), 1)
	bookmarks, err := os.ReadDir(d.book().path(bookmarkFolder))
	require.NoError(t, err)
	assert.Empty(t, bookmarks)
	d.now = d.now.AddDate(1, 0, 0)
	assert.Empty(t, d.told())
}

func TestLessonsStayWithTheirRepositoryAndNotWithItsFolder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.endTurn(d.stumble("s1"))
	d.shop = d.clone("shop", "https://code.invalid/client/shop.git")
	d.catchUp()
	assert.Empty(t, d.told())
	d.shop = d.clone("elsewhere", "git@code.invalid:me/shop")
	assert.Len(t, d.told(), 1)
}

func TestTheCopiedPartOfAResumedSessionTeachesThisMachineNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	s := d.stumble("s1")
	require.NoError(t, transcript.MarkFetched(s.Path, "laptop"))
	marks, err := filepath.Glob(filepath.Join(filepath.Dir(s.Path), "*.hubsync-from"))
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(marks[0], s.At, s.At))
	s.Fail("npm run docs", "Exit code 1\nnpm error Missing script: \"docs\"").Run("npm run docs:all", "ok")
	d.catchUp()
	require.Len(t, d.told(), 1)
	assert.Contains(t, d.told()[0].Text, "docs:all")
}

func TestTheUserHearsOfALessonOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	_, err := d.book().Add(t.Context(), d.shop, Draft{Text: "Use cents."})
	require.NoError(t, err)
	assert.Empty(t, d.book().News(d.told()), "the user wrote it here")
	d.endTurn(d.stumble("s1"))
	assert.Contains(t, d.book().News(d.told()), "lint:all")
	assert.Empty(t, d.book().News(d.told()))
}
