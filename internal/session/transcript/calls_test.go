package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// session writes a file of rows, and gives each a time.
func session(t *testing.T, agent *Agent, name string, rows ...string) File {
	t.Helper()
	var content strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&content, `{"timestamp":"2031-03-04T10:00:%02dZ",%s}`+"\n", i%60, row)
	}
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	return written(t, File{Agent: agent, Name: name}, path, []byte(content.String()))
}

func rollout(t *testing.T, rows ...string) File {
	t.Helper()
	meta := `"type":"session_meta","payload":{"id":"s","cwd":"/srv/tides"}`
	return session(t, Codex, "rollout-s.jsonl", append([]string{meta}, rows...)...)
}

func response(payload string) string { return `"type":"response_item","payload":{` + payload + `}` }
func message(payload string) string  { return `"type":"event_msg","payload":{` + payload + `}` }
func item(fields string) string      { return message(`"type":"item_completed","item":{` + fields + `}`) }

func script(id, source string) string {
	return response(fmt.Sprintf(`"type":"custom_tool_call","name":"exec","call_id":%q,"input":%q`, id, source))
}

func printed(id string, parts ...string) string {
	for i, part := range parts {
		parts[i] = fmt.Sprintf(`{"text":%q}`, part)
	}
	output := strings.Join(parts, ",")
	return response(fmt.Sprintf(`"type":"custom_tool_call_output","call_id":%q,"output":[%s]`, id, output))
}

func textsOf(t *testing.T, file File, text func(*Event) string) (texts []string) {
	t.Helper()
	require.NoError(t, file.Read(t.Context(), &Cursor{}, func(e *Event) {
		if said := text(e); said != "" {
			texts = append(texts, said)
		}
	}))
	return texts
}

func TestEachCommandInACodexScriptIsACall(t *testing.T) {
	requireEvents(t, rollout(t,
		script("a", `// cmd: "not this"
			text(await tools.exec_command({workdir: "lib", "cmd": "grep \"a b\" x"})); text("cmd: 'nor this'");`),
		printed("a", "Script completed", `{"exit_code":2,"output":"no x"}`),
		script("b", "for (const one of [{cmd: 'tidec -q', workdir: '/srv'}, {cmd: `ls`}]) "+
			"text((await tools.exec_command(one)).output)"),
		printed("b", "Script completed", "zsh:1: command not found: tidec\n", "tide.py\n"),
		script("c", `text((await tools.exec_command({cmd: "cat build.log"})).output)`),
		printed("c", "Script completed", "zsh:1: command not found: tidec\n"),
	),
		`2 call shell grep "a b" x in /srv/tides/lib`, "3 result of 2 failed",
		"4 call shell tidec -q in /srv", "4 call shell ls in /srv/tides", "5 result of 4 failed", "5 result of 4",
		"6 call shell cat build.log in /srv/tides", "7 result of 6",
	)
}

func TestACommandIsEscalatedIfItsScriptAskedForThat(t *testing.T) {
	run := func(id, more string) []string {
		return []string{
			`"ordinal":1,` + script(id, `await tools.exec_command({cmd: "make `+id+`"`+more+`})`),
			`"ordinal":2,` + item(`"type":"CommandExecution","id":"c`+id+`","command":"make `+id+`","exit_code":0`),
			`"ordinal":3,` + printed(id, "Script completed"),
		}
	}
	file := rollout(t, append(run("a", `, sandbox_permissions: "require_escalated"`), run("b", "")...)...)
	require.Equal(t, []string{"make a true", "make b false"}, textsOf(t, file, func(e *Event) string {
		if e.Kind != KindCall {
			return ""
		}
		return fmt.Sprint(e.Call.Command, " ", e.Call.Escalated)
	}))
}

func TestAnErrorInAScriptsOwnCodeIsNotItsCommands(t *testing.T) {
	asked := script("a", `await tools.exec_command({cmd: "make"`)
	ended := printed("a", "Script failed", "Script error:\nSyntaxError: Unexpected end of input")
	requireEvents(t, rollout(t, asked, ended), "2 call shell make in /srv/tides", "3 result of 2 cancelled")
	requireEvents(t, rollout(t, `"ordinal":1,`+asked, `"ordinal":2,`+ended),
		"3 call in /srv/tides", "3 result of 3 failed")
}

func TestASlowCodexScriptEndsWithTheCallThatWaitsForIt(t *testing.T) {
	requireEvents(t, rollout(t,
		script("a", `text(await tools.exec_command({cmd: "make"}))`), printed("a", "Script running with cell ID 9\n"),
		response(`"type":"function_call","name":"wait","call_id":"w","arguments":"{\"cell_id\":\"9\"}"`),
		printed("w", "Script completed", `{"exit_code":2,"output":"Error 2"}`),
	), "2 call shell make in /srv/tides", "4 call in /srv/tides", "5 result of 2 failed", "5 result of 4")
}

func TestACommandThatCodexWasNotAllowedToRunIsNoFailure(t *testing.T) {
	const source = `text(await tools.exec_command({cmd: "ls"})); await tools.exec_command({cmd: "make deploy"})`
	const blocked = "Script error:\nCommand blocked by PreToolUse hook: not today"
	requireEvents(t, rollout(t, script("a", source), printed("a", "Script failed", "tide.py", blocked)),
		"2 call shell ls in /srv/tides", "2 call shell make deploy in /srv/tides", "3 result of 2", "3 result of 2 blocked")

	const numbered = `"ordinal":1,`
	requireEvents(t, rollout(t,
		numbered+script("a", source), numbered+item(`"type":"CommandExecution","id":"x","command":["ls"],"exit_code":0`),
		numbered+printed("a", "Script failed", "tide.py", blocked),
		numbered+response(`"type":"function_call","name":"exec_command","call_id":"b","arguments":"{\"cmd\":\"rm x\"}"`),
		numbered+item(`"type":"CommandExecution","id":"b","command":["rm","x"],"status":"failed"`),
		numbered+printed("b", `exec_command failed: Rejected("nobody to ask")`),
	),
		"3 call shell ls in /srv/tides", "3 result of 3", "4 call shell make deploy in /srv/tides", "4 result of 4 blocked",
		"5 call shell rm x in /srv/tides", "7 result of 5 blocked",
	)
}

func TestCodexsOtherItemsAreSearchableWithTheirOutcomeAndAuthor(t *testing.T) {
	file := rollout(t,
		item(`"type":"McpToolCall","id":"m","server":"sea","tool":"depth","arguments":{"at":"Dover"},`+
			`"status":"failed","result":{"content":[{"text":"no buoy"}],"isError":true}`),
		item(`"type":"Plan","id":"p","text":"First the neaps"`),
		message(`"type":"web_search_end","call_id":"ws","action":{"query":"spring tides"}`),
		response(`"type":"web_search_call","action":{"query":"spring tides"}`),
		item(`"type":"CommandExecution","id":"u","command":["sh","-c","tidec"],"source":"user_shell",`+
			`"status":"failed","exit_code":127,"aggregated_output":"not found"`),
	)
	s := requireEvents(t, file, "2 call in /srv/tides", "2 result of 2 failed", "3 reply First the neaps",
		"4 call in /srv/tides", "4 result of 4", `6 prompt ""`, `6 prompt ""`)
	require.True(t, s.PlanMode)
	require.Equal(t, []string{
		"Dover", "no buoy", "First the neaps", "spring tides", "<user_shell>tidec</user_shell>", "Exit code 127\nnot found",
	}, textsOf(t, file, (*Event).Text))
}

func TestGeminisCrashesRefusalsHookTextsAndLongOutputs(t *testing.T) {
	ran := func(id, status, output string) string {
		return fmt.Sprintf(`"id":%[1]q,"type":"gemini","toolCalls":[{"id":%[1]q,"name":"run_shell_command","status":%q,`+
			`"args":{"command":%[1]q},"result":[{"functionResponse":{"response":{"output":%[3]q}}}]}]`, id, status, output)
	}
	const long = "Output too large. For full output see: /home/u/.gemini/tmp/p/tool-outputs/"
	file := session(t, Gemini, "p/chats/session-s.jsonl", `"sessionId":"s"`,
		`"id":"1","type":"user","content":[{"text":"<hook_context>Mind</hook_context>"}]`,
		`"id":"2","type":"user","content":[{"text":"Mend it"},{"text":"<hook_context>Mind</hook_context>"}]`,
		ran("crash", "success", "Output: (empty)\nSignal: 11\nProcess Group PGID: 4\n\n<hook_context>Mind</hook_context>"),
		ran("refused", "error", "Tool execution blocked: not today"),
		ran("log", "success", "Output: log\nExit Code: 1\nthe end\nProcess Group PGID: 4"),
		ran("long", "success", long+"session-s/a.txt\nfirst"), ran("astray", "success", long+"../chats/session-s.jsonl\n"),
	)
	s := requireEvents(t, file, `2 prompt ""`, `3 prompt "Mend it"`, "4 call shell crash in", "4 result of 4 failed",
		"5 call shell refused in", "5 result of 5 blocked", "6 call shell log in", "6 result of 6",
		"7 call shell long in", "7 result of 7", "8 call shell astray in", "8 result of 8")
	require.Equal(t, "Mend it", s.Title)

	saved := filepath.Join(filepath.Dir(file.Path), "..", "tool-outputs", "session-s")
	require.NoError(t, os.MkdirAll(saved, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(saved, "a.txt"), []byte("the middle"), 0o600))
	whole := strings.Join(textsOf(t, file, file.WholeText), "\n")
	require.Contains(t, whole, "first\nthe middle")
	require.NotContains(t, whole, "sessionId")
	require.True(t, Gemini.Archives("p/tool-outputs/session-s/a.txt"))
	require.True(t, NamesSession("gemini/p/tool-outputs/session-"+claudeID+"/a.txt", claudeID))
}

func TestAnOlderClientsHookThatDeniedACallBlockedIt(t *testing.T) {
	requireEvents(t, session(t, Claude, "s.jsonl",
		`"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"npm i"}}]}`,
		`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","is_error":true,`+
			`"content":"Hook PreToolUse:Bash denied this tool"}]}`,
	), "1 call shell npm i in", "2 result of 1 blocked")
}

func TestAPromptTypedWhileClaudeWorksIsToldOnce(t *testing.T) {
	queue := func(operation, content string) string {
		row := `"type":"queue-operation","sessionId":"s","operation":` + strconv.Quote(operation)
		if content != "" {
			row += `,"content":` + strconv.Quote(content)
		}
		return row
	}
	enqueued, removed := queue("enqueue", "And the moon"), queue("remove", "")
	const attached = `"type":"attachment","attachment":{"type":"queued_command","prompt":"And the moon"}`
	const ordinary = `"type":"user","message":{"content":"And the moon"}`
	for name, rows := range map[string][]string{
		"removed":              {enqueued, removed},
		"among tasks":          {queue("enqueue", "<task-notification>done</task-notification>"), enqueued, removed, removed},
		"removed and attached": {enqueued, removed, attached},
		"attached and removed": {enqueued, attached, removed},
		"starts the next turn": {enqueued, queue("dequeue", ""), ordinary, queue("enqueue", `{"task_id":"1"}`), removed},
		"edited":               {queue("enqueue", "And the mon"), queue("popAll", "And the mon"), enqueued, removed},
	} {
		file := session(t, Claude, "s.jsonl", rows...)
		var at Position
		require.Equal(t, []string{"And the moon"}, textsOf(t, file, func(e *Event) string {
			at = e.At
			return e.Typed()
		}), name)

		shown := ""
		require.NoError(t, file.Page(t.Context(), at, func(e *Event) bool {
			shown = e.Typed()
			return false
		}))
		require.Equal(t, "And the moon", shown, name)
	}
}

func TestAnEditTellsWhatItWrote(t *testing.T) {
	claude := session(t, Claude, "s.jsonl",
		`"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"MultiEdit",`+
			`"input":{"edits":[{"old_string":"a","new_string":"ebb"},{"old_string":"b","new_string":"flood"}]}}]}`,
		`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t"}]},`+
			`"toolUseResult":{"userModified":true}`)
	require.Equal(t, []string{"ebb\nflood false", " true"},
		textsOf(t, claude, func(e *Event) string { return fmt.Sprint(e.Written(), " ", e.UserModified) }))

	codex := rollout(t,
		response(`"type":"custom_tool_call","name":"apply_patch","input":"*** Update File: a\n-low\n+ebb\n"`))
	require.Equal(t, []string{"ebb\n"}, textsOf(t, codex, (*Event).Written))
}

func TestALineThatIsStillBeingWrittenIsReadLaterWithoutStartingOver(t *testing.T) {
	file := session(t, Claude, "s.jsonl",
		`"type":"user","message":{"content":"one"}`, `"type":"user","message":{"content":"two"}`)
	content, err := os.ReadFile(file.Path)
	require.NoError(t, err)
	_, c := readAll(t, written(t, file, file.Path, content[:len(content)-9]))
	require.Equal(t, "[s:2: not a JSON object]", fmt.Sprint(c.Problems("s")))

	grown := written(t, file, file.Path, content)
	require.True(t, grown.Resumes(&c))
	var events []string
	require.NoError(t, grown.Read(t.Context(), &c, func(e *Event) { events = append(events, told(e)) }))
	require.Equal(t, []string{`2 prompt "two"`}, events)
	require.Empty(t, c.Problems("s"))
}

func TestACursorDoesNotGrowWithTheSession(t *testing.T) {
	var rows []string
	for i := range 2000 {
		id := fmt.Sprint("call", i)
		rows = append(rows, response(`"type":"function_call","name":"shell","call_id":"`+id+`","arguments":"{}"`),
			printed(id, "Process running with session ID 7"), item(`"type":"AgentMessage","content":"`+id+`"`))
	}
	_, c := readAll(t, rollout(t, rows...))
	stored, err := json.Marshal(c)
	require.NoError(t, err)
	require.Less(t, len(stored), 4<<10)
}

func TestALineOfTooManyValuesCostsOnlyItself(t *testing.T) {
	commas := strings.Repeat("0,", maxValues)
	events, c := readAll(t, session(t, Claude, "s.jsonl",
		`"type":"user","message":{"content":[`+commas+`0]}`, `"type":"user","note":"`+commas+`","message":{"content":"on"}`))
	require.Equal(t, []string{`2 prompt "on"`}, events)
	require.Equal(t, "[s:1: skipped: the line has more than the limit of a million values]", fmt.Sprint(c.Problems("s")))
}
