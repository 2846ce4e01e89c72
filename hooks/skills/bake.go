package skills

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// stamp opens the last line of a baked command, which tells it from one that a person wrote.
const stamp = "<!-- Baked by `hubsync skills sync` from "

// Baking is the difference between the baked commands and what their templates and skills now give.
type Baking struct {
	Templates int
	Changes   []state.Change
	Problems  []hint.Notice // while there is one, nothing may be written
	Unbaked   []hint.Notice // commands that have a placeholder and no template, and so work only with the hook
}

// Bake works out the commands from their templates. It writes nothing.
func Bake(h *hub.Hub) (Baking, error) {
	config := h.Config.Skills
	from, to := files.CleanPath(config.Templates), files.CleanPath(config.Output)
	templates, err := markdownIn(h, from)
	if err != nil {
		return Baking{}, err
	}
	outputs, err := markdownIn(h, to)
	if err != nil {
		return Baking{}, err
	}

	baking := Baking{Templates: len(templates)}
	wanted := map[string]bool{}
	for _, template := range templates {
		folder, name := path.Split(strings.TrimPrefix(template, from))
		output := path.Join(to, folder, config.Prefix+name)
		wanted[output] = true
		content, problems := bakeOne(h, template)
		baking.Problems = append(baking.Problems, problems...)
		// Git may have given the output other line ends, which is no reason to bake again.
		existing, _ := os.ReadFile(h.Path(output))
		if problems == nil && !bytes.Equal(text.Clean(existing), content) {
			baking.Changes = append(baking.Changes, state.Change{Path: output, Content: content})
		}
	}
	for _, output := range outputs {
		switch existing, _ := os.ReadFile(h.Path(output)); {
		case wanted[output]:
		case bytes.Contains(existing, []byte(stamp+from+"/")):
			baking.Changes = append(baking.Changes, state.Change{Path: output, Remove: true})
		case placeholderPattern().Match(text.Clean(existing)):
			baking.Unbaked = append(baking.Unbaked,
				hint.Notice{Message: output + " has a placeholder and no template", Next: "to bake it, move it to " + from})
		}
	}
	return baking, nil
}

func markdownIn(h *hub.Hub, folder string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(h.Root), folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(path.Ext(name), ".md") {
			files = append(files, name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	return files, err
}

// bakeOne fills every placeholder, even a repeated one: a command may start several subagents.
func bakeOne(h *hub.Hub, template string) (content []byte, problems []hint.Notice) {
	source, err := Load(h, ".", template)
	if err != nil {
		return nil, []hint.Notice{hint.NoticeOf(err)}
	}
	var splices []splice
	for _, p := range placeholders(files.Place{Roots: []string{h.Root}}, source.Text) {
		skill, err := Load(h, hub.SkillsDir, p.file)
		if err != nil {
			line := 1 + strings.Count(source.Text[:p.start], "\n")
			problems = append(problems, hint.NoticeOf(fmt.Errorf("%s:%d: %w", template, line, err)))
		}
		splices = append(splices, splice{p.span, skill.Text})
	}
	baked := strings.TrimSuffix(spliced(source.Text, splices), "\n")
	return []byte(baked + "\n\n" + stamp + template + ". Edit that file or the skills, not this one. -->\n"), problems
}

// Apply makes all the changes or none. It returns a notice for each command of a person's that it replaced.
func (b Baking) Apply(h *hub.Hub) (replaced []hint.Notice, err error) {
	var undo state.Changes
	for _, file := range b.Changes {
		before, err := os.ReadFile(h.Path(file.Path))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, hint.With(err, "move it out of the way; no command was changed")
		}
		undo.Files = append(undo.Files, state.Change{Path: file.Path, Content: before, Remove: err != nil})
		if err == nil && !bytes.Contains(before, []byte(stamp)) {
			backup := h.Private("replaced-commands", file.Path)
			if err := files.Write(backup, before, 0o644); err != nil {
				return nil, err
			}
			replaced = append(replaced, hint.Notice{
				Message: file.Path + " was not baked by hubsync, and has been replaced",
				Next:    "its old text is in " + backup,
			})
		}
	}
	for done := range b.Changes {
		if err := (state.Changes{Files: b.Changes[done : done+1]}).Apply(h.Root); err != nil {
			undo.Files = undo.Files[:done]
			return nil, hint.With(errors.Join(err, undo.Apply(h.Root)),
				"make the folder writable and run `hubsync skills sync` again")
		}
	}
	return replaced, nil
}
