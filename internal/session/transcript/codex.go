package transcript

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/session/toolcall"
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
	History:   []string{"history.jsonl"},
	Worktrees: "worktrees",
	Instructions: Instructions{
		Project: []string{"AGENTS.md", "AGENTS.override.md", ".agents/skills/*/SKILL.md", ".agents/skills/*/*/SKILL.md"},
		User:    []string{"AGENTS.md", "AGENTS.override.md", "skills/*/SKILL.md", "skills/*/*/SKILL.md"},
	},
	Profile: []ProfileFolder{sharedSkills, {
		Home: codexHome,
		Files: []string{
			"AGENTS.md", "AGENTS.override.md", "rules/*.rules", "skills/*/**/*", "prompts/*.md", "agents/**/*.toml",
		},
		Guards: []string{"rules/*.rules"},
	}},
	otherHomes: []string{".codex?*"},
	titles:     "session_index.jsonl",
	Place:      placeCodex,
	Command:    codexResume,
	Unarchive:  func(id string) []string { return []string{"codex", "unarchive", id} },
	ForksRefer: true,
	holds:      isRollout,
	newFormat:  func(r *reader) format { return &codexReader{reader: r} },
	Hooks:      codexHooks,
	Setup:      codexSetup,
	Advice: Advice{
		Compact:      "/compact",
		FormatOnEdit: "a PostToolUse hook on `apply_patch` in `.codex/hooks.json`",
		HideSkills: "Give each a `[[skills.config]]` table with its `name` and `enabled = false` " +
			"in `~/.codex/config.toml`.",
		OutputLimit: "tool_output_token_limit", SettingsFile: "config.toml",
	},
}

// codexSetup must stay as it is. Codex asks the user again for a hook whose entry has changed in any way.
var codexSetup = Setup{
	HooksFile: "hooks.json",
	Events: []Subscription{
		{Event: SessionStart}, {Event: PromptSubmit}, {PreToolUse, "Bash"}, {Event: PermissionRequest},
		{PostToolUse, "Bash"}, {Event: SubagentStart}, {Event: Stop}, {Event: SessionEnd},
	},
	Timeout:           30,
	ServersFile:       "config.toml",
	ClearsEnvironment: true,
	SwitchFile:        "config.toml",
	Switches:          []string{"features.hooks", "features.codex_hooks"},
	TrustFile:         "config.toml",
	Trust:             "Codex skips hubsync's hooks until you trust them, so it gets no lessons and no command is refused",
	HowToTrust:        "start `codex`, and trust them when it asks or in `/hooks`",
}

var codexHooks = HookFormat{
	// The events at a session's start and end have no turn.
	sent: func(payload gjson.Result) bool {
		return payload.Get("turn_id").Exists() ||
			strings.HasPrefix(filepath.Base(payload.Get("transcript_path").Str), "rollout-")
	},
	translate: func(payload gjson.Result, e *HookEvent) {
		if e.Name == PostToolUse && e.Call.Op == toolcall.Shell {
			if codexItem(e.Transcript, payload.Get("tool_use_id").Str).Get("exit_code").Int() != 0 {
				e.Outcome = toolcall.Failed
			}
		}
	},
}

// codexItem finds a call that has just ended near the end of its transcript. The event itself has no exit code.
func codexItem(transcript, id string) (item gjson.Result) {
	// The row holds the command's output, so the second try is for a long one.
	for _, size := range []int64{32 << 10, 4 << 20} {
		end := endOf(transcript, size)
		for row := range bytes.Lines(end) {
			if id != "" && bytes.Contains(row, []byte(id)) && gjson.GetBytes(row, "payload.item.id").Str == id {
				item = gjson.GetBytes(row, "payload.item")
			}
		}
		if item.Exists() || int64(len(end)) < size {
			break
		}
	}
	return item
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

type codexReader struct {
	*reader `json:"-"`
	// Lineage is the oldest session whose rows the file has. Old forks copy rows under
	// new times, so keys are made of this and of the Tokens that were used up to the row.
	Lineage string `json:",omitempty"`
	Tokens  int64  `json:",omitempty"`
	OwnFrom int64  `json:",omitempty"` // a subagent's rows before this ordinal are its parent's
	Metered bool   `json:",omitempty"` // requests have records of their own, which the running totals repeat
	Tier    string `json:",omitempty"` // the service tier that the thread asks for
	// CopiedTurn is when the present turn began, if that was before this fork did and its rows are the Parent's.
	CopiedTurn time.Time `json:",omitzero"`
	Forked     time.Time `json:",omitzero"`
	// Scripts are those that have not ended, the latest last.
	Scripts []*codexScript `json:",omitempty"`

	// itemized is set for the numbered rows of versions that write an item for each command when it ends.
	itemized bool
}

func (r *codexReader) begin() {
	const timeBytes = len("rollout-2031-03-04T16-15-00-")
	if id := r.Session.ID; len(id) > timeBytes {
		r.Session.ID, r.Session.Segment, _ = strings.Cut(id[timeBytes:], "_")
	}
}

func (r *codexReader) read(row *value) {
	stamp, kind, payload, ordinal := row.get("timestamp"), row.get("type"), row.get("payload"), row.get("ordinal")
	r.itemized = ordinal != nil
	switch {
	case payload == nil && kind == nil && row.get("id") != nil && stamp != nil && r.stamp(stamp):
		// The first versions wrote a header, and then bare items without times.
		r.meta(row)
		r.Session.Start = r.time.UTC()
	case payload == nil && r.State.Understood:
		r.time = r.Session.Start
		r.bareItem(row)
	case payload == nil, ordinal != nil && ordinal.number() < r.OwnFrom:
	case kind.is("session_meta"):
		if r.Lineage == "" && r.Session.Segment != "" && r.stamp(stamp) {
			r.continueBase(payload)
		}
		r.meta(payload)
		if r.Forked.IsZero() && payload.get("forked_from_id") != nil && r.stamp(stamp) {
			r.Forked = r.time
		}
	case kind.is("turn_context"):
		r.State.Dir = cmp.Or(payload.get("cwd").text(), r.State.Dir)
		r.State.Model = cmp.Or(payload.get("model").text(), r.State.Model)
		if tier := payload.get("service_tier"); tier != nil {
			r.Tier = codexTier(tier.text())
		}
		r.Session.PlanMode = r.Session.PlanMode || payload.get("collaboration_mode", "mode").is("plan")
	case kind.is("token_usage_record") && r.stamp(stamp):
		r.Metered = true
		key := keyOf(payload.get("response_id"), payload.get("turn_id"), payload.get("session_id"))
		r.request(key, payload.get("model").text(), payload.get("usage"))
	case kind.is("event_msg") && r.stamp(stamp):
		r.eventMessage(payload)
	case kind.is("response_item") && r.stamp(stamp):
		r.response(payload)
	}
}

func (r *codexReader) meta(meta *value) {
	s, first := &r.Session, r.Lineage == ""
	r.Lineage = cmp.Or(meta.get("forked_from_id").text(), meta.get("id").text(), s.ID)
	if !first {
		return
	}
	r.State.Understood = true
	r.name(meta.get("id"))
	s.Dir, r.State.Dir = meta.get("cwd").text(), meta.get("cwd").text()
	s.Branch, s.Remote = meta.get("git", "branch").text(), meta.get("git", "repository_url").text()
	s.Parent = meta.get("forked_from_id").text()
	r.OwnFrom = meta.get("subagent_history_start_ordinal").number()
	spawner := meta.get("source", "subagent", "thread_spawn", "parent_thread_id").text()
	if root := cmp.Or(meta.get("session_id").text(), spawner); IsID(root) && root != s.ID {
		s.ID, s.Subagent, s.Parent = root, s.ID, ""
		// Its first prompt may be a copy of its parent's, so it goes by the name of its task.
		_, task := path.Split(meta.get("agent_path").text())
		s.Title = titleOf(task)
	}
}

// continueBase reads the header of the file that Codex starts when a prompt is edited.
// That file is the session's current one even before it has a turn.
func (r *codexReader) continueBase(meta *value) {
	s, base := &r.Session, meta.get("history_base")
	s.Start, s.End = r.time.UTC(), r.time.UTC()
	s.Base = Base{base.get("thread_id").text(), base.get("end_byte_offset").count(), 0}
	if s.Base.Segment == meta.get("id").text() {
		s.Base.Segment = ""
	}
	s.Base.Lines = int(min(base.get("end_ordinal_exclusive").count(), math.MaxInt32/2))
	r.Lines += s.Base.Lines
}

func (r *codexReader) key(kind Kind, id string, sum uint32) Key {
	return keyOf().and([]byte(r.Lineage), []byte(kind), []byte(id)).with(r.Tokens).with(int64(sum))
}

// isFirst reports whether nothing else has just told of the end of the call with this id.
func (r *codexReader) isFirst(id string) bool { return r.first(keyOf().and([]byte(id))) }

// maxCopyTime is far more than a fork takes to copy its parent's rows.
const maxCopyTime = time.Minute

func (r *codexReader) eventMessage(event *value) {
	switch id := event.get("call_id").text(); string(event.get("type").bytes()) {
	case "thread_name_updated":
		r.title(event.get("thread_name").text())
	case "user_message":
		r.said(KindPrompt, nil, event.get("message"))
	case "agent_message":
		r.said(KindReply, nil, event.get("message"))
	case "item_completed":
		r.item(event.get("item"))
	case "patch_apply_end":
		// The output of a patch that the model sent directly follows, and says more.
		if !r.isWaiting(id) {
			r.fileChange(id, event)
		}
	case "mcp_tool_call_end":
		if result := event.get("result"); result != nil || !r.isWaiting(id) {
			r.mcpCall(id, event.get("invocation"), result.get("Ok"), result.get("Err"))
		}
	case "web_search_end":
		r.webSearch(id, event)
	case "thread_settings_applied":
		r.Tier = codexTier(event.get("thread_settings", "service_tier").text())
	case "task_started":
		r.Session.Imported = strings.HasPrefix(event.get("turn_id").text(), "external-import-turn-")
		r.CopiedTurn = time.Time{}
		// The start is cut to whole seconds.
		if start := event.get("started_at").count(); start > 0 && start+1 < r.Forked.Unix() {
			r.CopiedTurn = time.Unix(start, 0).UTC()
		}
	case "token_count":
		info := event.get("info")
		total := info.get("total_token_usage")
		used := total.get("input_tokens").count() + total.get("output_tokens").count()
		if used == 0 || used == r.Tokens {
			return
		}
		r.Tokens = used
		if !r.CopiedTurn.IsZero() && r.time.Sub(r.Forked) < maxCopyTime {
			r.time, r.origin = r.CopiedTurn, cmp.Or(r.Session.Parent, r.Session.ID)
		}
		if !r.Metered {
			r.request(r.key(KindUsage, "", 0), "", info.get("last_token_usage"))
		}
	}
}

// said tells of a prompt or a reply. Some versions write one as an event and as an item.
func (r *codexReader) said(kind Kind, id, words *value) {
	said := content{value: words}
	key := r.key(kind, "", checksum([]byte(said.ends(OutputEndBytes))))
	if isNew := r.first(key); id != nil && !isNew && !r.Metered {
		return
	}
	if kind == KindPrompt {
		r.prompt(key.andIDs(id), said, false)
	} else {
		r.reply(key.andIDs(id), words)
	}
}

// request takes the cached tokens out of the input, of which Codex counts them as a part.
func (r *codexReader) request(key Key, model string, usage *value) {
	read, written := usage.get("cached_input_tokens").count(), usage.get("cache_write_input_tokens").count()
	r.usage(key, Usage{
		Model:     cmp.Or(model, r.State.Model),
		Input:     max(0, usage.get("input_tokens").count()-read-written),
		Output:    usage.get("output_tokens").count(),
		CacheRead: read, CacheWrite5m: written, Speed: r.Tier,
	})
}

// bareItem reads a row of the first versions, whose only prompts and replies are the model's own items.
func (r *codexReader) bareItem(item *value) {
	words, line := item.get("content"), int64(r.at.Line)
	switch role := item.get("role"); {
	case role.is("assistant"):
		r.reply(r.key(KindReply, "", words.checksum()).with(line), words)
	case role.is("user"):
		said := content{value: words}
		if start := said.ends(OutputEndBytes); strings.HasPrefix(start, "<environment_context>") {
			r.State.Dir = between(start, "cwd")
			r.Session.Dir = cmp.Or(r.Session.Dir, r.State.Dir)
		}
		r.prompt(r.key(KindPrompt, "", words.checksum()).with(line), said, false)
	default:
		r.response(item)
	}
}

// response reads a call as the model made it, or the output that the model was given.
func (r *codexReader) response(item *value) {
	switch id := item.get("call_id").text(); string(item.get("type").bytes()) {
	case "message":
		r.loads(item)
	case "function_call":
		arguments := item.get("arguments")
		r.modelCall(id, item.get("name").text(), cmp.Or(r.embedded(arguments.bytes()), arguments))
	case "custom_tool_call":
		r.modelCall(id, item.get("name").text(), item.get("input"))
	case "local_shell_call":
		r.modelCall(id, "shell", item.get("action"))
	case "web_search_call":
		r.webSearch(item.get("id").text(), item)
	case "function_call_output", "custom_tool_call_output":
		r.output(id, item.get("output"))
	}
}

func (r *codexReader) modelCall(id, tool string, input *value) {
	call := &Call{ID: id, Key: r.key(KindCall, id, input.checksum()), Call: toolcall.Call{Tool: tool}}
	e := Event{Call: call, content: content{value: input}}
	switch tool {
	case "exec":
		r.startScript(call, input.field())
		return
	case "wait":
		r.awaitScript(id, input.get("cell_id").text())
	case "shell", "shell_command", "exec_command", "container.exec":
		command := cmp.Or(input.get("cmd"), input.get("command"))
		call.Op, call.Command, call.Dir = toolcall.Shell, codexCommand(command), r.folder(input.get("workdir").text())
		call.Escalated = input.get("sandbox_permissions").is(escalation)
		if command.isString() {
			e.content.value = command
		}
	case "read_file", "view_image":
		call.Op, call.Path = toolcall.Read, cmp.Or(input.get("file_path"), input.get("path")).field()
	case "grep_files", "list_dir":
		call.Op, call.Path = toolcall.Search, cmp.Or(input.get("dir_path"), input.get("path")).field()
	case "spawn_agent":
		call.Op = toolcall.Subagent
	}
	if tool == "apply_patch" || strings.HasPrefix(call.Command, "apply_patch") {
		e.describePatch(e.Ends(maxFieldBytes))
	}
	r.call(e)
}

// codexCommand returns a command line, from a string or from words such as bash -lc LINE.
func codexCommand(command *value) string {
	if command.isString() {
		return command.field()
	}
	var words []string
	for _, word := range command.items {
		words = append(words, word.field())
	}
	if last := len(words) - 1; last >= 2 && slices.Contains([]string{"-c", "-lc", "-Command", "/c"}, words[last-1]) {
		return words[last]
	}
	return ends(shellquote.Join(words...), maxFieldBytes)
}

func (r *codexReader) output(id string, output *value) {
	if r.scriptOutput(id, output) {
		return
	}
	e := Event{Call: r.answered(id), content: content{value: output}}
	if e.Call == nil && !r.isFirst(id) {
		return
	}
	head, _, _ := strings.Cut(e.Ends(OutputEndBytes), "Output:\n")
	if strings.HasPrefix(head, `{"output":`) {
		inner := r.embedded(output.bytes())
		e.content.value = inner.get("output")
		head = fmt.Sprint("Exit code: ", inner.get("metadata", "exit_code").number())
	}
	e.Outcome = codexOutcome(head)
	if e.Call != nil && r.itemized && strings.Contains(head, "Process running with session ID") {
		// Its item may yet tell how it ends, and that result must not pass for a copy of this one.
		r.Waiting = append(r.Waiting, e.Call)
		e.Key = 1
	}
	r.result(id, e)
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
	first, _, _ := strings.Cut(head, "\n")
	switch stopped := toolcall.Stopped(head); {
	case stopped != "":
		return Outcome(stopped)
	case strings.Contains(first, "Rejected("): // by a policy, or with nobody to ask
		return Blocked
	case strings.HasPrefix(first, "aborted"):
		return Interrupted
	case strings.HasPrefix(first, "failed"), strings.Contains(first, " failed"), strings.HasPrefix(first, "unsupported"):
		return Failed
	}
	return Succeeded
}

func (r *codexReader) item(item *value) {
	id := item.get("id")
	switch string(item.get("type").bytes()) {
	case "UserMessage":
		r.said(KindPrompt, id, item.get("content"))
	case "AgentMessage":
		r.said(KindReply, id, item.get("content"))
	case "Plan":
		r.Session.PlanMode = true
		r.said(KindReply, id, item.get("text"))
	case "CommandExecution":
		r.commandExecution(id.text(), item)
	case "FileChange":
		r.fileChange(id.text(), item)
	case "McpToolCall":
		r.mcpCall(id.text(), item, item.get("result"), item.get("error"))
	case "WebSearch":
		r.webSearch(id.text(), item)
	}
}

// ended tells of a call that has ended, and first of its start unless the model made it directly.
func (r *codexReader) ended(id string, start, end Event) {
	if !r.isWaiting(id) {
		if len(r.Scripts) > 0 {
			r.Scripts[len(r.Scripts)-1].Told++
		}
		start.Call.ID, start.Call.Key = id, r.key(KindCall, id, 0)
		r.call(start)
	}
	r.isFirst(id)
	r.result(id, end)
}

func outcomeOfItem(item *value) Outcome {
	switch status, success := item.get("status"), item.get("success"); {
	case status.is("declined"):
		return Rejected
	case status.is("failed"), item.get("exit_code").number() != 0, success != nil && !success.isTrue():
		return Failed
	}
	return Succeeded
}

func (r *codexReader) commandExecution(id string, item *value) {
	command, output := codexCommand(item.get("command")), item.get("aggregated_output")
	outcome := outcomeOfItem(item)
	switch {
	case item.get("source").is("user_shell"):
		// The user ran it, so it is no call of the model's. The tags keep it from passing for typed words.
		key := r.key(KindPrompt, id, 0)
		r.prompt(key, content{plain: "<user_shell>" + command + "</user_shell>"}, false)
		printed := fmt.Sprintf("Exit code %d\n%s", item.get("exit_code").number(), output.bytes())
		r.prompt(key.with(1), content{plain: printed}, true)
	case outcome == Failed && output == nil && item.get("exit_code") == nil && (r.isWaiting(id) || len(r.Scripts) > 0):
		// It never started, and only the output that follows says why.
	default:
		call := toolcall.Call{Tool: "exec_command", Op: toolcall.Shell, Command: command}
		call.Dir = folderOfURL(item.get("cwd").text())
		call.Escalated = len(r.Scripts) > 0 && strings.Contains(r.Scripts[len(r.Scripts)-1].Source, escalation)
		r.ended(id, Event{Call: &Call{Call: call}, content: content{plain: command}},
			Event{Outcome: outcome, content: content{value: output}})
	}
}

func (r *codexReader) fileChange(id string, item *value) {
	call, changes := &Call{Call: toolcall.Call{Tool: "apply_patch", Op: toolcall.Edit}}, item.get("changes")
	var first *value
	for file, change := range changes.members {
		call.Path, first = string(file), change
		break
	}
	start := Event{Call: call, content: content{value: changes}}
	start.written = func() string { return addedLines(first.get("unified_diff").field()) + first.get("content").field() }
	end := Event{Outcome: outcomeOfItem(item), content: content{value: item.get("stdout")}}
	if end.Outcome == Failed {
		end.content.value = item.get("stderr")
	}
	r.ended(id, start, end)
}

func (r *codexReader) mcpCall(id string, invocation, result, failure *value) {
	tool := "mcp__" + invocation.get("server").text() + "__" + invocation.get("tool").text()
	end := Event{content: content{value: cmp.Or(failure, result.get("content"))}}
	if failure != nil {
		end.Outcome = outcomeOf(end.content)
	} else if end.Outcome = outcomeOfItem(invocation); result.get("isError").isTrue() {
		end.Outcome = Failed
	}
	start := Event{Call: &Call{Call: toolcall.Call{Tool: tool}}, content: content{value: invocation.get("arguments")}}
	r.ended(id, start, end)
}

// webSearch tells of a search once, though it is written as an event or an item, and as the model's own call.
func (r *codexReader) webSearch(id string, search *value) {
	asked := cmp.Or(search.get("action"), search.get("query"))
	key := r.key(KindCall, "web_search", asked.checksum())
	// The model's call lacks the id in some versions.
	if isNew := r.first(key); id == "" && !isNew || id != "" && !r.isFirst(id) {
		return
	}
	start := Event{Call: &Call{Call: toolcall.Call{Tool: "web_search"}}, content: content{value: asked}}
	r.ended(cmp.Or(id, fmt.Sprint(key)), start, Event{Outcome: outcomeOfItem(search)})
}

func folderOfURL(dir string) string {
	address, err := url.Parse(dir)
	if err != nil || address.Scheme != "file" {
		return dir
	}
	if windows := strings.TrimPrefix(address.Path, "/"); files.HasDrive(windows) {
		return windows
	}
	return address.Path
}

// maxScripts is far more scripts than run at once.
const maxScripts = 8

// codexScript is the JavaScript that newer models wrap their calls in.
type codexScript struct {
	ID, Source string
	Key        Key
	// Commands is how many calls were made of its text. The ids of all but the first end in #2, #3 and so on.
	Commands int `json:",omitempty"`
	// Told is how many of its calls Codex has written an item or an event for.
	Told int `json:",omitempty"`
	// A script that takes long goes on in a Cell, and its end is the output of a call that waits for that.
	Cell, WaitID string `json:",omitempty"`

	// atFault is set if the script's own code failed, which says nothing about its commands.
	atFault bool
}

func (s *codexScript) commandID(index int) string {
	if index == 0 {
		return s.ID
	}
	return fmt.Sprint(s.ID, "#", index+1)
}

// escalation is how a call asks to run outside the sandbox.
const escalation = "require_escalated"

// startScript tells of a script's commands at once, in the versions that leave no other trace of them.
func (r *codexReader) startScript(call *Call, source string) {
	script := &codexScript{ID: call.ID, Key: call.Key, Source: source}
	r.Scripts = append(r.Scripts[max(0, len(r.Scripts)-maxScripts):], script)
	if r.itemized {
		return
	}
	for i, command := range scriptCommands(source) {
		script.Commands++
		r.scriptCommand(script, i, command)
	}
}

func (r *codexReader) scriptCommand(script *codexScript, index int, command toolcall.Call) {
	command.Dir, command.Escalated = r.folder(command.Dir), strings.Contains(script.Source, escalation)
	call := &Call{ID: script.commandID(index), Key: script.Key.with(int64(index)), Call: command}
	r.call(Event{Call: call, content: content{plain: command.Command}})
}

func (r *codexReader) awaitScript(id, cell string) {
	for _, script := range r.Scripts {
		if cell != "" && script.Cell == cell {
			script.WaitID = id
		}
	}
}

// scriptOutput reports whether an output was that of a script itself, and so has been dealt with.
func (r *codexReader) scriptOutput(id string, output *value) bool {
	at := slices.IndexFunc(r.Scripts, func(s *codexScript) bool { return s.ID == id || s.WaitID == id && id != "" })
	if at < 0 {
		return false
	}
	script, whole := r.Scripts[at], content{value: output}
	head, _, _ := strings.Cut(whole.ends(OutputEndBytes), "\n")
	if cell, running := strings.CutPrefix(head, "Script running with cell ID "); running && script.Commands > 0 {
		script.Cell = cell
		return script.ID == id
	}
	r.Scripts = slices.Delete(r.Scripts, at, at+1)
	end := Event{content: whole}
	if strings.HasPrefix(head, "Script failed") {
		_, cause, _ := strings.Cut(whole.ends(OutputEndBytes), "Script error:")
		end.Outcome = cmp.Or(codexOutcome(strings.TrimSpace(cause)), Failed)
		script.atFault = end.Outcome == Failed && !strings.Contains(cause, "exec_command")
	} else if strings.HasPrefix(head, "aborted") && script.Told == 0 {
		end.Outcome = Interrupted
	}
	switch {
	case script.Commands > 0:
		r.endCommands(script, output, end)
	case script.Told == 0 || end.Outcome != Succeeded:
		r.endUntold(script, end)
	}
	return script.ID == id
}

// endCommands gives each command its part of what the script printed, as far as that can be told.
func (r *codexReader) endCommands(script *codexScript, output *value, end Event) {
	if script.atFault {
		end.Outcome = Cancelled
	}
	var printed []*value
	for i, part := range output.items {
		if i > 0 {
			printed = append(printed, part.get("text"))
		}
	}
	for i := range script.Commands {
		e := Event{Call: r.answered(script.commandID(i))}
		isLast := i == script.Commands-1
		switch {
		case e.Call == nil:
			continue
		case end.Outcome != Succeeded && i >= len(printed)-1:
			// The first command that printed nothing stopped the script, and those after it never ran.
			e.Outcome, e.content = end.Outcome, end.content
			end = Event{Outcome: Cancelled}
		case len(printed) == script.Commands || end.Outcome != Succeeded || script.Commands == 1 && len(printed) > 0:
			r.readPrinted(&e, printed[i])
			if isLast && len(printed) > script.Commands {
				e.content = end.content
			}
		case isLast:
			e.content = end.content
		}
		r.result(e.Call.ID, e)
	}
}

// readPrinted reads a command's result as a script printed it: the tool's whole answer, or only its output.
func (r *codexReader) readPrinted(e *Event, printed *value) {
	e.content.value = printed
	if answer := r.embedded(printed.bytes()); answer.get("output") != nil &&
		cmp.Or(answer.get("exit_code"), answer.get("session_id")) != nil {
		e.content.value, e.Outcome = answer.get("output"), outcomeOfItem(answer)
		return
	}
	// The exit code is lost, just as when another command follows.
	followed := e.Call.Call
	followed.Command += "\n:"
	output := e.Ends(OutputEndBytes)
	ended := followed.End(Succeeded, func() string { return output })
	start := strings.ToLower(strings.TrimSpace(output[:min(len(output), maxIDBytes)]))
	isError := func(mark string) bool { return strings.HasPrefix(start, mark) }
	if ended.Outcome == Failed || ended.Mistake != (toolcall.Mistake{}) ||
		len(output) < OutputEndBytes && slices.ContainsFunc([]string{"error: ", "fatal: ", "err_"}, isError) {
		e.Outcome = Failed
	}
}

// endUntold tells of a script, or of its failed part, that has no item to speak for it: a command that a
// hook blocked, a patch that did not apply, or a tool for which Codex writes none.
func (r *codexReader) endUntold(script *codexScript, end Event) {
	commands := scriptCommands(script.Source)
	isPatch := strings.Contains(script.Source, "tools.apply_patch(")
	if end.Outcome != Succeeded && script.Told < len(commands) && !isPatch && !script.atFault {
		r.scriptCommand(script, script.Told, commands[script.Told])
		r.result(script.commandID(script.Told), end)
		return
	}
	start := Event{Call: &Call{ID: script.ID, Key: script.Key}, content: content{plain: script.Source}}
	start.Call.Tool = "exec"
	if isPatch {
		start.Call.Tool = "apply_patch"
		start.describePatch(strings.ReplaceAll(script.Source, `\n`, "\n"))
	}
	r.call(start)
	r.result(script.ID, end)
}

// scriptTokens matches a script's comments and strings. Where a string is the value of cmd or workdir, the
// groups are that name and the string.
var scriptTokens = sync.OnceValue(func() *regexp.Regexp {
	const literal = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`(?:[^`\\\\]|\\\\.)*`"
	const named = `("cmd"|'cmd'|\bcmd|"workdir"|'workdir'|\bworkdir)\s*[:=]\s*(` + literal + `)`
	return regexp.MustCompile(`(?s)` + named + `|` + literal + `|//[^\n]*|/\*.*?\*/`)
})

// scriptCommands finds the commands that a script spells out. One that it computes stays unknown.
func scriptCommands(source string) (commands []toolcall.Call) {
	if !strings.Contains(source, "tools.exec_command") {
		return nil
	}
	dir, lastEnd := "", 0
	for _, at := range scriptTokens().FindAllStringSubmatchIndex(source, maxValues) {
		if at[2] < 0 || len(commands) == maxWaitingCalls {
			continue
		}
		name, literal := source[at[2]:at[3]], unquoteScript(source[at[4]:at[5]])
		switch {
		case strings.Contains(name, "cmd"):
			commands = append(commands, toolcall.Call{Tool: "exec_command", Op: toolcall.Shell, Command: literal, Dir: dir})
		case len(commands) > 0 && !strings.Contains(source[lastEnd:at[0]], "}"):
			commands[len(commands)-1].Dir = literal
		default:
			dir = literal
		}
		lastEnd = at[1]
	}
	return commands
}

// unquoteScript returns the text of a JavaScript string.
func unquoteScript(literal string) string {
	var text strings.Builder
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		plain, escaped, _ := strings.Cut(rest, `\`)
		text.WriteString(plain)
		if escaped == "" {
			break
		}
		char, _, tail, err := strconv.UnquoteChar(rest[len(plain):], 0)
		if err != nil {
			text.WriteByte(escaped[0])
			rest = escaped[1:]
			continue
		}
		text.WriteRune(char)
		rest = tail
	}
	return text.String()
}
