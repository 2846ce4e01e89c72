package hub

import (
	"cmp"
	"errors"

	"hubsync/internal/base/files"
)

// Skills maps subagents to the skills they must receive.
type Skills struct {
	// Agents is not validated here: a bad skill name must deny that subagent, not break every command.
	Agents map[string][]string `yaml:"agents"`

	// `skills sync` bakes each command template in Templates into Output, with Prefix before its name.
	Templates string `yaml:"templates"`
	Output    string `yaml:"output"`
	Prefix    string `yaml:"prefix"`
}

func defaultSkills() Skills {
	return Skills{Templates: ".claude/templates/commands", Output: ".claude/commands"}
}

func (s Skills) validate() error {
	templates, output := files.CleanPath(s.Templates), files.CleanPath(s.Output)
	if Within(templates, output) || Within(output, templates) {
		return errors.New("skills.templates and skills.output must be separate folders, " +
			"or baking would overwrite the templates")
	}
	return cmp.Or(checkInsideHub("skills.templates", s.Templates), checkInsideHub("skills.output", s.Output),
		checkInsideHub("skills.output with skills.prefix", s.Output+"/"+s.Prefix+"x"))
}
