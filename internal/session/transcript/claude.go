package transcript

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"hubsync/internal/session/toolcall"
)

const claudeDesktop = "Claude/local-agent-mode-sessions/*/*/local_*/.claude"

var claudeHome = Home{Default: ".claude", Variable: "CLAUDE_CONFIG_DIR"}

var claudeManagedDir = cmp.Or(map[string]string{
	"darwin":  "/Library/Application Support/ClaudeCode",
	"windows": filepath.Join(os.Getenv("ProgramFiles"), "ClaudeCode"),
}[runtime.GOOS], "/etc/claude-code")

// Claude is Claude Code, which writes PROJECT/ID.jsonl, and PROJECT/ID/subagents/agent-NAME.jsonl.
var Claude = &Agent{
	Name:     "claude",
	Title:    "Claude Code",
	Usual:    true,
	Home:     claudeHome,
	Folders:  []Folder{claudeHome.folder("transcripts", "projects")},
	Archives: func(name string) bool { return path.Base(name) != ".credentials.json" },
	Logins:   []string{".claude.json*", ".credentials.json*", "shell-snapshots"},
	IsHome: func(name string, holds func(...string) bool) bool {
		isLikely := name == claudeHome.Default || holds(".claude.json", "settings.json")
		return isLikely && holds("projects") || holds(".credentials.json")
	},
	History:   []string{"history.jsonl", "plans", "state", "tasks", "todos"},
	Retention: Retention{Days: 30, Setting: "cleanupPeriodDays", Files: "*/*.jsonl", ManagedDir: claudeManagedDir},
	Instructions: Instructions{
		Project: slices.Concat([]string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"}, claudeInstructions(".claude/")),
		User:    claudeInstructions(""),
	},
	Profile: []ProfileFolder{{
		Home:     claudeHome,
		Files:    []string{"CLAUDE.md", "rules/**/*.md", "skills/*/**/*", "commands/**/*", "agents/**/*.md"},
		Managed:  []string{"skills/synced"},
		Settings: "settings.json",
	}},
	otherHomes: []string{
		".claude?*", ".config/claude",
		// The desktop app gives each of its tasks a home of its own.
		"Library/Application Support/" + claudeDesktop, ".config/" + claudeDesktop, "AppData/Roaming/" + claudeDesktop,
		"AppData/Local/Packages/Claude_*/LocalCache/Roaming/" + claudeDesktop,
	},
	Place:       placeClaude,
	Command:     claudeCommand,
	holds:       func(name string) bool { return strings.EqualFold(path.Ext(name), ".jsonl") },
	groupOf:     path.Dir,
	newFormat:   func(r *reader) format { return &claudeReader{reader: r} },
	savedOutput: claudeSavedOutput,
	savedMark:   "persisted-output",
	Hooks:       claudeHooks,
	Setup:       Setup{HooksFile: "settings.json", Timeout: 30, OldestVersion: "2.1.101"},
	Advice:      claudeAdvice,
}

var claudeAdvice = Advice{
	Compact:      "/compact",
	FormatOnEdit: "a PostToolUse hook on `Edit|Write` in `.claude/settings.json`",
	HideSkills: "Set each to `\"user-invocable-only\"` under `skillOverrides` in `~/.claude/settings.json`; " +
		"you can then still type it.",
	HidePlugins:       "Turn off a plugin that you do not use with `/plugin`.",
	HideServer:        "Turn it off with `/mcp` until you need it.",
	FindHook:          "`/hooks` shows which file sets it.",
	DetachHook:        "If nothing needs its answer, set `\"async\": true` on it in your settings.",
	HooksDelayResults: true,
}

var claudeHooks = HookFormat{
	subagents: func(transcript, _ string) string {
		return filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
	},
}

func claudeInstructions(folder string) []string {
	patterns := []string{
		"CLAUDE.md", "rules/*.md", "skills/*/SKILL.md", "skills/*/*/SKILL.md",
		"agents/*.md", "agents/*/*.md", "commands/*.md", "commands/*/*.md",
	}
	for i := range patterns {
		patterns[i] = folder + patterns[i]
	}
	return patterns
}

func placeClaude(name string, r Resumption) string {
	folder := ClaudeFolderName(r.Dir)
	if _, below, inside := strings.Cut("/"+name, "/"+r.ID+"/"); inside {
		return path.Join(folder, r.ID, below)
	}
	if strings.HasPrefix(path.Base(name), "agent-") {
		return path.Join(folder, path.Base(name))
	}
	return path.Join(folder, r.ID+".jsonl")
}

func claudeCommand(r Resumption) []string {
	if r.Fork {
		return []string{"claude", "--resume", r.ID, "--fork-session"}
	}
	return []string{"claude", "--resume", r.ID}
}

// claudeSavedOutput looks in the folder ID, which is beside ID.jsonl and above subagents.
func claudeSavedOutput(f File, preview string) string {
	if !strings.HasPrefix(preview, "<persisted-output>") {
		return ""
	}
	folder := filepath.Join(filepath.Dir(f.Path), stem(f.Name))
	at := strings.LastIndex(filepath.ToSlash(f.Path), "/subagents/")
	if at >= 0 && strings.Contains(f.Name, "/subagents/") {
		folder = f.Path[:at]
	}
	return filepath.Join(folder, "tool-results", path.Base(pathAfter(preview, "saved to: ")))
}

type claudeReader struct {
	*reader `json:"-"`
	// Queue is what was typed while the agent worked, and has not been sent to it yet.
	Queue []queuedPrompt `json:",omitempty"`
	// Sent has the checksums of prompts that just left the queue, which newer versions also attach to the request.
	Sent []uint32 `json:",omitempty"`
	Seen seenRows `json:",omitzero"`
	// Numbered are the last replies with short ids, of which more rows may come.
	Numbered []numberedReply `json:",omitempty"`

	row claudeRow
}

func (r *claudeReader) begin() {
	name := "/" + r.file.Name
	if parent, _, found := strings.Cut(name, "/subagents/"); found {
		r.Session.ID, r.Session.Subagent = path.Base(parent), stem(name)
	} else if strings.HasPrefix(stem(name), "agent-") {
		// Early versions kept subagents beside their parent, which only the rows name.
		r.Session.Subagent = stem(name)
	}
}

// claudeRow holds the fields that most lines have.
type claudeRow struct {
	whole *value

	kind, subtype, uuid, stamp, session, requestSession, agent *value
	cwd, branch, mode, title, attachment, message, result      *value
	generated                                                  bool
}

func (row *claudeRow) take(whole *value) {
	row.whole = whole
	for key, member := range whole.members {
		switch string(key) {
		case "type":
			row.kind = member
		case "subtype":
			row.subtype = member
		case "uuid":
			row.uuid = member
		case "timestamp":
			row.stamp = member
		case "sessionId", "session_id":
			row.session = member
		case "requestSessionId":
			row.requestSession = member
		case "agentId":
			row.agent = member
		case "data":
			row.agent = cmp.Or(member.get("agentId"), row.agent)
		case "cwd":
			row.cwd = member
		case "gitBranch":
			row.branch = member
		case "permissionMode":
			row.mode = member
		case "customTitle", "aiTitle":
			row.title = member
		case "isMeta", "isCompactSummary", "isSidechain":
			row.generated = row.generated || member.isTrue()
		case "rowSource":
			row.generated = row.generated || member.is("harness")
		case "attachment":
			row.attachment = member
		case "toolUseResult":
			row.result = member
		case "message":
			row.message = member
		}
	}
}

func (r *claudeReader) read(whole *value) {
	row := &r.row
	*row = claudeRow{}
	row.take(whole)
	r.describeSession()
	// Some versions nest a subagent's rows in the parent's file.
	if row.kind.is("progress") {
		row.generated = true
		row.take(whole.get("data", "message"))
	}
	switch {
	case row.kind.is("relocated"):
		r.Session.MovedTo = whole.get("relocatedCwd").field()
	case row.whole == whole && !r.skipped && r.isRepeat():
	case row.kind.is("assistant") && r.stamp(row.stamp):
		r.assistant()
	case row.kind.is("user") && r.stamp(row.stamp):
		r.user()
	case row.attachment != nil:
		r.attached(row.attachment)
	case row.subtype.is("stop_hook_summary") && r.stamp(row.stamp):
		r.stopHooks()
	case row.kind.is("queue-operation"):
		r.queueOperation()
	}
}

// isRepeat also compares what a row says, since its uuid alone may have been scrubbed or reused.
func (r *claudeReader) isRepeat() bool {
	row := &r.row
	var at time.Time
	if row.uuid == nil || at.UnmarshalText(row.stamp.bytes()) != nil {
		return false
	}
	said := cmp.Or(row.message.get("content", "0", "tool_use_id"), row.message.get("content"), row.attachment)
	return r.Seen.repeats(keyOf(row.uuid, row.message.get("id")).with(at.UnixMilli()).with(int64(said.checksum())), at)
}

func (r *claudeReader) describeSession() {
	s, row := &r.Session, &r.row
	if !r.State.Understood {
		known := []string{"user", "assistant", "summary", "file-history-snapshot", "started", "result"}
		r.State.Understood = slices.ContainsFunc(known, row.kind.is) || row.kind != nil && row.session != nil
	}
	// The client goes by a file's name. Rows that name another session were copied from it.
	if row.session != nil && !row.session.is(s.ID) {
		if isUUID(s.ID) && strings.Contains(r.file.Name, s.ID) {
			r.origin = row.session.text()
		} else {
			r.name(row.session)
		}
	}
	if row.requestSession != nil && !row.requestSession.is(s.ID) {
		r.origin = row.requestSession.text()
	}
	s.Parent = cmp.Or(r.origin, s.Parent)
	if row.agent != nil && !row.agent.is(strings.TrimPrefix(r.subagent, "agent-")) {
		r.subagent = "agent-" + row.agent.text()
	}
	if row.cwd != nil && !row.cwd.is(r.State.Dir) {
		r.State.Dir = row.cwd.text()
	}
	if s.Dir == "" && r.State.Dir != "" {
		s.Dir = claudeStartFolder(r.State.Dir, r.file.Name)
	}
	if !row.branch.is("") && !row.branch.is(s.Branch) && !row.branch.is("HEAD") {
		s.Branch = row.branch.text()
	}
	s.PlanMode = s.PlanMode || row.mode.is("plan")
	named := row.kind.is("custom-title")
	if row.title != nil && (named || !r.State.Named) {
		r.title(row.title.text())
		r.State.Named = named
	}
}

// claudeStartFolder returns the folder at or above cwd that a transcript's own folder is named for, or else cwd.
func claudeStartFolder(cwd, name string) string {
	for end := len(cwd); end > 0 && len(cwd) < maxFieldBytes; end = strings.LastIndexAny(cwd[:end], `/\`) {
		if strings.HasPrefix(name, ClaudeFolderName(cwd[:end])+"/") {
			return cwd[:end]
		}
	}
	return cwd
}

// ClaudeFolderName returns the folder below projects/ for the sessions that start in dir.
func ClaudeFolderName(dir string) string {
	const longest = 200
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = hash*31 + int32(unit)
		isAlphanumeric := unit >= '0' && unit <= '9' || unit|0x20 >= 'a' && unit|0x20 <= 'z'
		if !isAlphanumeric {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) <= longest {
		return string(name)
	}
	return string(name[:longest]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

// key stands for the row. A fork keeps a row's uuid and time, and a row without a uuid is no copy.
func (r *claudeReader) key() Key {
	key := keyOf(r.row.uuid).with(r.time.UnixMilli())
	if len(r.row.uuid.bytes()) < randomIDBytes {
		key = key.with(int64(r.row.message.get("content").checksum()))
	}
	if r.row.uuid == nil {
		key = key.and([]byte(r.Session.ID))
	}
	return key
}

func (r *claudeReader) assistant() {
	message := r.row.message
	if r.subagent == r.Session.Subagent {
		r.Sent = nil
	}
	blocks := message.get("content")
	if blocks.isString() {
		r.reply(r.key(), blocks)
	}
	for i, block := range blocks.items {
		switch kind := block.get("type"); {
		case kind.is("text"):
			r.reply(r.key().with(int64(i)), block.get("text"))
		case kind.is("tool_use"):
			r.toolUse(block, i)
		}
	}
	id, model, usage := message.get("id"), message.get("model"), message.get("usage")
	if usage == nil || model.is("<synthetic>") {
		return
	}
	if !model.is(r.State.Model) {
		r.State.Model = model.text()
	}
	key, used := keyOf(id), claudeUsage(r.State.Model, usage)
	if id.is("") || id.is("REDACTED") {
		key = r.key().and([]byte(KindUsage))
	} else if len(id.bytes()) < randomIDBytes {
		key = r.numberedKey(message, used.Prompt())
	}
	r.usage(key, used)
	// An advisor is another model, whose tokens come on top.
	for _, step := range usage.get("iterations").items {
		key = key.with(1)
		if step.get("type").is("advisor_message") {
			advice := claudeUsage(step.get("model").text(), step)
			advice.Apart = true
			r.usage(key, advice)
		}
	}
}

func (r *claudeReader) toolUse(block *value, index int) {
	id, name, input := block.get("id"), block.get("name"), block.get("input")
	call := &Call{ID: id.text(), Call: toolcall.Call{Tool: name.text()}}
	call.Op = toolcall.OpOf(call.Tool)
	e := Event{Call: call, content: content{value: input}}
	for key, member := range input.members {
		if field := call.Field(string(key)); field != nil {
			*field = member.field()
		}
	}
	switch call.Op {
	case toolcall.Shell:
		e.content.value = cmp.Or(input.get("command"), input)
		call.Escalated = input.get("dangerouslyDisableSandbox").isTrue()
	case toolcall.Edit:
		call.Replaced = input.get("old_string").field()
		e.written = func() string { return claudeWritten(input) }
	}
	// A subagent's call has another uuid where it is nested in the parent's file.
	call.Key = keyOf(id).with(r.time.UnixMilli())
	if len(call.ID) < randomIDBytes {
		call.Key = r.key().andIDs(id).with(int64(index))
	}
	call.Key = call.Key.andIDs(name).withText([]byte(call.Command)).withText([]byte(call.Path))
	r.Session.PlanMode = r.Session.PlanMode || call.Tool == "EnterPlanMode" || call.Tool == "ExitPlanMode"
	r.call(e)
}

func claudeWritten(input *value) string {
	var texts []string
	for _, edit := range input.get("edits").items {
		texts = append(texts, edit.get("new_string").field())
	}
	single := cmp.Or(input.get("new_string"), input.get("content"), input.get("new_source"))
	return strings.Join(texts, "\n") + single.field()
}

func claudeUsage(model string, fields *value) Usage {
	usage := Usage{Model: model}
	for name, member := range fields.members {
		switch string(name) {
		case "input_tokens":
			usage.Input = member.count()
		case "output_tokens":
			usage.Output = member.count()
		case "cache_read_input_tokens":
			usage.CacheRead = member.count()
		case "cache_creation_input_tokens":
			usage.CacheWrite5m = member.count() // of either lifetime, until they are told apart below
		case "cache_creation":
			usage.CacheWrite1h = member.get("ephemeral_1h_input_tokens").count()
		case "server_tool_use":
			usage.WebSearches = member.get("web_search_requests").count()
		case "speed":
			if member.is("fast") {
				usage.Speed = "fast"
			}
		case "inference_geo":
			if member.is("us") {
				usage.Geo = "us"
			}
		}
	}
	usage.CacheWrite1h = min(usage.CacheWrite1h, usage.CacheWrite5m)
	usage.CacheWrite5m -= usage.CacheWrite1h
	return usage
}

func (r *claudeReader) user() {
	row := &r.row
	blocks, results := row.message.get("content"), false
	for _, block := range blocks.items {
		if block.get("type").is("tool_result") {
			results = true
			r.result(block.get("tool_use_id").text(), Event{
				Outcome: row.outcome(block), UserModified: row.result.get("userModified").isTrue(),
				content: content{value: block.get("content")}, original: row.result.get("originalFile"),
			})
		}
	}
	if searches := row.result.get("searchCount").count(); searches > 0 {
		r.usage(r.key(), Usage{Model: r.State.Model, WebSearches: searches})
	}
	if !results && blocks != nil {
		words, author := content{value: blocks}, row.whole.get("origin", "kind")
		r.prompt(r.key(), words, row.generated || author != nil && !author.is("human") || isClaudeNotice(words))
	}
}

func isClaudeNotice(words content) bool {
	start := words.ends(maxIDBytes)
	marks := []string{"[Request interrupted", "<task-notification>", "<local-command-", "<bash-std"}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(start, mark) })
}

func (row *claudeRow) outcome(block *value) Outcome {
	switch {
	case row.result.get("interrupted").isTrue(), row.whole.get("toolCallEnded").is("stopped_during_run"):
		return Interrupted
	case !block.get("is_error").isTrue():
		return Succeeded
	}
	denial, decision := row.whole.get("toolDenialKind"), row.whole.get("permissionDecision", "source")
	worded := outcomeOf(content{value: block.get("content")})
	switch {
	case decision.is("user_reject"):
		return Rejected
	case denial == nil:
		return worded
	case !denial.is("user-rejected"), decision.is("config"): // With nobody to ask, the client says user-rejected too.
		return Blocked
	case worded == Failed:
		return Rejected
	}
	return worded
}

func (r *claudeReader) attached(a *value) {
	row := &r.row
	switch kind := a.get("type").text(); kind {
	case "plan_mode", "plan_mode_exit":
		r.Session.PlanMode = true
	case "queued_command":
		// What a person types while the agent works is attached to the next request.
		words, mode := content{value: a.get("prompt")}, a.get("commandMode")
		if r.stamp(row.stamp) && !r.wasSent(words) {
			r.prompt(r.key(), words, row.generated || mode != nil && !mode.is("prompt") || isClaudeNotice(words))
		}
	case "hook_success", "hook_non_blocking_error", "hook_error_during_execution", "hook_blocking_error":
		// The summary that follows tells of Stop hooks again.
		if a.get("hookEvent").is("Stop") || !r.stamp(row.stamp) {
			return
		}
		hook := claudeHook(a.get("hookName").text(), a)
		hook.Blocked = kind == "hook_blocking_error"
		hook.Failed = kind != "hook_success" && !hook.Blocked
		e := Event{Kind: KindHook, Key: r.key(), Hook: hook}
		if hook.Failed {
			e.content.plain = strings.TrimSpace(a.get("stderr").field() + "\n" + a.get("content").field())
		}
		r.emit(e)
	default:
		r.loads(a)
	}
}

func claudeHook(name string, run *value) Hook {
	took := time.Duration(run.get("durationMs").count()) * time.Millisecond
	return Hook{Name: name, Command: run.get("command").field(), Took: took}
}

// stopHooks reads the summary of a turn's Stop hooks. An error names its hook only sometimes, so with
// several hooks it is an event of its own, without a command.
func (r *claudeReader) stopHooks() {
	row := &r.row
	var runs []Event
	for _, info := range row.whole.get("hookInfos").items {
		if len(runs) < maxWaitingCalls {
			runs = append(runs, Event{Hook: claudeHook("Stop", info)})
		}
	}
	hooks := len(runs)
	for index, message := range row.whole.get("hookErrors").items {
		words := message.field()
		isNamed := func(run Event) bool { return hooks == 1 || strings.Contains(words, "["+run.Hook.Command+"]") }
		at := slices.IndexFunc(runs[:hooks], isNamed)
		if at < 0 {
			at = len(runs)
			runs = append(runs, Event{Hook: Hook{Name: "Stop"}})
		}
		failed := strings.HasPrefix(words, "Failed ")
		for _, listed := range row.whole.get("failedHookErrorIndexes").items {
			failed = failed || listed.number() == int64(index)
		}
		runs[at].content.plain = words
		runs[at].Hook.Failed, runs[at].Hook.Blocked = failed, !failed
		if index == maxWaitingCalls {
			break
		}
	}
	for i, e := range runs {
		e.Kind, e.Key = KindHook, r.key().with(int64(i))
		r.emit(e)
	}
}

const (
	maxQueuedPrompts = 32
	// maxQueueTime is when a queued prompt is taken to be left over from a client that was killed.
	maxQueueTime = 6 * time.Hour
)

type queuedPrompt struct {
	Time time.Time
	Text string `json:",omitempty"` // "" for the client's own tasks, and for a prompt that has been told of
}

// queueOperation tells of a prompt that is removed from the queue to join the running turn. Older versions
// write no other row for it. One that is dequeued starts a turn, and has an ordinary row.
func (r *claudeReader) queueOperation() {
	if r.skipped && r.row.whole.get("operation").is("remove") {
		r.recallQueue()
	}
	if r.time.UnmarshalText(r.row.stamp.bytes()) != nil {
		return
	}
	if sent := r.changeQueue(r.row.whole); sent.Text != "" {
		r.Sent = append(r.Sent[max(0, len(r.Sent)-maxQueuedPrompts):], checksum([]byte(sent.Text)))
		r.prompt(keyOf().with(sent.Time.UnixMilli()).withText([]byte(sent.Text)), content{plain: sent.Text}, false)
	}
}

func (r *claudeReader) changeQueue(row *value) (removed queuedPrompt) {
	var now time.Time
	_ = now.UnmarshalText(row.get("timestamp").bytes()) // without a time, nothing expires
	r.Queue = slices.DeleteFunc(r.Queue, func(q queuedPrompt) bool { return now.Sub(q.Time) > maxQueueTime })
	words := content{value: row.get("content")}
	typed := words.ends(maxFieldBytes)
	// Tasks and their notices are tagged text or JSON.
	if strings.HasPrefix(typed, "<") || strings.HasPrefix(typed, `{"`) {
		typed = ""
	}
	switch operation := row.get("operation"); {
	case operation.is("enqueue"):
		r.Queue = append(r.Queue[max(0, len(r.Queue)-maxQueuedPrompts):], queuedPrompt{now, typed})
	case operation.is("dequeue"):
		// What a person typed goes before any task.
		if _, found := r.unqueue(func(q queuedPrompt) bool { return q.Text != "" }); !found {
			r.unqueue(func(queuedPrompt) bool { return true })
		}
	case operation.is("remove") && words.value != nil:
		removed, _ = r.unqueue(func(q queuedPrompt) bool { return q.Text == typed })
	case operation.is("remove"):
		// A slash command waits for the end of the turn.
		removed, _ = r.unqueue(func(q queuedPrompt) bool { return !strings.HasPrefix(q.Text, "/") })
	case operation.is("popAll"):
		// The user took the prompts back to edit them.
		r.Queue = slices.DeleteFunc(r.Queue, func(q queuedPrompt) bool { return q.Text != "" })
	}
	return removed
}

func (r *claudeReader) unqueue(matches func(queuedPrompt) bool) (first queuedPrompt, found bool) {
	at := slices.IndexFunc(r.Queue, matches)
	if at < 0 {
		return first, false
	}
	first = r.Queue[at]
	r.Queue = slices.Delete(r.Queue, at, at+1)
	return first, true
}

// wasSent reports whether an attached prompt has been told of by its removal. If that is yet to come, it will not be.
func (r *claudeReader) wasSent(words content) bool {
	typed := words.ends(maxFieldBytes)
	if at := slices.Index(r.Sent, checksum([]byte(typed))); at >= 0 {
		r.Sent = slices.Delete(r.Sent, at, at+1)
		return true
	}
	if at := slices.IndexFunc(r.Queue, func(q queuedPrompt) bool { return q.Text == typed }); at >= 0 {
		r.Queue[at].Text = ""
	}
	return false
}

// recallQueue reads the queue's rows before the current one, since only those have the words of a removed prompt.
func (r *claudeReader) recallQueue() {
	r.skipped, r.Queue = false, nil
	in, err := r.file.Open()
	if err != nil {
		return
	}
	defer in.Close()
	_, _ = readLines(context.Background(), io.LimitReader(in, r.at.Offset), &Cursor{}, func(_ Position, line []byte) bool {
		if !bytes.Contains(line, []byte(`"queue`)) {
			return true
		}
		if row := r.embedded(line); row.get("type").is("queue-operation") {
			r.changeQueue(row)
		} else if attached := row.get("attachment"); attached.get("type").is("queued_command") {
			r.wasSent(content{value: attached.get("prompt")})
		}
		return true
	})
}
