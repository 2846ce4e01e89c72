package habits_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/elliotchance/pie/v2"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/session/index"
	"hubsync/pipeline"
)

type fields = map[string]any

// spender is a person without a hub, whose model costs $5 for a million tokens of input and $0.50 from the cache.
type spender struct {
	t         *testing.T
	home, dir string
	at        time.Time
	session   string
	cached    int // the tokens of the session's context
}

func newSpender(t *testing.T) *spender {
	p := &spender{t: t, home: t.TempDir(), dir: filepath.Join(t.TempDir(), "tides"), at: fleettest.Start}
	require.NoError(t, os.MkdirAll(filepath.Join(p.dir, ".git"), 0o755))
	require.NoError(t, os.MkdirAll(filepath.Join(p.home, ".claude", "projects", "p"), 0o755))
	return p
}

func (p *spender) row(kind, name string, value fields) {
	p.at = p.at.Add(time.Second)
	row, err := json.Marshal(fields{"type": kind, "sessionId": p.session, "cwd": p.dir, "timestamp": p.at, name: value})
	require.NoError(p.t, err)
	path := filepath.Join(p.home, ".claude", "projects", "p", p.session+".jsonl")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(p.t, err)
	defer file.Close()
	_, err = file.Write(append(row, '\n'))
	require.NoError(p.t, err)
}

// begin starts a session of 30,000 tokens, which its first request writes to the cache for $6.25 a million.
func (p *spender) begin(attachments ...fields) {
	p.session, p.cached = fmt.Sprint("s", p.at.Unix()), 0
	p.row("user", "message", fields{"content": "Mend the tide table"})
	for _, attachment := range attachments {
		p.row("attachment", "attachment", attachment)
	}
	p.request(30_000)
}

func (p *spender) request(added int, blocks ...fields) {
	p.row("assistant", "message", fields{
		"id": fmt.Sprintf("msg_%024d", p.at.Unix()), "model": "claude-opus-5", "content": blocks,
		"usage": fields{"cache_read_input_tokens": p.cached, "cache_creation_input_tokens": added},
	})
	p.cached += added
}

func (p *spender) call(tool string, input fields, output string) {
	p.request(0, fields{"type": "tool_use", "id": "t", "name": tool, "input": input})
	p.row("user", "message", fields{"content": []fields{{"type": "tool_result", "tool_use_id": "t", "content": output}}})
	p.request(len(output) / 4)
}

func (p *spender) findings(rule string) []pipeline.Insight {
	env := hub.Env{Hostname: "alpha", Home: p.home, Now: func() time.Time { return p.at.Add(time.Hour) }}
	found, err := pipeline.FindInsights(p.t.Context(), env, nil, index.Filter{})
	require.NoError(p.t, err)
	return pie.Filter(found.Findings, func(f pipeline.Insight) bool { return f.Rule == rule })
}

func (p *spender) requireSaving(rule, subject string, usd float64) pipeline.Insight {
	found := p.findings(rule)
	require.Len(p.t, found, 1)
	require.Equal(p.t, subject, found[0].Subject)
	require.InDelta(p.t, usd, found[0].USD, 0.001)
	require.Contains(p.t, found[0].Fix, fmt.Sprintf("would have saved about $%.2f", usd))
	return found[0]
}

func TestSkillsAndServersThatAreNeverUsed(t *testing.T) {
	p, words := newSpender(t), strings.Repeat("word", 2000)
	loaded := []fields{
		{"type": "skill_listing", "content": "- ebb: " + words[8:] + "\n- flow: " + words},
		{"type": "mcp_instructions_delta", "addedBlocks": []string{"## my.sea\n" + words[10:], "## port\n" + words}},
	}
	for range 9 {
		p.begin(loaded...)
	}
	require.Empty(t, p.findings("unused-skills"), "nine sessions may be chance")

	p.begin(loaded...)
	p.call("Skill", fields{"skill": "flow"}, "")
	p.call("mcp__port__list", fields{}, "")
	const usd = 2000 * (10*6.25 + 4*0.50) / 1e6
	require.Equal(t, []string{"ebb"}, p.requireSaving("unused-skills", "skills that are never used", usd).Names)
	p.requireSaving("unused-mcp-server", "my_sea", usd)

	p.begin(fields{"type": "skill_listing", "content": "- flow: " + words})
	require.Empty(t, p.findings("unused-skills"), "the skill has been taken out")
}

func TestAHeavyInstructionFile(t *testing.T) {
	rules := strings.Repeat("rule\n", 10_000)
	const usd = 3 * 10_000 * 6.25 / 1e6 // for what lies beyond 10,000 bytes
	t.Run("as the client recorded it", func(t *testing.T) {
		p := newSpender(t)
		loaded := func(content string) fields {
			file := fields{"path": filepath.Join(p.dir, "docs", "rules.md"), "content": content}
			return fields{"type": "instructions", "files": []fields{file}}
		}
		for range 3 {
			p.begin(loaded(rules))
		}
		p.requireSaving("heavy-instructions", "docs/rules.md", usd)
		p.begin(loaded("rule"))
		require.Empty(t, p.findings("heavy-instructions"), "the file has been shortened")
	})
	t.Run("as it is on disk", func(t *testing.T) {
		p := newSpender(t)
		for range 3 {
			p.begin()
		}
		require.NoError(t, os.WriteFile(filepath.Join(p.dir, "CLAUDE.md"), []byte(rules), 0o600))
		p.requireSaving("heavy-instructions", "CLAUDE.md", usd)
		require.NoError(t, os.WriteFile(filepath.Join(p.dir, "CLAUDE.md"), []byte(rules+rules+rules), 0o600))
		require.Empty(t, p.findings("heavy-instructions"), "these sessions cannot have begun with so much")
	})
}

func TestALargeOutputCostsUntilTheContextIsCompacted(t *testing.T) {
	for subject, call := range map[string]func(p *spender, output string){
		"tables.json": func(p *spender, output string) {
			p.call("Read", fields{"file_path": filepath.Join(p.dir, "tables.json")}, output)
		},
		"npm run build": func(p *spender, output string) {
			p.call("Bash", fields{"command": "cd web && npm run build"}, output)
		},
	} {
		p := newSpender(t)
		for range 3 {
			require.Empty(t, p.findings("large-output"))
			p.begin()
			call(p, strings.Repeat("x", 40_000))
			p.request(0)
			p.cached = 30_000
			p.request(0)
		}
		p.requireSaving("large-output", subject, 3*7500*(6.25+0.50)/1e6)
	}
}

func TestReturningToALargeContextAfterAPause(t *testing.T) {
	p := newSpender(t)
	work := func(pause time.Duration, tokens int) {
		p.begin()
		p.request(tokens)
		p.at, p.cached = p.at.Add(pause), 0
		p.row("user", "message", fields{"content": "Go on"})
		p.request(30_000 + tokens)
	}
	for range 3 {
		work(time.Minute, 130_000)
		work(time.Hour, 20_000)
	}
	require.Empty(t, p.findings("cold-return"))
	for range 3 {
		work(time.Hour, 130_000)
	}
	p.requireSaving("cold-return", "returning to a large context", 3*100_000*6.25/1e6)
}
