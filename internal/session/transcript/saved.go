package transcript

import (
	"io"
	"os"
	"path"
	"strings"

	"hubsync/internal/base/files"
)

// WholeText is an event's Text, and the rest of a long output. Of that, some agents leave only a
// preview in the transcript, and save the whole in a file beside it.
func (f File) WholeText(e *Event) string {
	text, _ := f.TextSoFar(e)
	return text
}

// TextSoFar is WholeText that also names a saved output that is missing. An archive may get it after the transcript.
func (f File) TextSoFar(e *Event) (text, awaited string) {
	text = e.Text()
	if e.Kind != KindResult || f.Agent.savedOutput == nil {
		return text, ""
	}
	name := f.Agent.savedOutput(f, text)
	if name == "" {
		return text, ""
	}
	if !HasOutput(name) {
		return text, name
	}
	for _, file := range []string{name, name + ".gz"} {
		if output := savedOutput(file); output != "" {
			return text + "\n" + output, ""
		}
	}
	return text, ""
}

// HasOutput reports whether a saved output is on disk, compressed or not.
func HasOutput(name string) bool { return files.Exists(name) || files.Exists(name+".gz") }

// pathAfter returns the path that follows a mark in a preview, with forward slashes. It is that of the machine
// where the session ran, and any program could have printed it, so only its last names may be used.
func pathAfter(preview, mark string) string {
	_, saved, _ := strings.Cut(preview, mark)
	saved, _, _ = strings.Cut(saved, "\n")
	return path.Clean("/" + files.Slashed(strings.TrimSpace(saved)))
}

// savedOutput returns what can be read. The client cleans such files up, and the preview then stands alone.
func savedOutput(file string) string {
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	in, err := File{Path: file, Size: info.Size()}.Open()
	if err != nil {
		return ""
	}
	defer in.Close()
	var output strings.Builder
	_, _ = io.Copy(&output, io.LimitReader(in, maxLineBytes))
	return strings.ToValidUTF8(output.String(), "\uFFFD")
}
