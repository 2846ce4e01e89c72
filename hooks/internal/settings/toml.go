package settings

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/session/transcript"
)

// This file edits Codex's config.toml. No library writes TOML back as it was, so a table is appended or cut out as
// text, and the result is parsed again to be sure that nothing else has changed.

const serversTable = "mcp_servers"

// tomlFile is a file's text, and the values that it stands for.
type tomlFile struct {
	text   string
	style  text.Style
	values map[string]any
}

func (f File) parseTOML(raw []byte) (tomlFile, error) {
	content, style, err := text.DecodeExactly(raw)
	parsed := tomlFile{text: string(content), style: style, values: map[string]any{}}
	if err == nil {
		err = toml.Unmarshal(content, &parsed.values)
	}
	if syntax, bad := errors.AsType[*toml.DecodeError](err); bad {
		line, _ := syntax.Position()
		err = fmt.Errorf("line %d: not valid TOML: %w", line, syntax)
	}
	if err != nil {
		return parsed, f.broken(err)
	}
	return parsed, nil
}

// table returns the table at a path of keys, or nil.
func (t tomlFile) table(keys ...string) map[string]any {
	found := t.values
	for _, key := range keys {
		found, _ = found[key].(map[string]any)
	}
	return found
}

// withoutServer takes hubsync's server out of the values, and returns them.
func (t tomlFile) withoutServer() map[string]any {
	delete(t.table(serversTable), serverName)
	if len(t.table(serversTable)) == 0 {
		delete(t.values, serversTable)
	}
	return t.values
}

func (f File) addServerTable(raw []byte) ([]byte, error) {
	before, err := f.parseTOML(raw)
	if err != nil || before.table(serversTable, serverName) != nil {
		return raw, err
	}
	table := "[" + serversTable + "." + serverName + "]\ncommand = \"hubsync\"\nargs = [\"mcp\"]\n"
	if f.Agent.Setup.ClearsEnvironment {
		table += `env_vars = ["` + strings.Join(serverVariables(), `", "`) + "\"]\n"
	}
	switch {
	case before.text == "":
	case strings.HasSuffix(before.text, "\n"):
		table = "\n" + table
	default:
		table = "\n\n" + strings.TrimSuffix(table, "\n")
	}
	return f.checked(before, before.text+table, true)
}

// serverVariables say where the sessions, the hub and the primary are.
func serverVariables() []string {
	names := []string{"XDG_DATA_HOME", "XDG_CACHE_HOME", "SSH_AUTH_SOCK", "HUBSYNC_MACHINE", "HUBSYNC_SSH_CONFIG"}
	for _, agent := range transcript.Agents() {
		names = append(names, agent.Home.Variable)
	}
	return names
}

func (f File) removeServerTable(raw []byte) ([]byte, error) {
	before, err := f.parseTOML(raw)
	if err != nil || before.table(serversTable, serverName) == nil {
		return raw, err
	}
	ourHeader := regexp.MustCompile(`^\[\s*["']?` + serversTable + `["']?\s*\.\s*["']?` + serverName + `["']?\s*[.\]]`)
	var kept []string
	isOurs, start := false, 0
	for line := range strings.Lines(before.text) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "[") {
			isOurs, start = ourHeader.MatchString(trimmed), len(kept)
			if isOurs && start > 0 && strings.TrimSpace(kept[start-1]) == "" {
				start-- // the blank line that came with the table
			}
		}
		kept = append(kept, line)
		// Comments after the table's last key belong to what follows.
		if isOurs && trimmed != "" && !strings.HasPrefix(trimmed, "#") {
			kept = slices.Delete(kept, start, len(kept))
		}
	}
	after := strings.Join(kept, "")
	if !strings.HasSuffix(before.text, "\n") {
		after = strings.TrimSuffix(after, "\n")
	}
	return f.checked(before, after, false)
}

// checked returns the edited file, if it differs from the one before in hubsync's server alone.
func (f File) checked(before tomlFile, edited string, hasServer bool) ([]byte, error) {
	raw := before.style.Encode([]byte(edited))
	after, err := f.parseTOML(raw)
	isDone := err == nil && hasServer == (after.table(serversTable, serverName) != nil)
	if isDone && reflect.DeepEqual(before.withoutServer(), after.withoutServer()) {
		return raw, nil
	}
	return nil, hint.With(fmt.Errorf("%s: %s is written in a way that hubsync cannot edit", f.Name, serversTable),
		"write each server as a table [%s.NAME], and run the command again", serversTable)
}
