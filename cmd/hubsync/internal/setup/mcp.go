package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/internal/atomicfile"
	"hubsync/internal/bounded"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/transcript"
)

const (
	mcpServers = "mcpServers"
	mcpKey     = mcpServers + ".hubsync"
	// mcpEntry is what `claude mcp add --scope user hubsync -- hubsync mcp` writes.
	mcpEntry = `{"type": "stdio", "command": "hubsync", "args": ["mcp"], "env": {}}`

	maxMCPFileBytes = 64 << 20
)

// mcpFile holds Claude Code's own state, and the MCP servers that it starts in every folder.
func mcpFile(env hub.Env) string {
	return filepath.Join(cmp.Or(env.PathIn(transcript.Claude.Home.Variable), env.Home), ".claude.json")
}

// HasMCPServer reports whether Claude Code starts a server named hubsync in every folder.
func HasMCPServer(env hub.Env) bool {
	content, _, err := readMCPFile(env)
	return err == nil && gjson.GetBytes(content, mcpKey).Exists()
}

// AddMCPServer registers `hubsync mcp` and keeps every other byte. An entry of that name is left as it is.
func AddMCPServer(env hub.Env) error {
	return editMCPFile(env, func(content []byte) ([]byte, error) {
		if gjson.GetBytes(content, mcpKey).Exists() {
			return content, nil
		}
		return sjson.SetRawBytes(content, mcpKey, []byte(mcpEntry))
	})
}

func removeMCPServer(env hub.Env) error {
	return editMCPFile(env, func(content []byte) ([]byte, error) {
		if len(gjson.GetBytes(content, mcpServers).Map()) == 1 {
			return sjson.DeleteBytes(content, mcpServers)
		}
		return sjson.DeleteBytes(content, mcpKey)
	})
}

func checkMCPFile(env hub.Env) error {
	_, _, err := readMCPFile(env)
	return err
}

func editMCPFile(env hub.Env, edit func([]byte) ([]byte, error)) error {
	before, style, err := readMCPFile(env)
	if err != nil {
		return err
	}
	after, err := edit(before)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return atomicfile.Write(mcpFile(env), style.Encode(after), 0o600)
}

// readMCPFile takes a missing or empty file for an empty object.
func readMCPFile(env hub.Env) (content []byte, style text.Style, err error) {
	raw, err := bounded.ReadPath(mcpFile(env), maxMCPFileBytes)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		content, style, err = text.DecodeExactly(raw)
	}
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
	}
	servers := gjson.GetBytes(content, mcpServers)
	switch {
	case err != nil:
	case !gjson.ValidBytes(content) || !gjson.ParseBytes(content).IsObject():
		err = errors.New("it is not a valid JSON object")
	case servers.Type != gjson.Null && !servers.IsObject():
		err = errors.New(mcpServers + " must be an object")
	default:
		return content, style, nil
	}
	return nil, style, hint.With(fmt.Errorf("%s: %w", mcpFile(env), err),
		"correct the file and run the command again; nothing was changed")
}
