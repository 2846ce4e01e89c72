package archive_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestACopyThatIsDroppedOrStallsResumes(t *testing.T) {
	everyWay(t, func(p *pair) {
		log := noise(8 * megabyte)
		p.write("log.jsonl", log)

		p.setLink(fleettest.Link{DropAfter: 3 * megabyte})
		dropped := p.tryPull()
		assert.Equal(p, archive.Failed, dropped.Status)
		assert.Contains(p, dropped.Next, "resumes")
		p.holds(nil)

		p.setLink(fleettest.Link{StallAfter: 3 * megabyte})
		p.override("{idle_timeout: 1500ms}")
		assert.Contains(p, p.tryPull().Error, "stalled")
		p.holds(nil)

		p.setLink(fleettest.Link{})
		p.override("{}")
		p.write("log.jsonl", log+"and it grew meanwhile")
		_, sent := p.pull()
		assert.Less(p, sent, 6*megabyte)
		p.holds(map[string]string{"log.jsonl": log + "and it grew meanwhile"})
		assert.NoDirExists(p, p.alpha.Path(hub.ArchiveDir+"/.hubsync/beta/partial"))
	})
}

func TestAnInterruptedTailLeavesTheOldCopyAndIsCheckedBeforeResuming(t *testing.T) {
	everySource(t, func(p *pair) {
		log := noise(4 * megabyte)
		p.write("log.jsonl", log[:megabyte])
		p.pull()
		p.write("log.jsonl", log)
		p.setLink(fleettest.Link{DropAfter: 2 * megabyte})
		assert.Equal(p, archive.Failed, p.tryPull().Status)
		p.holds(map[string]string{"log.jsonl": log[:megabyte]})

		p.setLink(fleettest.Link{})
		edited := flipped(log, megabyte+100)
		if !p.hasHubsync() {
			edited = log[:megabyte+100] + "inserted" + log[megabyte+100:] // samples notice only an edit that shifts the rest
		}
		p.write("log.jsonl", edited)
		p.pull()
		p.holds(map[string]string{"log.jsonl": edited})
	})
}

// Each round grows, rewrites and adds files, then kills hubsync partway through.
func TestAKillAtAnyMomentLosesNothing(t *testing.T) {
	everySource(t, func(p *pair) {
		random := rand.New(rand.NewPCG(1, 1))
		current, everSeen, archived := map[string]string{}, map[string]bool{}, map[string]string{}
		change := func(round int) {
			for i := range 24 {
				name := fmt.Sprintf("%d/%d.jsonl", i%3, i)
				if random.IntN(4) == 0 {
					current[name] = ""
				}
				current[name] += fmt.Sprintln(round, i) + noise(random.IntN(100_000))
				p.write(name, current[name])
				everSeen[current[name]] = true
			}
		}
		change(0)
		p.alpha.MustRun("version") // builds the binary
		start := time.Now()
		p.caller().Must(p.command())
		wholeRun := time.Since(start)

		for round := range 6 {
			change(round + 1)
			killAfter(p.T, p.command(), wholeRun*time.Duration(round+3)/6)
			p.awaitIdle()

			now := readTree(p.T, p.archived(""))
			for name, content := range now {
				require.True(p, everSeen[content], "%s is half-written", name)
			}
			for name, content := range archived {
				require.True(p, anyStartsWith(now, content), "the content of %s is lost", name)
			}
			require.Empty(p, p.verify(archive.VerifyOptions{}).Problems)
			archived = now
		}
		p.pull()
		now := brief(readTree(p.T, p.archived("")))
		assert.Subset(p, now, brief(current))
	})
}

func anyStartsWith(files map[string]string, prefix string) bool {
	for _, content := range files {
		if strings.HasPrefix(content, prefix) {
			return true
		}
	}
	return false
}

func TestAFullDiskIsAClearError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	everySource(t, func(p *pair) {
		p.write("log.jsonl", noise(megabyte))
		p.setLink(fleettest.Link{DropAfter: 500_000})
		p.tryPull()
		p.awaitIdle()
		p.setLink(fleettest.Link{})
		partials, err := filepath.Glob(p.alpha.Path(hub.ArchiveDir + "/.hubsync/beta/partial/*"))
		require.NoError(p, err)
		require.NoError(p, os.Remove(partials[0]))
		fleettest.Symlink(p, "/dev/full", partials[0])

		result := p.tryPull()
		assert.Equal(p, archive.Failed, result.Status)
		assert.Equal(p, "the archive's disk is full: no space left on device", result.Error)
		assert.Contains(p, result.Next, "archive compress")
		p.holds(nil)

		require.NoError(p, os.Remove(partials[0]))
		p.pull()
		p.holds(map[string]string{"log.jsonl": noise(megabyte)})
	})
}

func TestADamagedIndexIsRebuiltAndANewerOneRefused(t *testing.T) {
	p := builtinPair(t)
	files := map[string]string{"deleted": "old", "kept": noise(megabyte)}
	for name, content := range files {
		p.write(name, content)
	}
	p.pull()
	require.NoError(t, os.Remove(p.source("deleted")))
	index := hub.ArchiveDir + "/.hubsync/beta/index"

	p.alpha.Append(index, "12ab cut short by a kill")
	result, _ := p.pull()
	assert.Empty(t, result.Warnings)

	p.alpha.Write(index, strings.ReplaceAll(p.alpha.Read(index), `"`, "\x00"))
	result, sent := p.pull()
	assert.Contains(t, result.Warnings[0].Message, "2 damaged lines")
	assert.Equal(t, 2, result.Adopted)
	assert.Less(t, sent, 20_000)
	p.holds(files)

	p.alpha.Write(index, "hubsync archive index 2\n")
	assert.Equal(t, "upgrade hubsync", p.tryPull().Next)
	assert.Equal(t, "hubsync archive index 2\n", p.alpha.Read(index))
}

func TestStatusesWarnWellBeforeTranscriptsExpire(t *testing.T) {
	p := builtinPair(t)
	beta := func() archive.Status {
		statuses, err := archive.Statuses(p.alpha.Hub())
		require.NoError(t, err)
		return statuses[1]
	}
	assert.Equal(t, archive.Status{Machine: "beta"}, beta())
	p.pull()
	p.setLink(fleettest.Link{DropAfter: 1})

	p.alpha.Now = fleettest.Start.AddDate(0, 0, 1)
	p.tryPull()
	status := beta()
	assert.Equal(t, fleettest.Start, *status.LastSuccess)
	assert.Equal(t, p.alpha.Now, *status.LastAttempt)
	assert.Contains(t, status.Error, "connect to beta")
	assert.Nil(t, status.Warning)

	p.alpha.Now = fleettest.Start.AddDate(0, 0, 7)
	assert.Equal(t, "beta was last archived 7 days ago, and its newer transcripts start to expire on 2031-04-03",
		beta().Warning.Message)
	p.alpha.Now = fleettest.Start.AddDate(0, 0, 31)
	assert.Contains(t, p.tryPull().Warnings[0].Message, "have been expiring since 2031-04-03")
}
