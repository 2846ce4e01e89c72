package archive_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// oddName is as awkward a file name as this system allows.
func oddName() string {
	if runtime.GOOS == "windows" {
		return "it's a $(naïve) name"
	}
	return "it's a \"name\"\n$(with) naïve\\ends"
}

func TestEveryFolderOfEveryMachineIsCopiedOnce(t *testing.T) {
	everyWay(t, func(p *pair) {
		if p.pushes {
			p.Skip("a push is of one machine")
		}
		transcripts := map[string]string{
			"-srv-hub/one.jsonl":                   noise(3*megabyte + 17),
			"-srv-hub/one/subagents/agent-a.jsonl": noise(255 << 10),
			"-srv-hub/empty.jsonl":                 "",
			oddName():                              "odd\n",
			strings.Repeat("long", 63):             "long\n",
		}
		for name, content := range transcripts {
			p.write(name, content)
		}
		p.writeFile(".git/hubsync/sessions/unshared/patterns/p.jsonl", "{}\n")
		p.writeFile(hub.PlanningDir+"/WRK-1/synthesis.md", "CONSENSUS_SCORE: 80\n")
		p.alpha.Write(hub.SessionsDir+"/own.jsonl", "own\n")

		var done, total int64
		result, err := archive.Pull(p.Context(), p.alpha.Hub(),
			archive.PullOptions{Progress: func(d, t int64) { done, total = d, t }})
		require.NoError(p, err)
		p.holds(transcripts)
		assert.Equal(p, "{}\n", p.alpha.Read(hub.ArchiveDir+"/beta/hub/unshared/patterns/p.jsonl"))
		assert.Equal(p, "CONSENSUS_SCORE: 80\n", p.alpha.Read(hub.ArchiveDir+"/beta/planning/WRK-1/synthesis.md"))
		assert.Equal(p, "own\n", p.alpha.Read(hub.ArchiveDir+"/alpha/hub/own.jsonl"))
		assert.Equal(p, []string{"planning", "transcripts"}, result.Hosts[0].MissingFolders)
		assert.Equal(p, 7, result.Hosts[1].Copied)
		assert.Equal(p, result.Hosts[0].Bytes+result.Hosts[1].Bytes, total)
		assert.Equal(p, total, done)

		again, sent := p.pull()
		assert.Zero(p, again.Copied)
		assert.Less(p, sent, 20_000)
	})
}

func TestAGrownLogCostsItsTail(t *testing.T) {
	everyWay(t, func(p *pair) {
		log := noise(megabyte)
		p.write("it's.jsonl", log)
		p.pull()
		p.write("it's.jsonl", log+"one more line\n")
		result, sent := p.pull()
		if !p.hasHubsync() {
			const samples = 3 * 8 << 10
			assert.EqualValues(p, samples+len("one more line\n"), result.Bytes)
			assert.Less(p, sent, samples+20_000)
			p.holds(map[string]string{"it's.jsonl": log + "one more line\n"})
			return
		}
		assert.EqualValues(p, len("one more line\n"), result.Bytes)
		assert.Less(p, sent, 20_000)

		p.write("it's.jsonl", log+"one more line\n")
		result, sent = p.pull()
		assert.Zero(p, result.Copied, "only its time changed")
		assert.Less(p, sent, 20_000)
		p.holds(map[string]string{"it's.jsonl": log + "one more line\n"})
	})
}

func TestNothingIsLostWhenTheSourceChanges(t *testing.T) {
	everySource(t, func(p *pair) {
		log := noise(300_000)
		edited := flipped(log, 100_000)
		if !p.hasHubsync() {
			edited = flipped(log, len(log)/2) // SFTP alone cannot hash, so a grown file is compared by samples
		}
		for _, name := range []string{
			"deleted", "truncated", "emptied", "edited", "edited-and-grown", "now-a-folder", "now-a-file/inside",
		} {
			p.write(name+".jsonl", log)
		}
		p.write("small.json", "1")
		p.pull()

		for _, name := range []string{"deleted.jsonl", "now-a-folder.jsonl", "now-a-file"} {
			require.NoError(p, os.RemoveAll(p.source(name)))
		}
		now := map[string]string{
			"truncated.jsonl":           log[:1000],
			"emptied.jsonl":             "",
			"edited.jsonl":              edited,
			"edited-and-grown.jsonl":    edited + "more",
			"now-a-folder.jsonl/inside": "new",
			"now-a-file":                "new",
			"small.json":                "2",
		}
		for name, content := range now {
			p.write(name, content)
		}
		result, _ := p.pull()
		assert.Equal(p, 5, result.Versions)
		p.write("small.json", "3")
		p.pull()

		now["small.json"], now["small.json.~1~"], now["small.json.~2~"] = "3", "1", "2"
		now["deleted.jsonl"], now["now-a-file.~1~/inside.jsonl"] = log, log
		for _, name := range []string{"truncated", "emptied", "edited", "edited-and-grown", "now-a-folder"} {
			now[name+".jsonl.~1~"] = log
		}
		p.holds(now)
	})
}

func TestAHostWithoutAShellIsCheckedBySamples(t *testing.T) {
	p := openSSHPair(t, "ForceCommand internal-sftp")
	p.configure(fmt.Sprintf("{ssh: beta, sessions: {transcripts: %q}}", p.source("")))
	log := noise(megabyte)
	p.write("log.jsonl", log)
	p.write("notes.md", log[:100_000])
	p.pull()

	p.write("log.jsonl", log+"a")
	_, sent := p.pull()
	assert.Less(t, sent, 50_000)

	p.write("log.jsonl", flipped(log, 5)+"ab")
	p.write("notes.md", flipped(log[:100_001], 20_000))
	p.pull()
	p.holds(map[string]string{
		"log.jsonl": flipped(log, 5) + "ab", "log.jsonl.~1~": log + "a",
		"notes.md": flipped(log[:100_001], 20_000), "notes.md.~1~": log[:100_000],
	})
}

func TestARewriteInTheSecondOfTheCopyIsNoticed(t *testing.T) {
	p := builtinPair(t)
	instant := time.Now().Add(50 * time.Second) // still "now" however slowly the test runs
	for _, content := range []string{"first", "again"} {
		p.write("state.json", content)
		require.NoError(t, os.Chtimes(p.source("state.json"), instant, instant))
		p.pull()
	}
	p.holds(map[string]string{"state.json": "again", "state.json.~1~": "first"})
}

func TestAFileThatChangesDuringTheCopy(t *testing.T) {
	bothServers(t, func(p *pair) {
		log := noise(5 * megabyte)
		for name, after := range map[string]string{"grows.jsonl": log + "more", "shrinks.jsonl": "short"} {
			p.write(name, log)
			changed := false
			result, err := archive.Pull(
				p.Context(),
				p.alpha.Hub(),
				archive.PullOptions{Machines: []string{"beta"}, Progress: func(done, _ int64) {
					if done > megabyte && !changed {
						p.write(name, after)
						changed = true
					}
				}},
			)
			require.NoError(p, err)
			assert.Equal(p, archive.OK, result.Hosts[0].Status)
			assert.Empty(p, result.Hosts[0].FailedFiles)
			p.pull()
		}
		p.holds(map[string]string{"grows.jsonl": log + "more", "shrinks.jsonl": "short"})
	})
}

func TestACopyLostFromTheArchiveIsFetchedAgain(t *testing.T) {
	p := builtinPair(t)
	files := map[string]string{"removed": "one\n", "cut-by-a-power-failure": noise(100_000)}
	for name, content := range files {
		p.write(name, content)
	}
	p.pull()
	require.NoError(t, os.Remove(p.archived("removed")))
	require.NoError(t, os.Truncate(p.archived("cut-by-a-power-failure"), 0))
	p.pull()
	p.holds(files)
}

func TestSymlinksAndPipesAreSkippedAndReported(t *testing.T) {
	everySource(t, func(p *pair) {
		p.write("real.jsonl", "{}\n")
		fleettest.Symlink(p, p.beta.Dir, p.source("link"))
		p.beta.Must(p.beta.Command("mkfifo", p.source("pipe")))
		result, _ := p.pull()
		assert.Equal(p, []archive.FileProblem{
			{Path: "transcripts/link", Reason: "a symlink"}, {Path: "transcripts/pipe", Reason: "a device, pipe or socket"},
		}, result.SkippedFiles)
		p.holds(map[string]string{"real.jsonl": "{}\n"})
	})
}

func TestTheArchiveIsPrivateAndNeverEntersGit(t *testing.T) {
	p := builtinPair(t)
	p.override("{dir: kept}")
	p.write("a/b.jsonl", "secret\n")
	p.pull()
	assert.NotContains(t, p.alpha.Git("status", "--porcelain", "--untracked-files=all"), "kept")
	fleettest.NeedUnix(t, "modes")
	require.NoError(t, filepath.Walk(p.alpha.Path("kept"), func(path string, info fs.FileInfo, err error) error {
		assert.Zero(t, info.Mode().Perm()&0o077, path)
		return err
	}))
}

func TestTheArchiveCanLiveOnAnotherDisk(t *testing.T) {
	p := builtinPair(t)
	p.write("a.jsonl", "{}\n")
	disk := filepath.Join(t.TempDir(), "disk")
	for dir, problem := range map[string]string{
		disk + "/archive": "out of reach", ".": "overlaps", "'~'": "overlaps", hub.PatternsDir + "/..": "overlaps",
	} {
		p.override("{dir: " + dir + "}")
		require.NoError(t, os.MkdirAll(p.alpha.Path(hub.StateDir), 0o755))
		_, err := archive.Pull(t.Context(), p.alpha.Hub(), archive.PullOptions{})
		assert.ErrorContains(t, err, problem, dir)
	}

	p.override("{}")
	fleettest.Symlink(t, disk, p.alpha.Path(hub.ArchiveDir))
	_, err := archive.Pull(t.Context(), p.alpha.Hub(), archive.PullOptions{})
	assert.ErrorContains(t, err, "out of reach")
	require.NoError(t, os.Mkdir(disk, 0o755))
	p.pull()
	assert.Equal(t, "{}\n", p.alpha.Read(disk+"/beta/transcripts/a.jsonl"))
}

func TestASessionFolderThatContainsTheArchiveDoesNotCopyIt(t *testing.T) {
	p := builtinPair(t)
	p.configure(fmt.Sprintf("{}\n  alpha: {sessions: {state: %q}}", p.alpha.Path(hub.StateDir)))
	p.alpha.Write(hub.StateDir+"/note", "note")
	for range 2 {
		_, err := archive.Pull(t.Context(), p.alpha.Hub(), archive.PullOptions{})
		require.NoError(t, err)
	}
	assert.Equal(t, map[string]string{"state/note": "note"}, readTree(t, p.alpha.Path(hub.ArchiveDir+"/alpha")))
}

func TestCheckLooksWithoutCopying(t *testing.T) {
	p := builtinPair(t)
	check := func() archive.HostCheck {
		h := p.alpha.Hub()
		beta, _ := h.Config.Lookup("beta")
		return archive.Check(t.Context(), h, beta)
	}
	assert.Nil(t, check().Problem, "a machine that has had no session is healthy")
	p.write("a.jsonl", "{}\n")
	assert.Equal(t, archive.HostCheck{Machine: "beta", Status: archive.OK}, check())
	assert.NoDirExists(t, p.alpha.Path(hub.ArchiveDir))

	p.configure("{ssh: beta, root: ~/mistyped}")
	assert.Equal(t, "beta has no folder mistyped", check().Problem.Message)
	p.alpha.Write(p.alpha.SSHFile("known_hosts"), "")
	assert.Contains(t, check().Problem.Message, "host key is unknown")
}
