package mcp

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/internal/base/files"
	"hubsync/internal/session/transcript"
)

// This file knows how each client differs from the protocol's plain use.

// caller returns the id of the session that makes a request, or "" if the client does not tell.
func (s *Server) caller(request *mcp.CallToolRequest) string {
	if thread, fromCodex := request.Params.Meta["threadId"].(string); fromCodex {
		return thread
	}
	// Claude Code keeps a server running after /clear, so the variable goes stale. Its note on its process does not.
	const maxNoteBytes = 1 << 20
	file := filepath.Join(transcript.Claude.Home.Path(s.Env), "sessions", fmt.Sprint(os.Getppid(), ".json"))
	note, _ := files.ReadPath(file, maxNoteBytes) // older versions write none
	return cmp.Or(gjson.GetBytes(note, "sessionId").Str, s.Env.Getenv("CLAUDE_CODE_SESSION_ID"))
}

// CodexHome returns the home of the Codex that started this process with that PATH, or "".
// Codex passes no CODEX_HOME to a server, but it puts a folder below its home on the PATH.
func CodexHome(path string) string {
	for _, dir := range filepath.SplitList(path) {
		tmp := filepath.Dir(filepath.Dir(dir))
		if strings.HasPrefix(filepath.Base(dir), "codex-arg0") && filepath.Base(tmp) == "tmp" {
			return filepath.Dir(tmp)
		}
	}
	return ""
}

// dropSchedulingArgument removes what Gemini CLI adds to every tool for its own use, and then passes on.
func dropSchedulingArgument(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, isCall := request.(*mcp.CallToolRequest); isCall && call.Params != nil {
			if rest, err := sjson.DeleteBytes(call.Params.Arguments, "wait_for_previous"); err == nil {
				call.Params.Arguments = rest
			}
		}
		return next(ctx, method, request)
	}
}
