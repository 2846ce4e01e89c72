package transcript

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/hubpath"
	"hubsync/internal/skim"
	"hubsync/internal/toolcall"
)

var codexHome = Home{Default: ".codex", Variable: "CODEX_HOME"}

// Codex is Codex CLI, which writes YYYY/MM/DD/rollout-TIME-ID.jsonl. Its rows are {timestamp, type, payload}.
var Codex = &Agent{
	Name:     "codex",
	Title:    "Codex",
	Home:     codexHome,
	Folders:  []Folder{codexHome.folder("codex", "sessions"), codexHome.folder("codex-archived", "archived_sessions")},
	Archives: func(name string) bool { return isRollout(plainName(name)) || isRolloutMark(name) },
	Logins:   []string{"auth.json*", "shell_snapshots"},
	IsHome: func(name string, holds func(...string) bool) bool {
		return name == codexHome.Default || holds("sessions", "archived_sessions") && holds("auth.json", "config.toml")
	},
	History: []string{"history.jsonl"},
	Instructions: Instructions{
		Project: []string{"AGENTS.md", "AGENTS.override.md", ".agents/skills/*/SKILL.md", ".agents/skills/*/*/SKILL.md"},
		User:    []string{"AGENTS.md", "AGENTS.override.md", "skills/*/SKILL.md", "skills/*/*/SKILL.md"},
	},
	Place:      placeCodex,
	Command:    codexResume,
	ForksRefer: true,
	holds:      isRollout,
	begin:      beginCodex,
	row:        readCodex,
}

func isRollout(name string) bool {
	return strings.HasPrefix(path.Base(name), "rollout-") && path.Ext(name) == ".jsonl"
}

func isRolloutMark(name string) bool {
	return strings.HasPrefix(path.Base(name), "rollout-") && path.Ext(name) == fetchedExt
}

// placeCodex gives a file the folder of its day, which one that Codex has archived has lost.
func placeCodex(name string, _ Resumption) string {
	base := path.Base(name)
	day, _, _ := strings.Cut(strings.TrimPrefix(base, "rollout-"), "T")
	if _, err := time.Parse(time.DateOnly, day); err != nil {
		return name
	}
	return path.Join(strings.ReplaceAll(day, "-", "/"), base)
}

// codexResume names the folder, since Codex would otherwise keep the recorded one.
func codexResume(r Resumption) []string {
	if r.Fork {
		return []string{"codex", "-C", r.Dir, "fork", r.ID}
	}
	return []string{"codex", "-C", r.Dir, "resume", r.ID}
}

// codexState is what tells a row's meaning, and which rows are copies.
type codexState struct {
	// Lineage is the oldest session whose rows the file has. Old forks copy rows under
	// new times, so keys are made of this and of the Tokens that were used up to the row.
	Lineage string `json:",omitempty"`
	Tokens  int64  `json:",omitempty"`
	OwnFrom int64  `json:",omitempty"` // a subagent's rows before this ordinal are its parent's
	Metered bool   `json:",omitempty"` // requests have records of their own, which the running totals repeat
	// Script is the JavaScript that newer models wrap their calls in, until one of those shows up as an item.
	Script *Call `json:",omitempty"`
}

func beginCodex(r *reader) {
	const timeBytes = len("rollout-2031-03-04T16-15-00-")
	if id := r.Session.ID; len(id) > timeBytes {
		r.Session.ID, _, _ = strings.Cut(id[timeBytes:], "_")
	}
}

func readCodex(r *reader, data []byte) bool {
	var stamp, kind, payload, ordinal, id skim.Value
	c := skim.Over(data)
	for key := range c.Members() {
		switch string(key) {
		case "timestamp":
			stamp = c.Raw()
		case "type":
			kind = c.Raw()
		case "payload":
			payload = c.Raw()
		case "ordinal":
			ordinal = c.Raw()
		case "id":
			id = c.Raw()
		}
	}
	switch {
	case !c.Whole():
		return false
	case payload == nil && kind == nil && id != nil && stamp != nil && r.stamp(stamp):
		// The first versions wrote a header, and then bare items without times.
		codexMeta(r, data)
		r.Session.Start = r.time.UTC()
	case payload == nil && r.State.Understood:
		r.time = r.Session.Start
		codexBareItem(r, data)
	case payload == nil, ordinal != nil && ordinal.Int() < r.State.Codex.OwnFrom:
	case kind.Is("session_meta"):
		codexMeta(r, payload)
	case kind.Is("turn_context"):
		r.State.Dir = cmp.Or(payload.Get("cwd").Text(), r.State.Dir)
		r.State.Model = cmp.Or(payload.Get("model").Text(), r.State.Model)
		r.Session.PlanMode = r.Session.PlanMode || payload.Get("collaboration_mode", "mode").Is("plan")
	case kind.Is("token_usage_record") && r.stamp(stamp):
		r.State.Codex.Metered = true
		key := keyOf(payload.Get("response_id"), payload.Get("turn_id"), payload.Get("session_id"))
		codexUsage(r, key, payload.Get("model").Text(), payload.Get("usage"))
	case kind.Is("event_msg") && r.stamp(stamp):
		codexEvent(r, payload)
	case kind.Is("response_item") && r.stamp(stamp):
		codexResponse(r, payload)
	}
	return true
}

func codexMeta(r *reader, meta skim.Value) {
	s, state := &r.Session, &r.State.Codex
	first := state.Lineage == ""
	state.Lineage = cmp.Or(meta.Get("forked_from_id").Text(), meta.Get("id").Text(), s.ID)
	if !first {
		return
	}
	r.State.Understood = true
	r.name(meta.Get("id"))
	s.Dir, r.State.Dir = meta.Get("cwd").Text(), meta.Get("cwd").Text()
	s.Branch, s.Remote = meta.Get("git", "branch").Text(), meta.Get("git", "repository_url").Text()
	s.Parent = meta.Get("forked_from_id").Text()
	state.OwnFrom = meta.Get("subagent_history_start_ordinal").Int()
	spawner := meta.Get("source", "subagent", "thread_spawn", "parent_thread_id").Text()
	if root := cmp.Or(meta.Get("session_id").Text(), spawner); IsID(root) && root != s.ID {
		s.ID, s.Subagent, s.Parent = root, s.ID, ""
	}
}

func codexKey(r *reader, kind Kind, id, text []byte) Key {
	state := &r.State.Codex
	return keyOf([]byte(state.Lineage), []byte(kind), id).with(state.Tokens).withText(text)
}

func codexEvent(r *reader, event skim.Value) {
	switch string(event.Get("type").Bare()) {
	case "user_message":
		codexSaid(r, KindPrompt, nil, event.Get("message"))
	case "agent_message":
		codexSaid(r, KindReply, nil, event.Get("message"))
	case "item_completed":
		codexItem(r, event.Get("item"))
	case "token_count":
		state, info := &r.State.Codex, event.Get("info")
		total := info.Get("total_token_usage")
		used := tokens(total.Get("input_tokens")) + tokens(total.Get("output_tokens"))
		if used == 0 || used == state.Tokens {
			return
		}
		state.Tokens = used
		if !state.Metered {
			codexUsage(r, codexKey(r, KindUsage, nil, nil), "", info.Get("last_token_usage"))
		}
	}
}

// codexSaid tells of a prompt or a reply. Some versions write one as an event and as an item.
func codexSaid(r *reader, kind Kind, id, words skim.Value) {
	said := content{value: words}
	start := []byte(said.ends(OutputEndBytes))
	key := codexKey(r, kind, nil, start)
	isNew := r.first(key)
	if id != nil && !isNew && !r.State.Codex.Metered {
		return
	}
	key = key.and(id)
	if kind == KindPrompt {
		r.prompt(key, said, false)
	} else {
		r.emit(Event{Kind: kind, Key: key, content: said})
	}
}

// codexUsage takes the cached tokens out of the input, of which Codex counts them as a part.
func codexUsage(r *reader, key Key, model string, usage skim.Value) {
	if !r.isNewUsage(key, usage) {
		return
	}
	read, written := tokens(usage.Get("cached_input_tokens")), tokens(usage.Get("cache_write_input_tokens"))
	r.usage(key, Usage{
		Model:     cmp.Or(model, r.State.Model),
		Input:     max(0, tokens(usage.Get("input_tokens"))-read-written),
		Output:    tokens(usage.Get("output_tokens")),
		CacheRead: read, CacheWrite5m: written,
	})
}

// codexBareItem reads a row of the first versions, whose only prompts and replies are the model's own items.
func codexBareItem(r *reader, item skim.Value) {
	words := item.Get("content")
	said, line := content{value: words}, int64(r.at.Line)
	switch role := item.Get("role"); {
	case role.Is("assistant"):
		r.emit(Event{Kind: KindReply, Key: codexKey(r, KindReply, nil, words).with(line), content: said})
	case role.Is("user"):
		if start := said.ends(OutputEndBytes); strings.HasPrefix(start, "<environment_context>") {
			r.State.Dir = between(start, "cwd")
			r.Session.Dir = cmp.Or(r.Session.Dir, r.State.Dir)
		}
		r.prompt(codexKey(r, KindPrompt, nil, words).with(line), said, false)
	default:
		codexResponse(r, item)
	}
}

// codexResponse reads a call as the model made it, or the output that the model was given.
func codexResponse(r *reader, item skim.Value) {
	id := item.Get("call_id")
	switch string(item.Get("type").Bare()) {
	case "function_call":
		codexCall(r, id, item.Get("name").Text(), skim.Value(item.Get("arguments").Text()))
	case "custom_tool_call":
		codexCall(r, id, item.Get("name").Text(), item.Get("input"))
	case "local_shell_call":
		codexCall(r, id, "shell", item.Get("action"))
	case "function_call_output", "custom_tool_call_output":
		codexOutput(r, id, item.Get("output"))
	}
}

func codexCall(r *reader, id skim.Value, tool string, input skim.Value) {
	call := &Call{ID: id.Text(), Call: toolcall.Call{Tool: tool}}
	call.Key = codexKey(r, KindCall, id, input)
	text := content{value: input}
	switch tool {
	case "exec":
		call.Command, call.Time, call.Line = field(input), r.time, r.at.Line
		r.State.Codex.Script = call
		r.first(keyOf(id))
		return
	case "shell", "shell_command", "exec_command", "container.exec":
		command := input.Get("cmd")
		if command == nil {
			command = input.Get("command")
		}
		call.Op, call.Command = toolcall.Shell, codexCommand(command)
		if dir := input.Get("workdir").Text(); dir != "" {
			call.Dir = hubpath.Place{Cwd: r.State.Dir}.Relative(dir)
		}
		if command.Bare() != nil {
			text.value = command
		}
	case "read_file", "view_image":
		call.Op, call.Path = toolcall.Read, field(input.Get("file_path"))+field(input.Get("path"))
	case "grep_files", "list_dir":
		call.Op, call.Path = toolcall.Search, field(input.Get("dir_path"))+field(input.Get("path"))
	case "spawn_agent":
		call.Op = toolcall.Subagent
	}
	if tool == "apply_patch" || strings.HasPrefix(call.Command, "apply_patch") {
		call.Op, call.Command, call.Path = toolcall.Edit, "", patchedFile(text.ends(OutputEndBytes))
	}
	r.call(call, text)
}

// codexCommand returns a command line, from a string or from words such as bash -lc LINE.
func codexCommand(command skim.Value) string {
	if command.Bare() != nil {
		return field(command)
	}
	var words []string
	for word := range command.Ends(maxFieldBytes).Items() {
		words = append(words, field(word))
	}
	if last := len(words) - 1; last >= 2 && slices.Contains([]string{"-c", "-lc", "-Command", "/c"}, words[last-1]) {
		return words[last]
	}
	return shellquote.Join(words...)
}

// patchedFile returns the first file of a patch, which may still be quoted in a script.
func patchedFile(patch string) string {
	_, file, _ := strings.Cut(patch, " File: ")
	file, _, _ = strings.Cut(file, "\n")
	file, _, _ = strings.Cut(file, `\n`+"@@")
	file, _, _ = strings.Cut(file, `\n+`)
	file, _, _ = strings.Cut(file, `\n*`)
	return strings.TrimSpace(file)
}

func codexOutput(r *reader, id, output skim.Value) {
	e := Event{content: content{value: output}}
	text := e.Ends(OutputEndBytes)
	if script := r.State.Codex.Script; script != nil && id.Is(script.ID) {
		codexScriptEnded(r, script, text, e)
		return
	}
	e.Call = r.answered(id.Bare())
	// An item has told of it already.
	if e.Call == nil && !r.first(keyOf(id)) {
		return
	}
	head, _, _ := strings.Cut(text, "Output:\n")
	if strings.HasPrefix(text, `{"output":`) {
		inner := skim.Value(output.Text())
		e.content.value = inner.Get("output")
		head = "Exit code: " + string(inner.Get("metadata", "exit_code"))
	}
	e.Outcome = codexOutcome(head)
	if e.Call != nil && strings.Contains(head, "Process running with session ID") {
		// Its item may yet tell how it ends, and that result must not pass for a copy of this one.
		r.Waiting = append(r.Waiting, e.Call)
		e.Key = 1
	}
	r.result(id.Bare(), e)
}

// codexOutcome reads the lines that Codex puts before a tool's own output.
func codexOutcome(head string) Outcome {
	for _, mark := range []string{"Process exited with code ", "Exit code: "} {
		if _, code, found := strings.Cut(head, mark); found {
			if code == "" || code[0] == '0' {
				return Succeeded
			}
			return Failed
		}
	}
	if stopped := toolcall.Stopped(head); stopped != "" {
		return Outcome(stopped)
	}
	first, _, _ := strings.Cut(head, "\n")
	if strings.HasPrefix(first, "aborted") {
		return Interrupted
	}
	if strings.HasPrefix(first, "failed") || strings.Contains(first, " failed") ||
		strings.HasPrefix(first, "unsupported") {
		return Failed
	}
	return Succeeded
}

// codexScriptEnded tells of a script that has no item to speak for it, such as one whose patch did not apply.
func codexScriptEnded(r *reader, script *Call, output string, e Event) {
	r.State.Codex.Script = nil
	failed := strings.HasPrefix(output, "Script failed")
	if script.Op != "" && !failed {
		return
	}
	source := script.Command
	script.Op, script.Command = "", ""
	if strings.Contains(source, "tools.apply_patch(") {
		script.Tool, script.Op, script.Path = "apply_patch", toolcall.Edit, patchedFile(source)
	}
	if failed {
		_, cause, _ := strings.Cut(output, "Script error:")
		e.Outcome = outcomeOf(content{plain: cause})
	}
	r.call(script, content{plain: source})
	r.result([]byte(script.ID), e)
}

func codexItem(r *reader, item skim.Value) {
	call, input := &Call{}, content{}
	var output skim.Value
	switch string(item.Get("type").Bare()) {
	case "UserMessage":
		codexSaid(r, KindPrompt, item.Get("id"), item.Get("content"))
		return
	case "AgentMessage":
		codexSaid(r, KindReply, item.Get("id"), item.Get("content"))
		return
	case "CommandExecution":
		call.Call = toolcall.Call{Tool: "exec_command", Op: toolcall.Shell, Command: codexCommand(item.Get("command"))}
		call.Dir = folderOfURL(item.Get("cwd").Text())
		input.plain, output = call.Command, item.Get("aggregated_output")
	case "FileChange":
		call.Call = toolcall.Call{Tool: "apply_patch", Op: toolcall.Edit}
		input.value, output = item.Get("changes"), item.Get("stdout")
		for file := range skim.Over(input.value).Members() {
			call.Path = cmp.Or(call.Path, skim.Value(`"`+string(file)+`"`).Text())
		}
		if item.Get("status").Is("failed") {
			output = item.Get("stderr")
		}
	default:
		return
	}
	id := item.Get("id")
	if !slices.ContainsFunc(r.Waiting, func(waiting *Call) bool { return id.Is(waiting.ID) }) {
		if script := r.State.Codex.Script; script != nil {
			script.Op = call.Op
		}
		call.ID, call.Key = id.Text(), codexKey(r, KindCall, id, nil)
		r.call(call, input)
	}
	r.first(keyOf(id))
	e := Event{content: content{value: output}}
	switch status := item.Get("status"); {
	case status.Is("declined"):
		e.Outcome = Rejected
	case status.Is("failed"), item.Get("exit_code").Int() != 0:
		e.Outcome = Failed
	}
	r.result(id.Bare(), e)
}

func folderOfURL(dir string) string {
	address, err := url.Parse(dir)
	if err != nil || address.Scheme != "file" {
		return dir
	}
	if windows := strings.TrimPrefix(address.Path, "/"); hubpath.HasDrive(windows) {
		return windows
	}
	return address.Path
}
