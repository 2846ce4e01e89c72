package skills

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// DefaultAgent is the subagent that Claude Code starts where none is named.
const DefaultAgent = "general-purpose"

// ForkedAgent returns the subagent that the user's or the hub's skill or command runs in, or "" if it needs none.
func ForkedAgent(h *hub.Hub, name string) string {
	name = strings.ReplaceAll(name, ":", "/")
	if !fs.ValidPath(name) {
		return ""
	}
	for _, file := range []string{"skills/" + name + "/SKILL.md", "commands/" + name + ".md"} {
		for _, folder := range []string{transcript.Claude.Home.Path(h.Env), h.Path(".claude")} {
			raw, err := files.ReadPath(filepath.Join(folder, file), maxFileBytes)
			if err != nil || folder == "" {
				continue
			}
			// A block that never ends has no fields.
			parts, _ := text.SplitFrontMatter(string(text.Clean(raw)))
			if field(parts.YAML, "context") != "fork" {
				return ""
			}
			return cmp.Or(field(parts.YAML, "agent"), DefaultAgent)
		}
	}
	return ""
}

// field reads one `key: value` line. Claude Code accepts frontmatter that a YAML parser would refuse.
func field(block, key string) string {
	for line := range strings.Lines(block) {
		if value, found := strings.CutPrefix(line, key+":"); found {
			value, _, _ = strings.Cut(value, " #")
			return strings.Trim(value, " \t\n\"'")
		}
	}
	return ""
}

// maxContext is how many UTF-16 units of a hook's text reach the model. Of a longer text it sees only the start.
const maxContext = 10_000

// ReadFirst returns what must stand before a workflow that is too long to arrive whole, or "".
func ReadFirst(h *hub.Hub, workflow string, given []Skill) string {
	if len(utf16.Encode([]rune(workflow))) <= maxContext {
		return ""
	}
	request := "Your workflow is too long to be shown whole. Before anything else, read all of:"
	for _, skill := range given {
		request += "\n- " + h.Path(skill.File)
	}
	return request
}
