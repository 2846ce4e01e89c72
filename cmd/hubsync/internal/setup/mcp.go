package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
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
	// Early versions kept it under this name, and the client goes on using such a file.
	if older := filepath.Join(transcript.Claude.Home.Path(env), ".config.json"); files.Exists(older) {
		return older
	}
	return filepath.Join(cmp.Or(env.PathIn(transcript.Claude.Home.Variable), env.Home), ".claude.json")
}

// HasMCPServer reports whether Claude Code starts a server named hubsync in every folder.
func HasMCPServer(env hub.Env) bool {
	content, err := readMCPFile(env)
	return err == nil && gjson.GetBytes(content, mcpKey).Exists()
}

// AddMCPServer registers `hubsync mcp` and keeps every other byte. An entry of that name is left as it is.
func AddMCPServer(ctx context.Context, env hub.Env) error {
	return editMCPFile(ctx, env, func(content []byte) ([]byte, error) {
		if gjson.GetBytes(content, mcpKey).Exists() {
			return content, nil
		}
		return sjson.SetRawBytes(content, mcpKey, []byte(mcpEntry))
	})
}

func removeMCPServer(ctx context.Context, env hub.Env) error {
	return editMCPFile(ctx, env, func(content []byte) ([]byte, error) {
		if len(gjson.GetBytes(content, mcpServers).Map()) == 1 {
			return sjson.DeleteBytes(content, mcpServers)
		}
		return sjson.DeleteBytes(content, mcpKey)
	})
}

func checkMCPFile(env hub.Env) error {
	_, err := readMCPFile(env)
	return err
}

// editMCPFile changes the file while it holds Claude Code's own lock, so that neither loses a write of the other's.
func editMCPFile(ctx context.Context, env hub.Env, edit func([]byte) ([]byte, error)) error {
	file := mcpFile(env)
	unlock, err := lockAsClient(ctx, file)
	if err != nil {
		return err
	}
	defer unlock()
	return files.Update(file, maxMCPFileBytes, 0o600, func(raw []byte) ([]byte, error) {
		before, style, err := parseMCPFile(raw)
		if err != nil {
			return nil, brokenMCPFile(env, err)
		}
		after, err := edit(before)
		if err != nil || bytes.Equal(before, after) {
			return raw, err
		}
		return style.Encode(after), nil
	})
}

// staleLock is the age at which Claude Code takes a lock for that of a dead process. A live holder keeps touching it.
const staleLock = 10 * time.Second

// lockAsClient takes the lock that Claude Code's writers take: a folder beside the file.
func lockAsClient(ctx context.Context, file string) (unlock func(), err error) {
	lock := file + ".lock"
	if err := os.MkdirAll(filepath.Dir(lock), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*staleLock)
	defer cancel()
	for {
		if err := os.Mkdir(lock, 0o700); !errors.Is(err, fs.ErrExist) {
			return func() { _ = os.Remove(lock) }, err
		}
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > staleLock && os.Remove(lock) == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return nil, hint.With(fmt.Errorf("Claude Code holds the lock %s", lock), //nolint:staticcheck // It is a name.
				"run the command again; if no session is running, delete that folder first")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func readMCPFile(env hub.Env) ([]byte, error) {
	content, err := files.ReadPath(mcpFile(env), maxMCPFileBytes)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		content, _, err = parseMCPFile(content)
	}
	if err != nil {
		return nil, brokenMCPFile(env, err)
	}
	return content, nil
}

func brokenMCPFile(env hub.Env, err error) error {
	return hint.With(fmt.Errorf("%s: %w", mcpFile(env), err),
		"correct the file and run the command again; nothing was changed")
}

// parseMCPFile takes an empty file for an empty object.
func parseMCPFile(raw []byte) (content []byte, style text.Style, err error) {
	content, style, err = text.DecodeExactly(raw)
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
	}
	return content, style, err
}
