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
	"hubsync/internal/session/toolcall"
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

func TestADropOutlastsALessonTurningOutToBeAboutTheMachine(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.session("s1").Fail("wombat -v", "Exit code 127\nbash: wombat: command not found")
	d.catchUp()
	require.Len(t, d.told(), 1)
	fact := d.told()[0]
	require.Empty(t, fact.Project)
	require.NoError(t, d.book().Drop(t.Context(), ID(d.shop, fact.ID), d.shop))
	assert.Empty(t, d.told())
	require.NoError(t, d.book().Veto(t.Context(), fact, false))
	assert.Len(t, d.told(), 1)
}

func TestASessionThatAnEarlierReleaseCountedIsNotCountedAgain(t *testing.T) {
	now := time.Date(2031, 3, 4, 10, 0, 0, 0, time.UTC)
	missing := toolcall.Mistake{Kind: toolcall.NoProgram, Name: "pytest"}
	released := releasedLesson{Mistakes: []toolcall.Mistake{missing}, Machines: []string{"desk"}, Sessions: 3}
	released.LastSeen = now.Add(-time.Hour)
	observations := released.observations("shop")
	for session, at := range map[string]time.Time{"old": released.LastSeen, "new": now} {
		origin := Origin{Time: at, Project: "shop", Machine: "desk", Session: session, Line: 1}
		observations = append(observations, Observation{Origin: origin, Event: Failed, Mistake: missing})
	}
	assert.Equal(t, 4, Fold(observations, "desk", now)[0].Sessions)
}

func TestTheLessonsOfAnEarlierReleaseAreToldUntilTheyEnd(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	write := func(name, content string) {
		require.NoError(t, files.Write(filepath.Join(d.shop.Root, name), []byte(content), 0o644))
	}
	write(hub.ConfigFile, "version: 1\nprimary: desk\n")
	write(releasedFile, "\ufeff"+`{"version": 1, "lessons": [{"rule": "repeated-mistake", "subject": "npm lint",
		"projects": ["hub"], "mistakes": [{"kind": "no-task", "program": "npm", "name": "lint"}],
		"remedy": {"way": "instead", "name": "npm run lint:all"}, "machines": ["laptop"], "sessions": 3,
		"last_seen": "2031-03-01T10:00:00Z", "expires": "2031-04-01T00:00:00Z"}]}`)
	h, err := hub.Open(d.shop.Root, d.env)
	require.NoError(t, err)
	told := func() []Entry {
		_, err := Open(d.env, h).CatchUp(t.Context())
		require.NoError(t, err)
		entries, err := Open(d.env, h).Brief(project.NewGate(d.env, h).Place(project.Session{Dir: h.Root}))
		require.NoError(t, err)
		return entries
	}
	require.Len(t, told(), 1)
	assert.Equal(t, 3, told()[0].Sessions)

	item := hub.QueueDir + "/archive/WRK-001.md"
	write(item, "---\nid: WRK-001\nstatus: rejected\nsubject: "+told()[0].learned.Subject()+"\n---\n")
	assert.Empty(t, told())
	require.NoError(t, os.Remove(h.Path(item)))
	require.Len(t, told(), 1)

	d.session("s1").Run("npm run lint", "ok")
	assert.Empty(t, told())
}
