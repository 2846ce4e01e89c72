package transcript

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"hubsync/internal/skim"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
)

var claudeHome = Home{Default: ".claude", Variable: "CLAUDE_CONFIG_DIR"}

// Claude is Claude Code, which writes PROJECT/ID.jsonl, and PROJECT/ID/subagents/agent-NAME.jsonl.
var Claude = &Agent{
	Name:     "claude",
	Title:    "Claude Code",
	Home:     claudeHome,
	Folders:  []Folder{claudeHome.folder("transcripts", "projects")},
	Archives: func(name string) bool { return path.Base(name) != ".credentials.json" },
	Logins:   []string{".claude.json*", ".credentials.json*", "shell-snapshots"},
	IsHome: func(name string, holds func(...string) bool) bool {
		isLikely := name == claudeHome.Default || holds(".claude.json", "settings.json")
		return isLikely && holds("projects") || holds(".credentials.json")
	},
	History:   []string{"history.jsonl", "plans", "state", "tasks", "todos"},
	Retention: Retention{Days: 30, Setting: "cleanupPeriodDays"},
	Instructions: Instructions{
		Project: slices.Concat([]string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"}, claudeInstructions(".claude/")),
		User:    claudeInstructions(""),
	},
	Place:   placeClaude,
	Command: claudeCommand,
	holds:   func(name string) bool { return strings.EqualFold(path.Ext(name), ".jsonl") },
	groupOf: path.Dir,
	begin:   beginClaude,
	row:     readClaude,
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

func beginClaude(r *reader) {
	name := "/" + r.file.Name
	if parent, _, found := strings.Cut(name, "/subagents/"); found {
		r.Session.ID, r.Session.Subagent = path.Base(parent), stem(name)
	} else if strings.HasPrefix(stem(name), "agent-") {
		// Early versions kept subagents beside their parent, which only the rows name.
		r.Session.Subagent = stem(name)
	}
}

// claudeRow holds the fields that matter of one line.
type claudeRow struct {
	whole skim.Value // for the fields that few rows need

	kind, subtype, uuid, stamp, session, requestSession, agent skim.Value
	cwd, branch, mode, title, origin, attachment               skim.Value
	nested, ended, originalFile, searches                      skim.Value
	generated, interrupted                                     bool

	// These are of its message.
	id, model, usage, content skim.Value
}

// claudeBlock is a part of a message.
type claudeBlock struct {
	kind, id, name, input, content skim.Value
	failed                         bool
}

// parse reports whether data is one whole object.
func (row *claudeRow) parse(r *reader, data []byte) bool {
	row.whole, r.blocks = data, r.blocks[:0]
	c := skim.Over(data)
	for key := range c.Members() {
		switch string(key) {
		case "type":
			row.kind = c.Raw()
		case "subtype":
			row.subtype = c.Raw()
		case "uuid":
			row.uuid = c.Raw()
		case "timestamp":
			row.stamp = c.Raw()
		case "sessionId", "session_id":
			row.session = c.Raw()
		case "requestSessionId":
			row.requestSession = c.Raw()
		case "agentId":
			row.agent = c.Raw()
		case "cwd":
			row.cwd = c.Raw()
		case "gitBranch":
			row.branch = c.Raw()
		case "permissionMode":
			row.mode = c.Raw()
		case "customTitle", "aiTitle":
			row.title = c.Raw()
		case "isMeta", "isCompactSummary", "isSidechain":
			row.generated = c.Raw().IsTrue() || row.generated
		case "rowSource":
			row.generated = c.Raw().Is("harness") || row.generated
		case "origin":
			row.origin = c.Member("kind")
		case "attachment":
			row.attachment = c.Raw()
		case "toolCallEnded":
			row.ended = c.Raw()
		case "toolUseResult":
			row.parseToolResult(c)
		case "message":
			row.parseMessage(r, c)
		case "data":
			row.parseProgress(c)
		}
	}
	return c.Whole()
}

func (row *claudeRow) parseToolResult(c *skim.Cursor) {
	for key := range c.Members() {
		switch string(key) {
		case "originalFile":
			row.originalFile = c.Raw()
		case "searchCount":
			row.searches = c.Raw()
		case "interrupted":
			row.interrupted = c.Raw().IsTrue()
		}
	}
}

func (row *claudeRow) parseProgress(c *skim.Cursor) {
	for key := range c.Members() {
		switch string(key) {
		case "message":
			row.nested = c.Raw()
		case "agentId":
			row.agent = c.Raw()
		}
	}
}

func (row *claudeRow) parseMessage(r *reader, c *skim.Cursor) {
	for key := range c.Members() {
		switch string(key) {
		case "id":
			row.id = c.Raw()
		case "model":
			row.model = c.Raw()
		case "usage":
			row.usage = c.Raw()
		case "content":
			start := c.Offset()
			for range c.Elements() {
				if block := parseClaudeBlock(c); block.kind != nil && len(r.blocks) < maxBlocks {
					r.blocks = append(r.blocks, block)
				}
			}
			row.content = c.Since(start)
		}
	}
}

func parseClaudeBlock(c *skim.Cursor) (b claudeBlock) {
	for key := range c.Members() {
		switch string(key) {
		case "type":
			b.kind = c.Raw()
		case "id", "tool_use_id":
			b.id = c.Raw()
		case "name":
			b.name = c.Raw()
		case "input":
			b.input = c.Raw()
		case "content", "text":
			b.content = c.Raw()
		case "is_error":
			b.failed = c.Raw().IsTrue()
		}
	}
	return b
}

func readClaude(r *reader, data []byte) bool {
	var row claudeRow
	if !row.parse(r, data) {
		return false
	}
	row.describeSession(r)
	// Some versions nest a subagent's rows in the parent's file.
	if row.kind.Is("progress") && row.nested != nil {
		row.generated = true
		row.parse(r, row.nested)
	}
	switch {
	case row.kind.Is("assistant") && r.stamp(row.stamp):
		row.assistant(r)
	case row.kind.Is("user") && r.stamp(row.stamp):
		row.user(r)
	case row.attachment != nil:
		row.attached(r)
	case row.subtype.Is("stop_hook_summary") && r.stamp(row.stamp):
		row.stopHooks(r)
	}
	return true
}

func (row *claudeRow) describeSession(r *reader) {
	s := &r.Session
	if !r.State.Understood {
		isKnown := text.Among(row.kind.Text(), "user assistant summary file-history-snapshot started result")
		r.State.Understood = isKnown || row.kind != nil && row.session != nil
	}
	// The client goes by a file's name. Rows that name another session were copied from it.
	if row.session != nil && !row.session.Is(s.ID) {
		if isUUID(s.ID) && strings.Contains(r.file.Name, s.ID) {
			r.origin = row.session.Text()
		} else {
			r.name(row.session)
		}
	}
	if row.requestSession != nil && !row.requestSession.Is(s.ID) {
		r.origin = row.requestSession.Text()
	}
	s.Parent = cmp.Or(r.origin, s.Parent)
	if row.agent != nil && strings.TrimPrefix(r.subagent, "agent-") != string(row.agent.Bare()) {
		r.subagent = "agent-" + row.agent.Text()
	}
	if row.cwd != nil && !row.cwd.Is(r.State.Dir) {
		r.State.Dir = row.cwd.Text()
	}
	if s.Dir == "" && r.State.Dir != "" {
		s.Dir = claudeStartFolder(r.State.Dir, r.file.Name)
	}
	if len(row.branch.Bare()) > 0 && !row.branch.Is(s.Branch) && !row.branch.Is("HEAD") {
		s.Branch = row.branch.Text()
	}
	s.PlanMode = s.PlanMode || row.mode.Is("plan")
	named := row.kind.Is("custom-title")
	if row.title != nil && (named || !r.State.Named) {
		r.title(row.title.Text())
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
func (row *claudeRow) key(r *reader) Key {
	key := keyOf(row.uuid).with(r.time.UnixMilli())
	if len(row.uuid) < randomIDBytes {
		key = key.withText(row.content)
	}
	if row.uuid == nil {
		key = key.and([]byte(r.Session.ID))
	}
	return key
}

func (row *claudeRow) assistant(r *reader) {
	if row.content.Bare() != nil {
		r.emit(Event{Kind: KindReply, Key: row.key(r), content: content{value: row.content}})
	}
	for i, b := range r.blocks {
		switch {
		case b.kind.Is("text"):
			r.emit(Event{Kind: KindReply, Key: row.key(r).with(int64(i)), content: content{value: b.content}})
		case b.kind.Is("tool_use"):
			row.call(r, b, i)
		}
	}
	if row.usage == nil || row.model.Is("<synthetic>") {
		return
	}
	key := keyOf(row.id)
	if len(row.id.Bare()) == 0 || row.id.Is("REDACTED") {
		key = row.key(r).and([]byte(KindUsage))
	}
	if !row.model.Is(r.State.Model) {
		r.State.Model = row.model.Text()
	}
	if r.isNewUsage(key, row.usage) {
		claudeUsage(r, key, r.State.Model, row.usage)
	}
}

func (row *claudeRow) call(r *reader, b claudeBlock, index int) {
	tool := b.name.Text()
	call := &Call{ID: b.id.Text(), Call: toolcall.Call{Tool: tool, Op: toolcall.OpOf(tool)}}
	input := content{value: b.input}
	c := skim.Over(b.input)
	for key := range c.Members() {
		switch name := string(key); {
		case name == "old_string":
			call.Replaced = bytes.Clone(c.Raw().Ends(maxFieldBytes))
		case name == "command" && call.Op == toolcall.Shell:
			input.value = c.Raw()
			call.Command = field(input.value)
		case call.Field(name) != nil:
			*call.Field(name) = field(c.Raw())
		}
	}
	// A subagent's call has another uuid where it is nested in the parent's file.
	call.Key = keyOf(b.id).with(r.time.UnixMilli())
	if len(b.id) < randomIDBytes {
		call.Key = row.key(r).and(b.id).with(int64(index))
	}
	call.Key = call.Key.and(b.name).withText([]byte(call.Command)).withText([]byte(call.Path))
	r.Session.PlanMode = r.Session.PlanMode || call.Tool == "EnterPlanMode" || call.Tool == "ExitPlanMode"
	r.call(call, input)
}

func claudeUsage(r *reader, key Key, model string, fields skim.Value) {
	usage := Usage{Model: model}
	var iterations skim.Value
	c := skim.Over(fields)
	for name := range c.Members() {
		switch string(name) {
		case "input_tokens":
			usage.Input = tokens(c.Raw())
		case "output_tokens":
			usage.Output = tokens(c.Raw())
		case "cache_read_input_tokens":
			usage.CacheRead = tokens(c.Raw())
		case "cache_creation_input_tokens":
			usage.CacheWrite5m = tokens(c.Raw()) // of either lifetime, until they are told apart below
		case "cache_creation":
			usage.CacheWrite1h = tokens(c.Member("ephemeral_1h_input_tokens"))
		case "server_tool_use":
			usage.WebSearches = tokens(c.Member("web_search_requests"))
		case "speed":
			if c.Raw().Is("fast") {
				usage.Speed = "fast"
			}
		case "inference_geo":
			if c.Raw().Is("us") {
				usage.Geo = "us"
			}
		case "iterations":
			iterations = c.Raw()
		}
	}
	usage.CacheWrite1h = min(usage.CacheWrite1h, usage.CacheWrite5m)
	usage.CacheWrite5m -= usage.CacheWrite1h
	r.usage(key, usage)
	// An advisor is another model, whose tokens come on top.
	for step := range iterations.Items() {
		key = key.with(1)
		if step.Get("type").Is("advisor_message") && step.Get("iterations") == nil {
			claudeUsage(r, key, step.Get("model").Text(), step)
		}
	}
}

func (row *claudeRow) user(r *reader) {
	results := false
	for _, b := range r.blocks {
		if b.kind.Is("tool_result") {
			results = true
			output := content{value: b.content}
			r.result(b.id.Bare(), Event{Outcome: row.outcome(b), content: output, original: row.originalFile})
		}
	}
	if searches := tokens(row.searches); searches > 0 {
		r.usage(row.key(r), Usage{Model: r.State.Model, WebSearches: searches})
	}
	if !results && row.content != nil {
		claudePrompt(r, row.key(r), row.content, row.generated || row.origin != nil && !row.origin.Is("human"))
	}
}

func claudePrompt(r *reader, key Key, words skim.Value, generated bool) {
	start := content{value: words}.ends(OutputEndBytes)
	isNotice := func(mark string) bool { return strings.HasPrefix(start, mark) }
	marks := []string{"[Request interrupted", "<task-notification>", "<local-command-", "<bash-std"}
	r.prompt(key, content{value: words}, generated || slices.ContainsFunc(marks, isNotice))
}

func (row *claudeRow) outcome(b claudeBlock) Outcome {
	switch {
	case row.interrupted, row.ended.Is("stopped_during_run"):
		return Interrupted
	case !b.failed:
		return Succeeded
	}
	denial, decision := row.whole.Get("toolDenialKind"), row.whole.Get("permissionDecision", "source")
	worded := outcomeOf(content{value: b.content})
	switch {
	case decision.Is("user_reject"):
		return Rejected
	case denial == nil:
		return worded
	case !denial.Is("user-rejected"), decision.Is("config"): // With nobody to ask, the client says user-rejected too.
		return Blocked
	case worded == Failed:
		return Rejected
	}
	return worded
}

func (row *claudeRow) attached(r *reader) {
	a := row.attachment
	switch kind := string(a.Get("type").Bare()); kind {
	case "plan_mode", "plan_mode_exit":
		r.Session.PlanMode = true
	case "queued_command":
		// What a person types while the agent works is attached to the next request.
		if r.stamp(row.stamp) {
			mode := a.Get("commandMode")
			claudePrompt(r, row.key(r), a.Get("prompt"), row.generated || mode != nil && !mode.Is("prompt"))
		}
	case "hook_success", "hook_non_blocking_error", "hook_error_during_execution", "hook_blocking_error":
		// The summary that follows tells of Stop hooks again.
		if a.Get("hookEvent").Is("Stop") || !r.stamp(row.stamp) {
			return
		}
		hook := claudeHook(a.Get("hookName").Text(), a)
		hook.Blocked = kind == "hook_blocking_error"
		hook.Failed = kind != "hook_success" && !hook.Blocked
		e := Event{Kind: KindHook, Key: row.key(r), Hook: hook}
		if hook.Failed {
			e.content.plain = strings.TrimSpace(field(a.Get("stderr")) + "\n" + field(a.Get("content")))
		}
		r.emit(e)
	}
}

func claudeHook(name string, run skim.Value) Hook {
	took := time.Duration(tokens(run.Get("durationMs"))) * time.Millisecond
	return Hook{Name: name, Command: field(run.Get("command")), Took: took}
}

// stopHooks reads the summary of a turn's Stop hooks. An error names its hook only sometimes, so with
// several hooks it is an event of its own, without a command.
func (row *claudeRow) stopHooks(r *reader) {
	var runs []Event
	for info := range row.whole.Get("hookInfos").Items() {
		if len(runs) < maxBlocks {
			runs = append(runs, Event{Hook: claudeHook("Stop", info)})
		}
	}
	hooks, index := len(runs), int64(0)
	for message := range row.whole.Get("hookErrors").Items() {
		words := field(message)
		isNamed := func(run Event) bool { return hooks == 1 || strings.Contains(words, "["+run.Hook.Command+"]") }
		at := slices.IndexFunc(runs[:hooks], isNamed)
		if at < 0 {
			at = len(runs)
			runs = append(runs, Event{Hook: Hook{Name: "Stop"}})
		}
		failed := strings.HasPrefix(words, "Failed ")
		for listed := range row.whole.Get("failedHookErrorIndexes").Items() {
			failed = failed || listed.Int() == index
		}
		runs[at].content.plain = words
		runs[at].Hook.Failed, runs[at].Hook.Blocked = failed, !failed
		index++
		if index == maxWaitingCalls {
			break
		}
	}
	for i, e := range runs {
		e.Kind, e.Key = KindHook, row.key(r).with(int64(i))
		r.emit(e)
	}
}
