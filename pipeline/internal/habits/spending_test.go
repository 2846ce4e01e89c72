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

func (p *spender) findings(rule string, projects ...string) []pipeline.Insight {
	env := hub.Env{Hostname: "alpha", Home: p.home, Now: func() time.Time { return p.at.Add(time.Hour) }}
	found, err := pipeline.FindInsights(p.t.Context(), env, nil, index.Filter{Projects: projects})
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

func TestASkillThatAnotherProjectUsesIsNotCalledUnused(t *testing.T) {
	p := newSpender(t)
	for range 10 {
		p.begin(fields{"type": "skill_listing", "content": "- ebb: " + strings.Repeat("word", 2000)})
	}
	require.Len(t, p.findings("unused-skills", "tides"), 1)
	p.dir = "/srv/moon"
	p.begin()
	p.call("Skill", fields{"skill": "ebb"}, "")
	require.Empty(t, p.findings("unused-skills", "tides"))
}

// codex writes a session of Codex from the types and payloads of its rows. Its model costs $5 for a million tokens.
func (p *spender) codex(rows ...[2]any) {
	id := fmt.Sprintf("0199aaaa-0000-7000-8000-%012d", p.at.Unix())
	rows = append([][2]any{
		{"session_meta", fields{"id": id, "cwd": p.dir}}, {"turn_context", fields{"model": "gpt-5.5"}},
	}, rows...)
	var content []byte
	for _, row := range rows {
		p.at = p.at.Add(time.Second)
		line, err := json.Marshal(fields{"timestamp": p.at, "type": row[0], "payload": row[1]})
		require.NoError(p.t, err)
		content = append(append(content, strings.ReplaceAll(string(line), "SESSION", id)...), '\n')
	}
	dir := filepath.Join(p.home, ".codex", "sessions")
	require.NoError(p.t, os.MkdirAll(dir, 0o755))
	require.NoError(p.t, os.WriteFile(filepath.Join(dir, "rollout-2031-03-04T10-00-00-"+id+".jsonl"), content, 0o600))
}

func codexMessage(role, words string) [2]any {
	return [2]any{"response_item", fields{"type": "message", "role": role, "content": []fields{{"text": words}}}}
}

func codexRequest(input int) [2]any {
	usage := fields{"input_tokens": input}
	return [2]any{"token_usage_record", fields{"response_id": fmt.Sprint("SESSION", input), "usage": usage}}
}

func codexCommand(line, output string) [2]any {
	item := fields{"type": "CommandExecution", "id": "c", "command": line, "exit_code": 0, "aggregated_output": output}
	return [2]any{"event_msg", fields{"type": "item_completed", "item": item}}
}

func TestCodexsSkillsAreUsedByNameOrByReadingTheirFiles(t *testing.T) {
	p, words := newSpender(t), strings.Repeat("word", 4000)
	listing := codexMessage("developer", "<skills_instructions>\n### Skill roots\n- r0: /srv/skills\n"+
		"### Available skills\n- ebb: "+words[8:]+"\n- flow: "+words+"\n- neap: "+words+"\n</skills_instructions>")
	for range 8 {
		p.codex(listing, codexRequest(30_000))
	}
	p.codex(listing, codexMessage("user", "<skill>\n<name>flow</name>\n</skill>"), codexRequest(30_000))
	p.codex(listing, codexRequest(30_000), codexCommand("cat /srv/skills/neap/SKILL.md notes.md", ""))

	found := p.requireSaving("unused-skills", "skills that are never used", 10*4000*5/1e6)
	require.Equal(t, []string{"ebb"}, found.Names)
	require.Contains(t, found.Fix, "`[[skills.config]]`")
}

func TestCodexIsGivenALimitForLargeResultsThatDoNotRecur(t *testing.T) {
	p := newSpender(t)
	for range 3 {
		// The transcript has far more of the output than the 15,000 tokens that the model was given.
		p.codex(codexRequest(30_000), codexCommand("rg tide", strings.Repeat("x", 400_000)), codexRequest(45_000))
	}
	found := p.requireSaving("output-limit", "tool_output_token_limit", 3*10_000*5/1e6)
	require.Contains(t, found.Summary, "about 60,000 characters")
	require.Empty(t, p.findings("large-output"))

	settings := filepath.Join(p.home, ".codex", "config.toml")
	require.NoError(t, os.WriteFile(settings, []byte("tool_output_token_limit = 8000\n"), 0o600))
	require.Empty(t, p.findings("output-limit"))
}

func TestAProjectsLargeSourceFilesAreOneFinding(t *testing.T) {
	p := newSpender(t)
	for range 3 {
		for file, size := range map[string]int{"ebb.go": 30_000, "flow.go": 50_000} {
			p.begin()
			p.call("Read", fields{"file_path": filepath.Join(p.dir, file)}, strings.Repeat("x", size))
		}
	}
	found := p.requireSaving("large-output", "flow.go", 3*(5000+10_000)*6.25/1e6)
	require.Contains(t, found.Fix, "Search large files, such as `flow.go`, `ebb.go`, and read only")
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
