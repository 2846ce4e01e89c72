package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// samplesDir holds real people's sessions. It lies beside the project, and may be missing.
const samplesDir = "../shared/samples"

// sample is a real transcript of Claude Code. Its name is below the projects folder.
type sample struct {
	name     string
	content  []byte
	modified time.Time
}

// loadedSamples is read once for all rows.
var loadedSamples []sample

func (s *setup) samples() []sample {
	archives, _ := filepath.Glob(filepath.Join(samplesDir, "*-sessions.tar.xz"))
	if loadedSamples != nil || len(archives) == 0 {
		return loadedSamples
	}
	dir := s.TempDir()
	for _, archive := range archives {
		s.Must(exec.Command("tar", "xf", archive, "-C", dir).Run())
	}
	s.Must(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		_, name, isClaudes := strings.Cut(filepath.ToSlash(path[len(dir):]), "/projects/")
		if err != nil || !isClaudes || filepath.Ext(name) != ".jsonl" {
			return err
		}
		content, err := os.ReadFile(path)
		loadedSamples = append(loadedSamples, sample{name, content, info.ModTime()})
		return err
	}))
	return loadedSamples
}

// writeSessions fills a projects folder with about size bytes of sessions, and returns their files. They are the
// samples, repeated under other ids as often as it takes. Without samples they are generated.
func (s *setup) writeSessions(projects string, size int, now time.Time) (files []string) {
	samples := s.samples()
	if len(samples) == 0 {
		return newCorpus(s).fill(projects, size, now)
	}
	for i := 0; size > 0; i++ {
		// A large prime step takes some sessions of every person, whatever the size.
		from, round := samples[i*7919%len(samples)], i/len(samples)
		file := filepath.Join(projects, string(withOtherIDs([]byte(from.name), round)))
		s.Must(os.MkdirAll(filepath.Dir(file), 0o755))
		s.Must(os.WriteFile(file, withOtherIDs(from.content, round), 0o644))
		s.Must(os.Chtimes(file, time.Time{}, from.modified))
		files, size = append(files, file), size-len(from.content)
	}
	return files
}

// withOtherIDs returns a text's nth copy, so that no tool takes its sessions, replies or calls for ones it has seen.
func withOtherIDs(original []byte, n int) []byte {
	if n == 0 {
		return original
	}
	const hex = "0123456789abcdef"
	mark := []byte{hex[n/16%16], hex[n%16]}
	text := bytes.Clone(original)
	for i := 8; i+15 < len(text); i++ {
		if text[i] == '-' && text[i+5] == '-' && text[i+10] == '-' && text[i+15] == '-' && isHex(text[i-8:i]) {
			copy(text[i-8:], mark)
		}
	}
	for _, prefix := range []string{`"msg_`, `"req_`, `"toolu_`} {
		text = bytes.ReplaceAll(text, []byte(prefix), append([]byte(prefix), mark...))
	}
	return text
}

func isHex(text []byte) bool { return len(bytes.Trim(text, "0123456789abcdef")) == 0 }
