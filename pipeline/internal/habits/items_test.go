package habits_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/pipeline/internal/rule"
)

const noTarget = "$ make test => make: *** No rule to make target 'test'.  Stop."

func TestAnItemNeedsThreeSessionsAndItsVerdictOutlastsThem(t *testing.T) {
	f := newFleet(t)
	f.run(2, noTarget, "$ make check")
	require.Empty(t, f.Learn().Created)
	f.run(1, noTarget, "$ make check")
	filed := f.Learn().Created
	require.Len(t, filed, 1, "one cause, one item")
	assert.Contains(t, f.Read(filed[0].Path), f.only("repeated-mistake").ID)

	f.Wait(45)
	f.Close(filed[0], "done")
	f.Wait(1)
	f.run(20, "$ git status")
	f.run(10, "$ make check")
	assert.Equal(t, "helped: 3 in 3 sessions before it was finished, 0 in 10 sessions since", f.Learn().Items[0].Effect)
}

func TestAnItemWhoseMistakeGoesOnIsReopenedAndNotFiledAgain(t *testing.T) {
	f := newFleet(t)
	f.run(3, noTarget, "$ make check")
	f.Close(f.Learn().Created[0], "done")
	f.Wait(1)
	f.run(10, noTarget, "$ make check")
	report := f.Learn()
	assert.Contains(t, report.Items[0].Effect, "did not help: 3 in 3 sessions before it was finished, 10 in 10")
	assert.Empty(t, report.Created)
}

func TestAnItemStaysOneWhenAnotherProjectHasMostOfItsSessions(t *testing.T) {
	f := newFleet(t)
	f.run(3, noPython, "$ python3 a.py")
	require.Len(t, f.Learn().Created, 1)
	f.Wait(1)
	f.dir = "/srv/blog"
	f.run(5, noPython, "$ python3 a.py")
	assert.Empty(t, f.Learn().Created)
}

// releasedItem writes an item as the second release filed it: without the id of its finding, and without its lesson.
func (f *fleet) releasedItem(status, subject, evidence string) {
	name := f.Item("pending", 1, "Filed by the release", map[string]string{
		"source": "comprehensive-learning/phase-3", "status": status, "baseline": "3 in 3 sessions",
		"created_at": f.Now.Format(time.RFC3339), "completed_at": f.Now.Format(time.RFC3339),
		"rule": "repeated-mistake", "project": "shop", "subject": subject,
		"fingerprint": rule.Fingerprint("repeated-mistake:" + subject + " in shop"),
	})
	f.Append(name, fmt.Sprintf("## Evidence\n- `hubsync sessions show %s` on beta", evidence))
}

func TestAReleasedItemIsNotFiledAgainThoughItsLessonIsNamedOtherwise(t *testing.T) {
	f := newFleet(t)
	f.run(3, noTarget, "$ make check")
	f.releasedItem("pending", "make (error 54b962b7)", "s2:1")
	// By the last night, the call that the item cites has left the window.
	for range 3 {
		report := f.Learn()
		require.Empty(t, report.Created)
		require.Equal(t, "WRK-001", report.Phases.Findings("repeated-mistake")[0].Filed)
		f.Wait(20)
		f.run(3, noTarget, "$ make check")
	}
}

func TestWhatWasRejectedUnderTheReleaseStaysOut(t *testing.T) {
	f := newFleet(t)
	f.releasedItem("rejected", "make test", "gone:1")
	f.run(3, noTarget, "$ make check")
	assert.Empty(t, f.Learn().Created)
	assert.Empty(t, f.insights())
}

func TestAReleasedItemGetsItsVerdictFromTheListOfLessonsThatTheReleaseLeft(t *testing.T) {
	f := newFleet(t)
	f.releasedItem("done", "make test", "gone:1")
	f.Write(hub.PipelineDir+"/lessons-told.json", `{"version": 1, "lessons": [{
		"rule": "repeated-mistake", "subject": "make test", "projects": ["shop"], "machines": ["beta"],
		"mistakes": [{"kind": "no-task", "program": "make", "name": "test"}],
		"remedy": {"way": "instead", "name": "make check"}, "uses": ["make check", "make test"],
		"sessions": 3, "last_seen": "2031-03-01T00:00:00Z", "expires": "2031-04-01T00:00:00Z"}]}`)
	f.Wait(1)
	f.run(10, "$ make check")
	assert.Contains(t, f.Learn().Items[0].Effect, "helped: 3 in 3 sessions before it was finished, 0 in 10")
}
