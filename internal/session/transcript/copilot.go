package transcript

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/internal/session/toolcall"
)

var copilotHome = Home{Default: ".copilot", Variable: "COPILOT_HOME"}

// Copilot is GitHub's Copilot CLI, which writes ID/events.jsonl. Its rows are {type, data, id, timestamp}.
var Copilot = &Agent{
	Name:     "copilot",
	Title:    "Copilot CLI",
	Home:     copilotHome,
	Folders:  []Folder{copilotHome.folder("copilot", "session-state")},
	Archives: copilotArchives,
	// Its token is in config.json, a name too common to refuse everywhere. Archives and IsHome keep that out.
	Logins: []string{"mcp-oauth-config", "mcp-secrets"},
	IsHome: func(name string, holds func(...string) bool) bool {
		return name == copilotHome.Default || holds("session-state") && holds("config.json", "mcp-config.json")
	},
	Instructions: Instructions{
		Project: []string{
			"AGENTS.md", ".github/copilot-instructions.md", ".github/instructions/*.instructions.md",
			".github/skills/*/SKILL.md", "CLAUDE.md", "GEMINI.md", ".claude/rules/*.md",
		},
		User: []string{"copilot-instructions.md", "skills/*/SKILL.md"},
	},
	Place:     func(_ string, r Resumption) string { return path.Join(r.ID, copilotEvents) },
	Command:   func(r Resumption) []string { return []string{"copilot", "-C", r.Dir, "--resume", r.ID} },
	Rename:    func(row []byte, id string) ([]byte, error) { return sjson.SetBytes(row, "data.sessionId", id) },
	holds:     func(name string) bool { return path.Base(name) == copilotEvents && isUUID(path.Base(path.Dir(name))) },
	groupOf:   path.Dir,
	newFormat: func(r *reader) format { return &copilotReader{reader: r} },
	Hooks:     copilotHooks,
}

// copilotHooks reads what Copilot sends to the hooks in a project's .claude/settings.json.
var copilotHooks = HookFormat{
	// Gemini's events have a time too, but Gemini does not run Claude Code's hooks.
	sent: func(payload gjson.Result) bool {
		file := payload.Get("transcript_path").Str
		return payload.Get("timestamp").Exists() && (file == "" || filepath.Base(file) == "events.jsonl")
	},
	translate: func(payload gjson.Result, e *HookEvent) {
		e.Output = cmp.Or(e.Output, payload.Get("tool_result.text_result_for_llm").Str)
		if copilotCommandFailed(e.Output) {
			e.Outcome = toolcall.Failed
		}
	},
	bareContext: true,
}

const copilotEvents = "events.jsonl"

// copilotArchives leaves out the rest of a session's folder: a database, and copies of the user's own files.
func copilotArchives(name string) bool {
	_, inSession, _ := strings.Cut(plainName(name), "/")
	return slices.Contains([]string{copilotEvents, "workspace.yaml", "plan.md"}, inSession)
}

type copilotReader struct {
	*reader `json:"-"`
	// Metered is set once a request has had a record of its own, which the totals at the end repeat.
	Metered bool `json:",omitempty"`
}

func (r *copilotReader) begin() { r.Session.ID = path.Base(path.Dir(r.file.Name)) }

func (r *copilotReader) read(row *value) {
	kind, data := row.get("type"), row.get("data")
	if kind == nil || data == nil || !r.stamp(row.get("timestamp")) {
		return
	}
	r.subagent = cmp.Or(row.get("agentId").text(), data.get("parentToolCallId").text())
	key := keyOf(row.get("id")).with(r.time.UnixMilli())
	switch string(kind.bytes()) {
	case "session.start":
		r.State.Understood = true
		if id := data.get("sessionId").text(); IsID(id) && id != r.Session.ID {
			r.Session.Parent = id
		}
		r.enter(data.get("context"))
	case "session.resume":
		r.enter(data.get("context"))
	case "session.context_changed":
		r.enter(data)
	case "session.title_changed":
		r.title(data.get("title").text())
	case "user.message":
		r.Session.PlanMode = r.Session.PlanMode || data.get("agentMode").is("plan")
		source := data.get("source")
		generated := source != nil && !source.is("user") || data.get("isAutopilotContinuation").isTrue()
		r.prompt(key, content{value: data.get("content")}, generated)
	case "assistant.message":
		if said := data.get("content"); !said.is("") {
			r.reply(key, said)
		}
	case "tool.execution_start":
		r.start(key, data)
	case "tool.execution_complete":
		r.complete(key, data)
	case "session.usage_record":
		r.Metered = true
		if source := data.get("usage", "accounting", "sourceSessionId"); r.subagent == "" && !source.is(r.Session.ID) {
			r.origin = source.text()
		}
		r.usage(key, copilotUsage(data.get("usage", "model").text(), data.get("usage")))
	case "session.shutdown":
		r.totals(data.get("modelMetrics"))
	}
}

func (r *copilotReader) enter(place *value) {
	s := &r.Session
	r.State.Dir = cmp.Or(place.get("cwd").text(), r.State.Dir)
	s.Dir, s.Branch = cmp.Or(s.Dir, r.State.Dir), cmp.Or(place.get("branch").text(), s.Branch)
}

func (r *copilotReader) start(key Key, data *value) {
	args := data.get("arguments")
	call := &Call{Key: key, ID: data.get("toolCallId").text(), Call: toolcall.Call{Tool: data.get("toolName").text()}}
	e := Event{Call: call, content: content{value: args}}
	switch call.Tool {
	case "bash", "powershell":
		e.content.value = args.get("command")
		call.Op, call.Command = toolcall.Shell, e.content.value.field()
	case "view":
		call.Op, call.Path = toolcall.Read, args.get("path").field()
	case "edit", "create":
		call.Op, call.Path, call.Replaced = toolcall.Edit, args.get("path").field(), args.get("old_str").field()
		e.written = func() string { return args.get("new_str").field() + args.get("file_text").field() }
	case "apply_patch":
		e.describePatch(e.Ends(maxFieldBytes))
	case "grep", "rg", "glob":
		call.Op, call.Path = toolcall.Search, cmp.Or(args.get("path").field(), args.get("paths").field())
	case "skill":
		call.Op, call.Skill = toolcall.Skill, args.get("skill").field()
	case "task":
		call.Op, call.Skill = toolcall.Subagent, args.get("agent_type").field()
	}
	r.call(e)
}

func (r *copilotReader) complete(key Key, data *value) {
	id := data.get("toolCallId").text()
	e := Event{Call: r.answered(id), content: content{value: data.get("result", "content")}}
	if data.get("isUserRequested").isTrue() && e.Call == nil {
		r.prompt(key, e.content, true)
		return
	}
	switch failure := data.get("error"); {
	case !data.get("success").isTrue():
		e.content.value = cmp.Or(failure.get("message"), failure)
		e.Outcome = outcomeOf(e.content)
		if code := failure.get("code"); code.is("rejected") {
			e.Outcome = Rejected
		} else if code.is("denied") && e.Outcome == Failed {
			e.Outcome = Blocked
		}
	case data.get("shellExecution", "exitCode").number() != 0:
		// A command that fails is a success of the tool.
		e.Outcome = Failed
	case e.Call != nil && e.Call.Op == toolcall.Shell && copilotCommandFailed(e.Ends(OutputEndBytes)):
		e.Outcome = Failed
	}
	r.result(id, e)
}

// copilotCommandFailed reads an output's last line, such as <exited with exit code 1>.
// Hooks and the transcripts of older versions have the exit code nowhere else.
func copilotCommandFailed(output string) bool {
	last := output[strings.LastIndexByte(output, '\n')+1:]
	_, code, found := strings.Cut(last, " with exit code ")
	return found && last[0] == '<' && code != "0>"
}

// totals reads the only account of tokens that older versions keep. Of several for one session, the largest counts.
func (r *copilotReader) totals(models *value) {
	if r.Metered {
		return
	}
	for model, metrics := range models.members {
		key := keyOf().and([]byte(cmp.Or(r.Session.Parent, r.Session.ID)), model)
		total := copilotUsage(string(model), metrics.get("usage"))
		total.Apart = true
		r.usage(key, total)
	}
}

// copilotUsage takes the cached tokens out of the input, of which Copilot counts them as a part.
func copilotUsage(model string, usage *value) Usage {
	read, written := usage.get("cacheReadTokens").count(), usage.get("cacheWriteTokens").count()
	return Usage{
		Model: model, Input: max(0, usage.get("inputTokens").count()-read-written),
		Output: usage.get("outputTokens").count(), CacheRead: read, CacheWrite5m: written,
	}
}
