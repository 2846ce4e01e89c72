package transcript

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"hubsync/internal/hubpath"
	"hubsync/internal/skim"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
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
	Retention: Retention{Days: 30, Setting: "general.sessionRetention.maxAge"},
	Instructions: Instructions{
		Project: []string{"GEMINI.md", ".gemini/skills/*/SKILL.md", ".gemini/agents/*.md"},
		User:    []string{"GEMINI.md", "skills/*/SKILL.md", "agents/*.md"},
	},
	Command:  geminiCommand,
	holds:    isChat,
	groupOf:  func(transcript string) string { return path.Dir(geminiFolderIn(transcript)) },
	begin:    beginGemini,
	row:      readGemini,
	list:     "messages",
	folderIn: geminiFolderIn,
}

var geminiHome = Home{Default: ".gemini", Variable: "GEMINI_CLI_HOME", inVariable: true}

// projectRoot is the file beside a project's chats that holds their folder.
const projectRoot = ".project_root"

func geminiArchives(name string) bool {
	_, inProject, _ := strings.Cut(name, "/")
	return isChat(plainName(name)) || inProject == projectRoot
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

func beginGemini(r *reader) {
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

func readGemini(r *reader, data []byte) bool {
	var session, summary, id, stamp, kind, words, usage, model, calls skim.Value
	c := skim.Over(data)
	for key := range c.Members() {
		switch string(key) {
		case "sessionId":
			session = c.Raw()
		case "summary":
			summary = c.Raw()
		case "$set":
			summary = c.Member("summary")
		case "id":
			id = c.Raw()
		case "timestamp":
			stamp = c.Raw()
		case "type":
			kind = c.Raw()
		case "content":
			words = c.Raw()
		case "tokens":
			usage = c.Raw()
		case "model":
			model = c.Raw()
		case "toolCalls":
			calls = c.Raw()
		}
	}
	if !c.Whole() {
		return false
	}
	if summary.Text() != "" {
		r.title(summary.Text())
	}
	if session != nil {
		geminiHeader(r, session)
	}
	if !kind.Is("user") && !kind.Is("gemini") || !r.stamp(stamp) {
		return true
	}
	// An imported session keeps its messages' ids and times.
	key, said := keyOf(id).with(r.time.UnixMilli()), content{value: words}
	start := said.ends(OutputEndBytes)
	switch {
	case start == "" || !r.first(key.withText([]byte(start))):
	case kind.Is("user"):
		r.prompt(key, said, strings.HasPrefix(start, "<session_context>"))
	default:
		r.emit(Event{Kind: KindReply, Key: key, content: said})
	}
	if usage.Get("input") != nil && r.isNewUsage(key, usage) {
		cached := tokens(usage.Get("cached"))
		r.usage(key.and([]byte(KindUsage)), Usage{
			Model:     model.Text(),
			Input:     max(0, tokens(usage.Get("input"))-cached) + tokens(usage.Get("tool")),
			Output:    tokens(usage.Get("output")) + tokens(usage.Get("thoughts")),
			CacheRead: cached,
		})
	}
	for call := range calls.Items() {
		key = key.with(1)
		geminiCall(r, key, stamp, call)
	}
	return true
}

func geminiHeader(r *reader, session skim.Value) {
	r.State.Understood = true
	if r.Session.Subagent == "" {
		r.name(session)
	}
	r.Session.Dir = cmp.Or(r.Session.Dir, geminiFolder(r.file))
	r.State.Dir = r.Session.Dir
}

func geminiCall(r *reader, key Key, made, told skim.Value) {
	id, args := told.Get("id"), told.Get("args")
	key = key.and(id)
	if r.first(key) && r.stamp(made) {
		call := &Call{Key: key, ID: id.Text(), Call: toolcall.Call{Tool: told.Get("name").Text()}}
		input := content{value: args}
		switch call.Tool {
		case "run_shell_command":
			input.value = args.Get("command")
			call.Op, call.Command = toolcall.Shell, field(input.value)
			if dir := cmp.Or(args.Get("dir_path").Text(), args.Get("directory").Text()); dir != "" {
				call.Dir = hubpath.Place{Cwd: r.State.Dir}.Relative(dir)
			}
		case "read_file":
			call.Op, call.Path = toolcall.Read, cmp.Or(field(args.Get("file_path")), field(args.Get("absolute_path")))
		case "replace", "write_file":
			call.Op, call.Path = toolcall.Edit, field(args.Get("file_path"))
			call.Replaced = bytes.Clone(args.Get("old_string").Ends(maxFieldBytes))
		case "glob", "grep_search", "search_file_content", "list_directory":
			call.Op, call.Path = toolcall.Search, cmp.Or(field(args.Get("dir_path")), field(args.Get("path")))
		case "activate_skill":
			call.Op, call.Skill = toolcall.Skill, field(args.Get("name"))
		case "invoke_agent", "delegate_to_agent":
			call.Op = toolcall.Subagent
		}
		r.call(call, input)
	}
	status := told.Get("status")
	hasEnded := status.Is("success") || status.Is("error") || status.Is("cancelled")
	if !hasEnded || !r.first(key.and(status)) {
		return
	}
	if ended := told.Get("timestamp"); ended != nil && !r.stamp(ended) {
		return
	}
	e := Event{Call: r.answered(id.Bare()), original: told.Get("resultDisplay", "originalContent")}
	for part := range told.Get("result").Items() {
		if response := part.Get("functionResponse", "response"); response != nil {
			e.content.value = response
		}
	}
	e.Outcome = geminiOutcome(status, e)
	r.result(id.Bare(), e)
}

func geminiOutcome(status skim.Value, e Event) Outcome {
	switch {
	case status.Is("cancelled") && outcomeOf(e.content) == Rejected:
		return Rejected
	case status.Is("cancelled"):
		return Interrupted
	case status.Is("error"):
		return outcomeOf(e.content)
	case e.Call == nil || e.Call.Op != toolcall.Shell:
		return Succeeded
	}
	// A command that fails is a success of the tool, with the exit code in a line after the output.
	output := e.Ends(OutputEndBytes)
	const mark = "\nExit Code: "
	if at := strings.LastIndex(output, mark); at >= 0 && strings.IndexAny(output[at+len(mark):], "-123456789") == 0 {
		return Failed
	}
	return Succeeded
}
