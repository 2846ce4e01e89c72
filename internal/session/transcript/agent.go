package transcript

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/hub"
)

// Agent is all that hubsync knows of one coding agent. Names of files have forward slashes.
type Agent struct {
	Name  string // in filters and records, such as claude
	Title string // as its makers write it, such as Claude Code
	// Usual is set if nearly every machine runs it, so that a machine without its sessions is worth a mention.
	Usual bool

	Home    Home
	Folders []Folder
	// Archives is the allow list of what may be copied from the Folders, by the name below them.
	Archives func(name string) bool
	// Logins are the lower-case patterns of the files and folders that hold credentials. They are never archived.
	Logins []string
	// IsHome recognises a Home by its name or, since it can be moved, by whether it holds any of some names.
	IsHome func(name string, holds func(names ...string) bool) bool
	// History names what else in Home tells of sessions, and may be archived if the user asks for that folder.
	History []string
	// Worktrees is the folder in Home where the agent makes its worktrees, each as ID/REPOSITORY. It may be "".
	Worktrees string

	Retention    Retention
	Instructions Instructions
	Profile      []ProfileFolder

	// Place returns the name below the first of the Folders that a session's file needs, to be resumed.
	// It is nil for an agent that imports a file from anywhere.
	Place func(name string, r Resumption) string
	// Command returns the program and arguments that resume a session.
	Command func(Resumption) []string
	// Unarchive returns the command that brings a session back from the second of the Folders. It may be nil.
	Unarchive func(id string) []string
	// ForksRefer is set if a fork's file cannot be resumed without its parent's.
	ForksRefer bool
	// Rename returns a transcript's first row with another session id. It is set for an
	// agent that has no command to fork, so that a fork has to be a copy.
	Rename func(firstRow []byte, id string) ([]byte, error)
	Hooks  HookFormat
	Setup  Setup
	Advice Advice

	// otherHomes are patterns below the user's home folder for where people keep a second profile.
	otherHomes []string
	// titles names the file in Home whose rows give an id its thread_name, if the transcripts lack their titles.
	titles string
	// holds reports whether a file, named without .gz and the like, is a transcript.
	holds func(name string) bool
	// groupOf returns the folder whose other files belong to the same project as a transcript. It may be nil.
	groupOf func(transcript string) string
	// newFormat returns the agent's own part of the reader of one file.
	newFormat func(*reader) format
	// savedOutput returns the path of the file with the whole of a tool's output, if the text is only a preview.
	savedOutput func(f File, preview string) string
	// savedMark is some text of every such preview, without the signs that JSON may escape.
	savedMark string
	// list is the key under which a file that ends in .json, and is one object, has its records.
	list string
	// folderIn names the file that holds a session's folder, given its transcript's path. It is nil if rows tell that.
	folderIn func(transcript string) string
}

// format reads one agent's rows. Its exported fields are stored in the Cursor from one read to the next.
type format interface {
	// begin takes from a file's name what it tells of its session.
	begin()
	// read tells the reader of the events in one record.
	read(row *value)
}

// Agents lists every agent. Claude Code is last, because its transcripts can have any name.
func Agents() []*Agent { return []*Agent{Codex, Copilot, Gemini, Claude} }

// AgentNamed returns the agent that has a Name, or nil.
func AgentNamed(name string) *Agent {
	return findAgent(func(agent *Agent) bool { return agent.Name == name })
}

// AgentIn returns the agent whose sessions an archive's folder of this name holds, or nil.
func AgentIn(folder string) *Agent {
	return findAgent(func(agent *Agent) bool {
		return slices.ContainsFunc(agent.Folders, func(known Folder) bool { return known.Name == folder })
	})
}

func findAgent(matches func(*Agent) bool) *Agent {
	agents := Agents()
	if at := slices.IndexFunc(agents, matches); at >= 0 {
		return agents[at]
	}
	return nil
}

// ListAgents joins one fact of each agent for a sentence, such as "claude, codex or gemini".
func ListAgents(fact func(*Agent) string, conjunction string) string {
	var facts []string
	for _, agent := range Agents() {
		facts = append(facts, fact(agent))
	}
	slices.Sort(facts)
	last := len(facts) - 1
	return strings.Join(facts[:last], ", ") + " " + conjunction + " " + facts[last]
}

// HoldsLogins reports whether a file or folder of this name holds credentials, an agent's or the user's own.
// It is never archived, wherever it lies.
func HoldsLogins(name string) bool {
	name = strings.ToLower(name)
	usual := []string{".ssh", ".gnupg", ".aws", ".netrc", ".git-credentials", ".env"}
	if slices.Contains(usual, name) || strings.HasPrefix(name, ".env.") {
		return true
	}
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	}
	return findAgent(func(agent *Agent) bool { return slices.ContainsFunc(agent.Logins, matches) }) != nil
}

// Home is the folder of an agent's settings and sessions.
type Home struct {
	Default  string // relative to the user's home folder
	Variable string // the environment variable that moves it
	// inVariable is set if the variable names the folder above, in place of the user's home folder.
	inVariable bool
}

// Path returns the folder on this machine, or "" if there is no home folder to hold it.
func (h Home) Path(env hub.Env) string {
	moved := env.PathIn(h.Variable)
	switch {
	case moved != "" && h.inVariable:
		return filepath.Join(moved, h.Default)
	case moved != "" || env.Home == "":
		return moved
	}
	return filepath.Join(env.Home, h.Default)
}

func (h Home) folder(name, below string) Folder {
	return Folder{Name: name, Default: path.Join(h.Default, below), home: h}
}

// Folder is a place in an agent's Home where it keeps sessions.
type Folder struct {
	Name    string // in the archive, below the machine's folder
	Default string // relative to the user's home folder, on a machine whose environment does not move it
	home    Home
}

// Path returns the folder on this machine, or "" if there is no home folder to hold it.
func (f Folder) Path(env hub.Env) string {
	home := f.home.Path(env)
	if home == "" {
		return ""
	}
	return filepath.Join(home, path.Base(f.Default))
}

// Retention says when an agent deletes its own transcripts. The zero value is an agent that keeps them.
type Retention struct {
	Days    int    // unless a settings.json says otherwise
	Setting string // the key of that period in a settings.json, with dots between its levels
	Switch  string // the key that keeps transcripts for ever if it is false; it may be ""
	Files   string // the pattern of the transcripts that are deleted, below the first of the Folders
	// ManagedDir holds the settings of an administrator, which overrule all others. It may be "".
	ManagedDir string
}

// Instructions are the patterns of the files that tell an agent's sessions what to do, the usual one first.
type Instructions struct {
	Project []string // below a project's root
	User    []string // below the agent's Home
}

// Resumption says how a session is to go on.
type Resumption struct {
	ID   string
	Dir  string // on this machine, with links resolved
	Fork bool   // under a new id
	File string // to import, if the agent has no Place
}
