package skills

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const heading = "## Your Workflow"

var (
	placeholderPattern = text.Pattern(`(?i)\[Insert\s+full\s+content\s+of\s+([^\[\]\n]+?)\s+here\]`)
	headingPattern     = text.Pattern(`(?m)^[ \t]*` + heading + `[ \t\r]*$`)
)

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

// placeholder stands for a file's text.
type placeholder struct {
	span
	file string
}

func placeholders(at files.Place, content string) (found []placeholder) {
	// Placeholders name files from the hub's root, wherever the session has moved to.
	at.Cwd = ""
	for _, match := range placeholderPattern().FindAllStringSubmatchIndex(content, -1) {
		file := strings.Trim(content[match[2]:match[3]], "`\"'@")
		if relative := at.Relative(file); hub.Within(relative, hub.SkillsDir) {
			file = relative
		}
		found = append(found, placeholder{span{match[0], match[1]}, file})
	}
	return found
}

// splice is text that takes the place of a span.
type splice struct {
	span
	text string
}

func spliced(content string, splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range splices {
		out.WriteString(content[done:s.start])
		out.WriteString(s.text)
		done = s.end
	}
	return out.String() + content[done:]
}

// mappedFiles returns the files of the skills that a subagent must receive.
func mappedFiles(config hub.Skills, agent string) (files []string) {
	for _, name := range slices.Sorted(maps.Keys(config.Agents)) {
		if AgentKey(name) == AgentKey(agent) {
			for _, skill := range config.Agents[name] {
				files = append(files, fileOf(skill))
			}
		}
	}
	return files
}

// embedding is a prompt that is being given its skills.
type embedding struct {
	hub     *hub.Hub
	prompt  string
	skills  []Skill
	present []span          // where the prompt has a skill's text already
	placed  map[string]bool // the files whose text is in the prompt or in a splice
	splices []splice
}

// Embed returns the prompt with the text of each skill that the subagent is
// mapped to or that a placeholder names, each once, and those skills.
func Embed(h *hub.Hub, at files.Place, agent, prompt string) (string, []Skill, error) {
	e := &embedding{hub: h, prompt: prompt, placed: map[string]bool{}}
	for _, file := range mappedFiles(h.Config.Skills, agent) {
		if _, err := e.load(file); err != nil {
			return "", nil, err
		}
	}
	mapped := slices.Clone(e.skills)
	ownHeading := e.findHeading()
	headed := ownHeading != nil

	for _, p := range placeholders(at, prompt) {
		if e.isSkillText(p.start) {
			continue
		}
		skill, err := e.load(p.file)
		if err != nil {
			return "", nil, err
		}
		replacement := skill.Text
		if e.placed[skill.File] {
			replacement = "(This prompt gives " + skill.File + " in full.)"
		} else if !headed && slices.ContainsFunc(mapped, func(s Skill) bool { return s.File == skill.File }) {
			replacement = "\n\n" + heading + "\n\n" + replacement
			headed = true
		}
		e.placed[skill.File] = true
		e.splices = append(e.splices, splice{p.span, replacement})
	}

	end := len(prompt)
	if ownHeading != nil {
		end = ownHeading[1]
	}
	for _, skill := range mapped {
		if e.placed[skill.File] {
			continue
		}
		addition := "\n\n" + skill.Text
		if !headed {
			addition = "\n\n" + heading + addition
			headed = true
		}
		e.splices = append(e.splices, splice{span{end, end}, addition})
	}
	return spliced(prompt, e.splices), e.skills, nil
}

// load reads a skill once, and notes whether the prompt has its text.
func (e *embedding) load(file string) (Skill, error) {
	if i := slices.IndexFunc(e.skills, func(s Skill) bool { return s.File == files.CleanPath(file) }); i >= 0 {
		return e.skills[i], nil
	}
	skill, err := Load(e.hub, hub.SkillsDir, file)
	if err != nil {
		return Skill{}, err
	}
	e.skills = append(e.skills, skill)
	if at, found := findText(e.prompt, strings.TrimSpace(skill.Text)); found {
		e.placed[skill.File] = true
		e.present = append(e.present, at)
	}
	return skill, nil
}

// findText looks for a skill's text with either kind of line end. A skill of one
// line must end a line, so that the same words within a sentence do not pass for it.
func findText(prompt, content string) (at span, found bool) {
	for _, lineEnd := range []string{"\n", "\r\n"} {
		spelled, after := strings.ReplaceAll(content, "\n", lineEnd), ""
		if !strings.Contains(content, "\n") {
			after = lineEnd
		}
		if start := strings.Index(prompt+after, spelled+after); start >= 0 {
			return span{start, start + len(spelled)}, true
		}
	}
	return span{}, false
}

func (e *embedding) isSkillText(offset int) bool {
	return slices.ContainsFunc(e.present, func(s span) bool { return s.start <= offset && offset < s.end })
}

// findHeading returns the bounds of the prompt's own heading, or nil.
func (e *embedding) findHeading() []int {
	for _, match := range headingPattern().FindAllStringIndex(e.prompt, -1) {
		if !e.isSkillText(match[0]) {
			return match
		}
	}
	return nil
}
