package transcript

import (
	"bytes"
	"context"
	"strings"
	"time"
)

// LoadKind says what a client has loaded.
type LoadKind string

// The things that a client puts into a thread's context by itself, and that its user can take out.
const (
	LoadSkill        LoadKind = "skill"        // a skill's name and description
	LoadSkillText    LoadKind = "skill-text"   // the whole of a skill that the user named, where no prompt shows that
	LoadServer       LoadKind = "server"       // an MCP server's instructions, or the names of its tools
	LoadInstructions LoadKind = "instructions" // a file such as CLAUDE.md
)

// Load is something that a client put into a thread's context. Older clients record none.
type Load struct {
	Kind LoadKind
	// Name is that of a skill, that of a server as its tools' names have it, or a file's path.
	Name     string
	Bytes    int
	Key      Key // equal for its copies
	Time     time.Time
	Line     int
	Subagent string
}

// ReadWithLoads is Read that also visits what the client loaded, in its place among the events.
func (f File) ReadWithLoads(ctx context.Context, c *Cursor, visit func(*Event), loaded func(Load)) error {
	r := newReader(f, c, visit)
	r.loaded = loaded
	return r.readFile(ctx)
}

func (r *reader) load(row Key, kind LoadKind, name string, size int) {
	key := row.and([]byte(kind), []byte(name), []byte(r.subagent)).with(int64(size))
	r.loaded(Load{kind, name, size, key, r.time.UTC(), r.at.Line, r.subagent})
}

// ServerOf returns the MCP server that a tool belongs to, or "".
func ServerOf(tool string) string {
	rest, isMCP := strings.CutPrefix(tool, "mcp__")
	if !isMCP {
		return ""
	}
	server, _, _ := strings.Cut(rest, "__")
	return server
}

// loads reads the attachments that tell the model of skills, servers and instructions.
func (r *claudeReader) loads(a *value) {
	if r.loaded == nil || r.time.UnmarshalText(r.row.stamp.bytes()) != nil {
		return
	}
	switch string(a.get("type").bytes()) {
	case "skill_listing":
		named := map[string]bool{}
		for _, name := range a.get("names").items {
			named[name.text()] = true
		}
		r.skillListing(r.key(), a.get("content").text(), named)
	case "deferred_tools_delta":
		sizes := map[string]int{}
		for _, tool := range a.get("addedNames").items {
			sizes[ServerOf(tool.text())] += len(tool.bytes()) + 1
		}
		delete(sizes, "")
		for server, size := range sizes {
			r.load(r.key(), LoadServer, server, size)
		}
	case "mcp_instructions_delta":
		for _, block := range a.get("addedBlocks").items {
			heading, _, _ := bytes.Cut(bytes.TrimPrefix(block.bytes(), []byte("## ")), []byte("\n"))
			r.load(r.key(), LoadServer, strings.Map(asInToolName, string(heading)), len(block.bytes()))
		}
	case "instructions":
		for _, file := range a.get("files").items {
			r.load(r.key(), LoadInstructions, file.get("path").text(), len(file.get("content").bytes()))
		}
	}
}

func asInToolName(char rune) rune {
	if char == '-' || '0' <= char && char <= '9' || 'a' <= char|0x20 && char|0x20 <= 'z' {
		return char
	}
	return '_'
}

// skillListing reads lines of the form "- NAME: DESCRIPTION". A description may go on with a list of its own.
// named has the skills' names, if the client recorded them too.
func (r *reader) skillListing(row Key, listing string, named map[string]bool) {
	sizes, skill := map[string]int{}, ""
	for line := range strings.Lines(listing) {
		entry, isEntry := strings.CutPrefix(line, "- ")
		name, _, _ := strings.Cut(strings.TrimSpace(entry)+" ", ": ")
		if name = strings.TrimSpace(name); isEntry && (named[name] || len(named) == 0 && !strings.Contains(name, " ")) {
			skill = strings.Clone(name)
		}
		sizes[skill] += len(line)
	}
	delete(sizes, "")
	for skill, size := range sizes {
		r.load(row, LoadSkill, skill, size)
	}
}

// loads reads the messages in which Codex passes on the list of skills, a skill that the user named, and the AGENTS.md
// files that apply in a folder. It joins those files into one text.
func (r *codexReader) loads(message *value) {
	if r.loaded == nil || message.get("role").is("assistant") {
		return
	}
	for _, part := range message.get("content").items {
		words, row := part.get("text").bytes(), r.key("", "", 0)
		if rest, found := bytes.CutPrefix(words, []byte("# AGENTS.md instructions for ")); found {
			dir, content, _ := bytes.Cut(rest, []byte("\n"))
			r.load(row, LoadInstructions, string(dir)+"/AGENTS.md", len(content))
		} else if bytes.HasPrefix(words, []byte("<skill>")) {
			r.load(row, LoadSkillText, strings.Clone(between(string(words), "name")), len(words))
		} else if bytes.HasPrefix(words, []byte("<skills_instructions>")) {
			_, listing, _ := strings.Cut(between(string(words), "skills_instructions"), "### Available skills\n")
			listing, _, _ = strings.Cut(listing, "\n#")
			r.skillListing(row, listing, nil)
		}
	}
}
