package transcript

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"hubsync/internal/hubpath"
	"hubsync/internal/ondisk"
)

// WholeText is an event's Text, and the rest of a long output. Of that, Claude Code leaves only a
// preview in the transcript, and saves the whole in the session's folder.
func (f File) WholeText(e *Event) string {
	text, _ := f.TextSoFar(e)
	return text
}

// TextSoFar is WholeText that also names a saved output that is missing. An archive may get it after the transcript.
func (f File) TextSoFar(e *Event) (text, awaited string) {
	text = e.Text()
	if e.Kind != KindResult || !strings.HasPrefix(text, "<persisted-output>") {
		return text, ""
	}
	_, saved, _ := strings.Cut(text, "saved to: ")
	saved, _, _ = strings.Cut(saved, "\n")
	// The path is that of the machine where the session ran, and any program could have printed it.
	name := filepath.Join(f.sessionFolder(), "tool-results", path.Base(hubpath.Slashed(saved)))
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
func HasOutput(name string) bool { return ondisk.Exists(name) || ondisk.Exists(name+".gz") }

// sessionFolder is ID, beside ID.jsonl and above subagents.
func (f File) sessionFolder() string {
	const subagents = string(filepath.Separator) + "subagents" + string(filepath.Separator)
	if strings.Contains(f.Name, "/subagents/") {
		return f.Path[:strings.LastIndex(f.Path, subagents)]
	}
	return filepath.Join(filepath.Dir(f.Path), stem(f.Name))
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
