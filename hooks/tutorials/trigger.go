package tutorials

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// fileTools are Claude Code's tools whose calls a trigger's path can match.
var fileTools = []string{"Read", "Skill", "Edit", "MultiEdit", "NotebookEdit", "Write"}

// otherTools are only needed for their spelling: a trigger ignores case, and Claude Code's matchers do not.
var otherTools = []string{
	"Agent", "AskUserQuestion", "Bash", "EnterPlanMode", "ExitPlanMode", "Glob", "Grep", "PowerShell", "Task",
	"TodoWrite", "WebFetch", "WebSearch",
}

// Tools returns the tools whose calls can bring an offer or a tip, sorted. It may hold *, which stands for all.
func Tools(config hub.Tutorials) (tools []string) {
	for _, offer := range config.Offers {
		tools = append(tools, toolsOf(offer.Trigger)...)
	}
	for _, tip := range config.Tips {
		tools = append(tools, toolsOf(tip.Trigger)...)
	}
	// Loading a skill counts as a Read of its SKILL.md.
	if slices.Contains(tools, "Read") {
		tools = append(tools, "Skill")
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}

func toolsOf(t hub.Trigger) (tools []string) {
	if len(t.Tools) == 0 && !isEmpty(t) {
		return fileTools
	}
	known := slices.Concat(fileTools, otherTools)
	for tool := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(t.Tools, " "), "|", " ")) {
		if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, tool) }); i >= 0 {
			tool = known[i]
		}
		tools = append(tools, tool)
	}
	return tools
}

// action is what a trigger is tested against.
type action struct {
	hub   *hub.Hub
	tools []string
	file  string
	skill string // loaded by name, so that its file is unknown
	input gjson.Result
}

// actionOf treats a skill that the Skill tool or a typed command loads as a Read of its SKILL.md.
func actionOf(h *hub.Hub, at files.Place, e transcript.HookEvent) action {
	name := toolcall.SkillName(e.Command)
	if e.Name == transcript.PostToolUse {
		step, _ := e.Call.Reduce(at)
		if step.Tool != "Skill" {
			return action{hub: h, tools: []string{step.Tool}, file: step.File, input: e.Input}
		}
		name = step.Skill
	}
	// A plugin's skill is called PLUGIN:NAME.
	name = name[strings.LastIndex(name, ":")+1:]
	a := action{hub: h, tools: []string{"Read", "Skill"}, skill: name, file: path.Join(hub.SkillsDir, name, "SKILL.md")}
	if _, err := os.Stat(h.Path(a.file)); err != nil && e.Name == transcript.PromptExpansion {
		a.file = "" // it may be a plain command
	}
	return a
}

// fires tests the cheap conditions first. The config's patterns were checked when it was loaded.
func (a action) fires(t hub.Trigger) bool {
	switch {
	case isEmpty(t):
		return false
	case len(t.Tools) > 0 && !slices.ContainsFunc(t.Tools, a.usesTool):
		return false
	case len(t.Paths) > 0 && !slices.ContainsFunc(t.Paths, a.touches):
		return false
	case t.PathMatches != "" && !regexp.MustCompile(t.PathMatches).MatchString(a.file):
		return false
	}
	before, after := toolcall.Edited(a.input)
	return (t.Replaces == "" || occurrences(t.Replaces, before) > 0) &&
		(t.Adds == "" || occurrences(t.Adds, after) > occurrences(t.Adds, before))
}

func isEmpty(t hub.Trigger) bool { return len(t.Tools)+len(t.Paths) == 0 && t.PathMatches == "" }

func occurrences(pattern, content string) int {
	return len(regexp.MustCompile(pattern).FindAllStringIndex(content, -1))
}

// usesTool also reads the spellings of Claude Code's matchers: * and Edit|Write.
func (a action) usesTool(matcher string) bool {
	for tool := range strings.SplitSeq(matcher, "|") {
		isTool := func(used string) bool { return strings.EqualFold(used, strings.TrimSpace(tool)) }
		if tool == "*" || slices.ContainsFunc(a.tools, isTool) {
			return true
		}
	}
	return false
}

func (a action) touches(glob string) bool {
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	glob = files.CleanPath(glob)
	if a.skill != "" && a.namesSkill(glob) {
		return true
	}
	file := a.file
	if files.HasDrive(file) && !files.HasDrive(a.hub.Root) {
		// A Windows client is driving a hub that this process sees elsewhere, so the path's root is unknown.
		glob = "**/" + glob
	} else if files.IsAbsolute(file) && !strings.HasPrefix(glob, "**") {
		return false
	}
	if files.HasDrive(a.hub.Root) || files.HasDrive(file) {
		glob, file = strings.ToLower(glob), strings.ToLower(file)
	}
	return file != "" && doublestar.MatchUnvalidated(glob, file)
}

// namesSkill reports whether the glob spells out the skill, or finds it in the hub.
func (a action) namesSkill(glob string) bool {
	isSkill := func(file string) bool { return strings.HasSuffix("/"+file, "/"+a.skill+"/SKILL.md") }
	if isSkill(glob) {
		return true
	}
	// Searching a whole hub would keep the session waiting, so the search starts at the glob's first folder.
	rooted := strings.TrimPrefix(glob, "**/")
	if base, _ := doublestar.SplitPattern(rooted); base == "." {
		return false
	}
	files, _ := doublestar.Glob(os.DirFS(a.hub.Root), rooted, doublestar.WithNoFollow())
	return slices.ContainsFunc(files, isSkill)
}
