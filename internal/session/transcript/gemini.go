package transcript

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
)

// Gemini is Gemini CLI, which writes PROJECT/chats/session-TIME-ID.jsonl, and PROJECT/chats/PARENT/ID.jsonl
// for a subagent. That is a header and then messages, each written again as it grows. Older versions keep
// one .json object. Messages that were rewound or replaced later still happened, so such rows are ignored.
var Gemini = &Agent{
	Name:     "gemini",
	Title:    "Gemini CLI",
	Home:     geminiHome,
	Folders:  []Folder{geminiHome.folder("gemini", "tmp")},
	Archives: geminiArchives,
	Logins:   []string{"oauth_creds.json*", "gemini-credentials.json*", "google_accounts.json*", "*-oauth-tokens.json"},
	IsHome: func(name string, holds func(...string) bool) bool {
		return name == geminiHome.Default ||
			holds("tmp") && holds("oauth_creds.json", "google_accounts.json", "projects.json")
	},
	Retention: Retention{
		Days: 30, Setting: "general.sessionRetention.maxAge", Switch: "general.sessionRetention.enabled",
		Files: "*/chats/*.json*",
	},
	Instructions: Instructions{
		Project: []string{"GEMINI.md", ".gemini/skills/*/SKILL.md", ".gemini/agents/*.md"},
		User:    []string{"GEMINI.md", "skills/*/SKILL.md", "agents/*.md"},
	},
	Profile: []ProfileFolder{sharedSkills, {
		Home: geminiHome, Files: []string{"GEMINI.md", "skills/*/**/*", "commands/**/*.toml", "agents/*.md"},
	}},
	Command:     geminiCommand,
	holds:       isChat,
	groupOf:     func(transcript string) string { return path.Dir(geminiFolderIn(transcript)) },
	newFormat:   func(r *reader) format { return &geminiReader{r} },
	savedOutput: geminiSavedOutput,
	savedMark:   "Output too large",
	list:        "messages",
	folderIn:    geminiFolderIn,
	Hooks:       geminiHooks,
	Setup:       geminiSetup,
	Advice: Advice{
		Compact: "/compress", FormatOnEdit: "an AfterTool hook on `replace|write_file` in `.gemini/settings.json`",
	},
}

var geminiSetup = Setup{
	HooksFile: "settings.json",
	Events: []Subscription{
		{Event: SessionStart}, {Event: "BeforeAgent"}, {"BeforeTool", geminiHookedTools}, {Event: "Notification"},
		{"AfterTool", geminiHookedTools}, {Event: "AfterAgent"}, {Event: SessionEnd},
	},
	Timeout:              30_000,
	BlocksWithoutProgram: true,
	AllowsComments:       true,
	ServersFile:          "settings.json",
	SwitchFile:           "settings.json",
	Switches:             []string{"hooksConfig.enabled", "hooksConfig.disabled"},
	Trust:                "Gemini CLI runs hubsync's hooks only in folders that you trust",
	HowToTrust:           "start `gemini` in each project, and trust the folder when it asks",
}

// geminiHookedTools has the tool that starts a subagent, since no other event tells of one.
const geminiHookedTools = "^(run_shell_command|invoke_agent)$"

var geminiHooks = HookFormat{
	HidesSubagents: true,
	bareRefusal:    true,
	renamesInput:   true,
	translate:      translateGeminiHook,
	subagents: func(transcript, id string) string {
		return filepath.Join(filepath.Dir(transcript), filepath.Base(id))
	},
}

func translateGeminiHook(payload gjson.Result, e *HookEvent) {
	names := map[string]string{
		"BeforeAgent": PromptSubmit, "BeforeTool": PreToolUse, "AfterTool": PostToolUse, "AfterAgent": Stop,
	}
	e.Name = cmp.Or(names[e.Name], e.Name)
	if details := payload.Get("details"); details.Get("type").Str == "exec" {
		e.Name, e.Call.Tool, e.Input = PermissionRequest, "run_shell_command", details
	}
	switch e.Call.Tool {
	case "run_shell_command":
		e.Call.Op, e.Call.Command = toolcall.Shell, e.Input.Get("command").Str
	case "invoke_agent":
		e.Call.Op = toolcall.Subagent
	}
	e.Prompt = withoutHookContext(e.Prompt)
	e.Output = strings.Replace(payload.Get("tool_response.llmContent").Str, "Output: ", "", 1)
	if geminiCommandFailed(e.Output) || payload.Get("tool_response.error").Exists() {
		e.Outcome = toolcall.Failed
	}
}

var geminiHome = Home{Default: ".gemini", Variable: "GEMINI_CLI_HOME", inVariable: true}

// projectRoot is the file beside a project's chats that holds their folder.
const projectRoot = ".project_root"

// geminiOutputs is the folder beside the chats that has long outputs, as session-ID/NAME.txt.
const geminiOutputs = "tool-outputs"

func geminiArchives(name string) bool {
	_, inProject, _ := strings.Cut(name, "/")
	return isChat(plainName(name)) || inProject == projectRoot ||
		strings.HasPrefix(inProject, geminiOutputs+"/") && path.Ext(plainName(name)) == ".txt"
}

// geminiCommand forks whenever it imports, since that always gives a new id.
func geminiCommand(r Resumption) []string {
	if r.File != "" {
		return []string{"gemini", "--session-file", r.File}
	}
	return []string{"gemini", "--resume", r.ID}
}

func isChat(name string) bool {
	_, chat, _ := strings.Cut(name, "/chats/")
	if strings.Contains(chat, "/") {
		return path.Ext(chat) == ".jsonl"
	}
	return strings.HasPrefix(chat, "session-") && (path.Ext(chat) == ".jsonl" || path.Ext(chat) == ".json")
}

func geminiSavedOutput(f File, preview string) string {
	const mark = "For full output see: "
	start := preview[:min(len(preview), OutputEndBytes)]
	if !strings.HasPrefix(start, f.Agent.savedMark) {
		return ""
	}
	_, saved, found := strings.Cut(pathAfter(start, mark), "/"+geminiOutputs+"/")
	if !found || !filepath.IsLocal(saved) {
		return ""
	}
	return filepath.Join(filepath.Dir(geminiFolderIn(f.Path)), geminiOutputs, filepath.FromSlash(saved))
}

type geminiReader struct {
	*reader `json:"-"`
}

func (r *geminiReader) begin() {
	s := &r.Session
	_, chat, _ := strings.Cut(r.file.Name, "/chats/")
	if parent, _, nested := strings.Cut(chat, "/"); nested {
		s.ID, s.Subagent = parent, s.ID
	} else {
		s.ID = s.ID[strings.LastIndexByte(s.ID, '-')+1:]
	}
}

func geminiFolderIn(transcript string) string {
	at := strings.LastIndex(filepath.ToSlash(transcript), "/chats/")
	if at < 0 {
		return ""
	}
	return transcript[:at] + "/" + projectRoot
}

// geminiFolder reads the project's .project_root, which may have been compressed in the archive.
func geminiFolder(f File) string {
	name := geminiFolderIn(f.Path)
	if name == "" {
		return ""
	}
	for _, stored := range []string{name, name + ".gz"} {
		root := File{Path: stored, Size: maxFieldBytes}
		if dir, err := root.ReadAll(maxFieldBytes); err == nil {
			return string(bytes.TrimSpace(text.Clean(dir)))
		}
	}
	return ""
}

func (r *geminiReader) read(row *value) {
	if summary := cmp.Or(row.get("summary"), row.get("$set", "summary")); !summary.is("") {
		r.title(summary.text())
	}
	if session := row.get("sessionId"); session != nil {
		r.header(session)
	}
	kind, stamp := row.get("type"), row.get("timestamp")
	if !kind.is("user") && !kind.is("gemini") || !r.stamp(stamp) {
		return
	}
	// An imported session keeps its messages' ids and times.
	key, said := keyOf(row.get("id")).with(r.time.UnixMilli()), content{value: row.get("content")}
	start := said.ends(OutputEndBytes)
	switch {
	case start == "" || !r.first(key.withText([]byte(start))):
	case kind.is("gemini"):
		r.reply(key, said.value)
	case strings.HasPrefix(start, "<session_context>"):
		r.prompt(key, said, true)
	default:
		typed := withoutHookContext(said.ends(maxLineBytes))
		if typed != "" {
			said = content{plain: typed}
		}
		r.prompt(key, said, typed == "")
	}
	if usage := row.get("tokens"); usage.get("input") != nil {
		cached := usage.get("cached").count()
		r.usage(key.and([]byte(KindUsage)), Usage{
			Model:     row.get("model").text(),
			Input:     max(0, usage.get("input").count()-cached) + usage.get("tool").count(),
			Output:    usage.get("output").count() + usage.get("thoughts").count(),
			CacheRead: cached,
		})
	}
	for _, call := range row.get("toolCalls").items {
		key = key.with(1)
		r.toolCall(key.andIDs(call.get("id")), stamp, call)
	}
}

// withoutHookContext leaves out what hooks told the model, which the client adds to prompts and results.
func withoutHookContext(words string) string {
	var own strings.Builder
	for {
		before, inside, opened := strings.Cut(words, "<hook_context>")
		_, after, closed := strings.Cut(inside, "</hook_context>")
		if !opened || !closed {
			return strings.TrimSpace(own.String() + words)
		}
		own.WriteString(before)
		words = after
	}
}

func (r *geminiReader) header(session *value) {
	r.State.Understood = true
	if r.Session.Subagent == "" {
		r.name(session)
	}
	r.Session.Dir = cmp.Or(r.Session.Dir, geminiFolder(r.file))
	r.State.Dir = r.Session.Dir
}

func (r *geminiReader) toolCall(key Key, made, told *value) {
	id, status := told.get("id").text(), told.get("status")
	if r.first(key) && r.stamp(made) {
		r.start(&Call{Key: key, ID: id, Call: toolcall.Call{Tool: told.get("name").text()}}, told.get("args"))
	}
	hasEnded := status.is("success") || status.is("error") || status.is("cancelled")
	if !hasEnded || !r.first(key.andIDs(status)) {
		return
	}
	if ended := told.get("timestamp"); ended != nil && !r.stamp(ended) {
		return
	}
	e := Event{
		Call: r.answered(id), original: told.get("resultDisplay", "originalContent"),
		UserModified: told.get("args", "modified_by_user").isTrue(),
	}
	for _, part := range told.get("result").items {
		if response := part.get("functionResponse", "response"); response != nil {
			e.content.plain = withoutHookContext(content{value: response}.ends(maxLineBytes))
		}
	}
	isShell := told.get("name").is("run_shell_command")
	if isShell {
		e.content.plain = strings.TrimPrefix(strings.TrimPrefix(e.content.plain, "<untrusted_context>\n"), "Output: ")
	}
	switch {
	case status.is("cancelled") && outcomeOf(e.content) == Rejected:
		e.Outcome = Rejected
	case status.is("cancelled"):
		e.Outcome = Interrupted
	case status.is("error"):
		e.Outcome = outcomeOf(e.content)
	case isShell && geminiCommandFailed(e.content.plain):
		e.Outcome = Failed
	}
	r.result(id, e)
}

func (r *geminiReader) start(call *Call, args *value) {
	e := Event{Call: call, content: content{value: args}}
	switch call.Tool {
	case "run_shell_command":
		e.content.value = args.get("command")
		call.Op, call.Command = toolcall.Shell, e.content.value.field()
		call.Dir = r.folder(cmp.Or(args.get("dir_path"), args.get("directory")).text())
	case "read_file":
		call.Op, call.Path = toolcall.Read, cmp.Or(args.get("file_path"), args.get("absolute_path")).field()
	case "replace", "write_file":
		call.Op, call.Path, call.Replaced = toolcall.Edit, args.get("file_path").field(), args.get("old_string").field()
		e.written = cmp.Or(args.get("new_string"), args.get("content")).field
	case "glob", "grep_search", "search_file_content", "list_directory":
		call.Op, call.Path = toolcall.Search, cmp.Or(args.get("dir_path"), args.get("path")).field()
	case "activate_skill":
		call.Op, call.Skill = toolcall.Skill, args.get("name").field()
	case "invoke_agent", "delegate_to_agent":
		call.Op = toolcall.Subagent
	}
	r.call(e)
}

// geminiCommandFailed reads the client's lines after a command's output. To the tool, a failure is a success.
func geminiCommandFailed(output string) bool {
	lines := strings.Split(output[max(0, len(output)-OutputEndBytes):], "\n")
	for _, line := range slices.Backward(lines[1:]) {
		switch name, told, _ := strings.Cut(line, ": "); name {
		case "Exit Code", "Signal":
			if told != "0" && told != "(none)" {
				return true
			}
		case "", "</untrusted_context>", "Process Group PGID", "Background PIDs":
		default:
			if !strings.HasPrefix(line, "[System] ") {
				return false
			}
		}
	}
	return false
}
