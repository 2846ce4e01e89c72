package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func sampleRecord(n int) string {
	return fmt.Sprintf(
		`{"id":"%016x","timestamp":"2031-03-04T10:15:00-06:00","file":"lib/module%d/tide.py","tool":"Edit",`+
			`"correction_gap_seconds":%d,"type":"correction"}`+"\n",
		uint64(n)*0x9e3779b97f4a7c15, n%40, n%600)
}

// sampleFile is the nth file of a hub. One in 25 is state, of about 16 KB.
func sampleFile(n, revision int) (path, content string) {
	if n%25 != 0 {
		name := fmt.Sprintf("src/area%d/module%d/file%d.py", n/1000, n/20, n)
		return name, strings.Repeat(fmt.Sprintf("value_%d = %d\n", n, revision), 40)
	}
	var records strings.Builder
	for i := range 100 {
		records.WriteString(sampleRecord(n*100 + i))
	}
	folders := hub.ContributedPaths()
	return fmt.Sprintf("%s/day%d.jsonl", folders[n/25%len(folders)], n/25), records.String() + sampleRecord(-revision)
}

// importHistory fills a remote: the first half of the commits add the files, and the rest edit them.
func importHistory(origin *fleettest.Machine, files, commits int) {
	var stream bytes.Buffer
	added := 0
	for i := range commits {
		writeCommitHeader(&stream, i)
		for ; added < min(files, (i+1)*2*files/commits); added++ {
			writeSampleFile(&stream, added, 0)
		}
		writeSampleFile(&stream, i*7919%added, i)
	}
	fastImport(origin, &stream)
	// fast-import's packs are far from what a kept repository has.
	origin.Git("repack", "-adfq")
}

// importCommit adds a commit that changes one state file and one source file.
func importCommit(origin *fleettest.Machine, revision int) {
	var stream bytes.Buffer
	writeCommitHeader(&stream, 1_000_000)
	stream.WriteString("from refs/heads/main^0\n")
	writeSampleFile(&stream, 0, revision)
	writeSampleFile(&stream, 1, revision)
	fastImport(origin, &stream)
}

func writeCommitHeader(stream io.Writer, n int) {
	fmt.Fprintf(stream, "commit refs/heads/main\ncommitter other <other@fleet.example> %d +0000\ndata 5\nWork\n",
		fleettest.Start.Unix()-1_000_000+int64(n))
}

func writeSampleFile(stream io.Writer, n, revision int) {
	path, content := sampleFile(n, revision)
	fmt.Fprintf(stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
}

func fastImport(origin *fleettest.Machine, stream io.Reader) {
	cmd := origin.Command("git", "fast-import", "--quiet")
	cmd.Stdin = stream
	origin.Must(cmd)
}
