package transcript

import (
	"path"
	"strings"

	"hubsync/internal/hub"
)

// agentOf goes by a file's folder and name, never by its content.
func agentOf(file File) *Agent {
	base := path.Base(file.Name)
	if strings.HasPrefix(base, ".") || isTrace(base) {
		return nil
	}
	if amongRecords(file) && !isUUID(stem(base)) && !strings.HasPrefix(base, "agent-") {
		return nil
	}
	for _, agent := range Agents() {
		if agent.holds(file.Name) && (agent != Claude || claudeMayBeIn(file.Folder)) {
			return agent
		}
	}
	return nil
}

// claudeMayBeIn keeps other agents' logs from passing for Claude Code's transcripts, which can have any name.
func claudeMayBeIn(folder string) bool {
	agent := AgentIn(folder)
	return agent == nil || agent == Claude
}

// amongRecords also knows the hooks' folder where a config gave it another name, by the folder for unshared records.
func amongRecords(file File) bool {
	return file.Folder == HubFolder || strings.HasPrefix(file.Name, path.Base(hub.UnsharedDir)+"/")
}

func holdsRecords(file File) bool {
	base := strings.ToLower(path.Base(file.Name))
	return isTrace(base) || amongRecords(file) && strings.HasSuffix(base, ".jsonl") && base[0] != '.'
}

func isTrace(base string) bool {
	base = strings.ToLower(base)
	return strings.HasPrefix(base, "session_") && (strings.HasSuffix(base, ".jsonl") || strings.HasSuffix(base, ".json"))
}

// plainName takes off what compression and the archive's versions add to a name.
func plainName(name string) string {
	for {
		switch ext := strings.ToLower(path.Ext(name)); {
		case ext == ".gz", ext == ".zst", strings.HasPrefix(ext, ".~") && strings.HasSuffix(ext, "~"):
			name = name[:len(name)-len(ext)]
		default:
			return name
		}
	}
}

func stem(name string) string {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return stem
}

func isUUID(s string) bool { return len(s) == 36 && strings.Count(s, "-") == 4 && s[8] == '-' }
