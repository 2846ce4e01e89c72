package archive_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func (p *pair) run(program string, args ...string) { p.alpha.Must(p.alpha.Command(program, args...)) }

func (p *pair) compress() archive.CompressResult {
	result, err := archive.Compress(p.Context(), p.alpha.Hub(), archive.CompressOptions{OlderThan: time.Hour})
	require.NoError(p, err)
	return result
}

func (p *pair) names(dir string) []string { return slices.Sorted(maps.Keys(readTree(p.T, dir))) }

func TestAnArchiveBegunByRsyncIsAdopted(t *testing.T) {
	bothServers(t, func(p *pair) {
		log, old := noise(megabyte), p.alpha.Path(hub.ArchiveDir+"/beta")
		for _, name := range []string{"same", "deep/same", "zipped", "grown", "rewritten", "deleted", "undated"} {
			p.writeFile(hub.SessionsDir+"/"+name+".jsonl", log)
		}
		require.NoError(p, os.MkdirAll(filepath.Dir(old), 0o755))
		p.run("cp", "-pR", p.beta.Path(hub.SessionsDir), old)
		p.run("gzip", old+"/zipped.jsonl")
		p.run("touch", old+"/undated.jsonl")
		p.writeFile(hub.SessionsDir+"/grown.jsonl", log+"more")
		p.writeFile(hub.SessionsDir+"/rewritten.jsonl", "new")
		require.NoError(p, os.Remove(p.beta.Path(hub.SessionsDir+"/deleted.jsonl")))

		result, sent := p.pull()
		assert.Less(p, sent, megabyte+100_000, "only the undated file is fetched again, since SFTP cannot hash it")
		assert.Equal(p, []int{5, 2}, []int{result.Adopted, result.Copied})
		got := readTree(p.T, old)
		assert.Contains(p, got, "hub/zipped.jsonl.gz")
		delete(got, "hub/zipped.jsonl.gz")
		assert.Equal(p, brief(map[string]string{
			"hub/same.jsonl": log, "hub/deep/same.jsonl": log, "hub/undated.jsonl": log, "hub/grown.jsonl": log + "more",
			"hub/rewritten.jsonl": "new", "hub/rewritten.jsonl.~1~": log, "deleted.jsonl": log,
		}), brief(got))
		assert.NoDirExists(p, old+"/deep")
		assert.Equal(p, archive.VerifyResult{Files: 8, Bytes: 7*megabyte + 7, Problems: []archive.Damage{}},
			p.verify(archive.VerifyOptions{}))
	})
}

func TestSymlinksInAnOldArchiveAreNotFollowed(t *testing.T) {
	p := builtinPair(t)
	outside := t.TempDir()
	p.alpha.Write(outside+"/x", "outside")
	p.alpha.Write(hub.SessionsDir+"/own", "own")
	p.writeFile(hub.SessionsDir+"/link/x", "beta's")
	p.write("link/x", "beta's")
	require.NoError(t, os.MkdirAll(p.archived(""), 0o700))
	fleettest.Symlink(t, outside, p.archived("link"))
	fleettest.Symlink(t, outside, p.archived("../link"))
	fleettest.Symlink(t, "../sessions", p.alpha.Path(hub.ArchiveDir+"/alpha"))

	_, err := archive.Pull(t.Context(), p.alpha.Hub(), archive.PullOptions{})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"x": "outside"}, readTree(t, outside))
	assert.Equal(t, map[string]string{"own": "own"}, readTree(t, p.alpha.Path(hub.SessionsDir)))
	assert.Equal(t, "own", p.alpha.Read(hub.ArchiveDir+"/alpha/hub/own"))
	p.holds(map[string]string{"link/x": "beta's"})
}

func TestAnOldArchiveMaySpellTheMachineDifferentlyAndBeVerifiedFirst(t *testing.T) {
	p := builtinPair(t)
	p.writeFile(hub.SessionsDir+"/a.jsonl", "a")
	p.writeFile(hub.SessionsDir+"/b.jsonl", "b")
	p.run("gzip", p.beta.Path(hub.SessionsDir+"/b.jsonl"))
	require.NoError(t, os.MkdirAll(p.alpha.Path(hub.ArchiveDir), 0o755))
	p.run("cp", "-pR", p.beta.Path(hub.SessionsDir), hub.ArchiveDir+"/BETA")
	result, _ := p.pull()
	assert.Equal(t, 2, result.Adopted)
	assert.Equal(t, []string{"hub/a.jsonl", "hub/b.jsonl.gz"}, p.names(p.archived("..")))

	require.NoError(t, os.RemoveAll(p.alpha.Path(hub.ArchiveDir+"/.hubsync")))
	require.NoError(t, os.RemoveAll(p.archived("..")))
	p.verify(archive.VerifyOptions{Accept: true}) // so that what follows is the first archive again
	p.run("cp", "-pR", p.beta.Path(hub.SessionsDir), hub.ArchiveDir+"/beta")
	assert.Equal(t, 2, p.verify(archive.VerifyOptions{}).Adopted)
	p.pull()
	assert.Empty(t, p.verify(archive.VerifyOptions{}).Problems)
}

func TestCompressLeavesLiveSessionsAndStrangeFoldersAlone(t *testing.T) {
	p := builtinPair(t)
	p.alpha.Write(hub.SessionsDir+"/live.jsonl", "live")
	p.alpha.Write(hub.ArchiveDir+"/retired/old.jsonl", "old")
	fleettest.Symlink(t, "../sessions", p.alpha.Path(hub.ArchiveDir+"/alpha"))
	assert.Zero(t, p.compress().Files)

	result, err := archive.Compress(t.Context(), p.alpha.Hub(),
		archive.CompressOptions{Machines: []string{"alpha", "retired"}})
	require.NoError(t, err)
	assert.Equal(t, 1, result.Files)
	assert.FileExists(t, p.alpha.Path(hub.SessionsDir+"/live.jsonl"))
	for _, name := range []string{"..", "../sessions", ".hubsync", "", "/"} {
		_, err = archive.Compress(t.Context(), p.alpha.Hub(), archive.CompressOptions{Machines: []string{name}})
		assert.ErrorIs(t, err, archive.ErrUnknownMachine, name)
	}
}

func TestCompressedFilesAreNotFetchedAgain(t *testing.T) {
	bothServers(t, func(p *pair) {
		log := noise(500_000)
		for _, name := range []string{"by-gzip", "by-us", "grows", "rewritten"} {
			p.write(name+".jsonl", log)
		}
		p.pull()
		p.run("gzip", p.archived("by-gzip.jsonl"))
		assert.Equal(p, 3, p.compress().Files)
		assert.True(p, log == p.alpha.Wait(p.alpha.Command("gzip", "-dc", p.archived("by-us.jsonl.gz"))).Stdout)
		result, sent := p.pull()
		assert.Zero(p, result.Copied)
		assert.Less(p, sent, 20_000)

		p.write("grows.jsonl", log+"more")
		p.write("rewritten.jsonl", "new")
		_, sent = p.pull()
		assert.Less(p, sent, 50_000, "the tail, and samples of the rest")
		assert.Equal(p,
			[]string{"by-gzip.jsonl.gz", "by-us.jsonl.gz", "grows.jsonl", "rewritten.jsonl", "rewritten.jsonl.~1~.gz"},
			p.names(p.archived("")))
		p.run("gunzip", "-r", p.archived(""))
		p.holds(map[string]string{
			"by-gzip.jsonl":       log,
			"by-us.jsonl":         log,
			"grows.jsonl":         log + "more",
			"rewritten.jsonl":     "new",
			"rewritten.jsonl.~1~": log,
		})
	})
}

func TestASourcesOwnGzFileDoesNotDisplaceACompressedOne(t *testing.T) {
	p := builtinPair(t)
	p.write("a", "plain")
	p.pull()
	p.compress()
	p.write("a.gz", "the source's own")
	p.pull()
	assert.Zero(t, p.compress().Files)
	result, _ := p.pull()
	assert.Zero(t, result.Copied)
	p.holds(map[string]string{"a": "plain", "a.gz": "the source's own"})
}

func TestCompressKeepsADifferentGzAndRefusesADamagedFile(t *testing.T) {
	p := builtinPair(t)
	for _, name := range []string{"damaged", "twice", "stale"} {
		p.write(name, name)
	}
	p.pull()
	p.alpha.Write(p.archived("damaged"), "dameged")
	p.run("gzip", "-k", p.archived("twice"))
	p.alpha.Write(p.archived("stale.gz"), "something else")

	assert.Equal(t,
		[]archive.FileProblem{{Path: "beta/transcripts/damaged", Reason: "the content does not match its stored hash"}},
		p.compress().FailedFiles)
	assert.Equal(t, []string{"damaged", "stale.gz", "stale.gz.~1~", "twice.gz"}, p.names(p.archived("")))
}

func TestVerifyFindsAFlippedByteAndRepairsIt(t *testing.T) {
	bothServers(t, func(p *pair) {
		log := noise(200_000)
		for _, name := range []string{"fine", "flipped", "gone-at-source", "missing", "rewritten-at-source", "zipped"} {
			p.write(name, log)
		}
		p.pull()
		p.run("gzip", p.archived("zipped"))
		for _, name := range []string{"flipped", "gone-at-source", "rewritten-at-source", "zipped.gz"} {
			p.alpha.Write(p.archived(name), flipped(p.alpha.Read(p.archived(name)), 1234))
		}
		require.NoError(p, os.Remove(p.archived("missing")))
		require.NoError(p, os.Remove(p.source("gone-at-source")))
		p.write("rewritten-at-source", noise(200_001))
		p.write("flipped", log+"grown since")

		connections := p.server.Connections()
		assert.Len(p, p.verify(archive.VerifyOptions{}).Problems, 5)
		assert.Equal(p, connections, p.server.Connections())

		outcomes := map[string]string{}
		for _, problem := range p.verify(archive.VerifyOptions{Repair: true}).Problems {
			outcomes[filepath.Base(problem.Path)] = problem.RepairError
		}
		const gone = "the source no longer has this content"
		assert.Equal(p,
			map[string]string{"flipped": "", "missing": "", "zipped": "", "gone-at-source": gone, "rewritten-at-source": gone},
			outcomes)

		assert.Len(p, p.verify(archive.VerifyOptions{Accept: true}).Problems, 2)
		p.holds(map[string]string{
			"fine":                log,
			"flipped":             log,
			"missing":             log,
			"zipped":              log,
			"gone-at-source":      flipped(log, 1234),
			"rewritten-at-source": flipped(log, 1234),
		})
	})
}

func TestADamagedCopyIsNotBuiltOnWhenItsSourceGrows(t *testing.T) {
	p := builtinPair(t)
	log := noise(200_000)
	p.write("log.jsonl", log)
	p.pull()
	p.alpha.Write(p.archived("log.jsonl"), flipped(log, 50_000))
	p.write("log.jsonl", log+"more")
	p.pull()
	p.holds(map[string]string{"log.jsonl": log + "more"})
}

func TestHashesOutliveAGzipOfTheWholeArchive(t *testing.T) {
	p := builtinPair(t)
	p.write("a.jsonl", "as it was")
	p.pull()
	require.NoError(t, os.WriteFile(p.archived("a.jsonl"), []byte("as it wAs"), 0o600))
	p.run("gzip", "-r", p.alpha.Path(hub.ArchiveDir))

	assert.Len(t, p.verify(archive.VerifyOptions{}).Problems, 1)
	statuses, err := archive.Statuses(p.alpha.Hub())
	require.NoError(t, err)
	assert.True(t,
		slices.ContainsFunc(statuses, func(s archive.Status) bool { return s.Machine == "beta" && s.LastSuccess != nil }))
}

func TestANameWithNoRoomForGzStaysPlain(t *testing.T) {
	p := builtinPair(t)
	files := map[string]string{strings.Repeat("n", 253): "long"}
	for name, content := range files {
		p.write(name, content)
	}
	p.pull()
	assert.Empty(t, p.compress().FailedFiles)
	p.holds(files)
}
