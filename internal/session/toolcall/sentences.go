package toolcall

import "strings"

// Topic returns the name that tells the mistake from others of its kind.
func (m Mistake) Topic() string {
	if m.Name == "" || m.Kind == Unforeseen {
		return m.Program
	}
	return m.Name
}

// Mend says what a person can do so that the mistake needs no advice any more. It may be "".
func (m Mistake) Mend() string { return m.fill(m.Kind.description().mend) }

// Problem says what goes wrong, as a sentence without its full stop.
func (m Mistake) Problem() string { return m.fill(m.Kind.description().problem) }

func (m Mistake) fill(sentence string) string {
	return strings.NewReplacer("{program}", Code(m.Program), "{name}", Code(m.Name)).Replace(sentence)
}

// Code marks a name in a sentence.
func Code(name string) string { return "`" + name + "`" }

// Advice says what to do: the remedy if there is a valid one, else what holds for the kind. It may be "".
func (m Mistake) Advice(remedy Remedy) string {
	if !remedy.IsValid() {
		return m.fill(m.Kind.description().advice)
	}
	name, it := Code(remedy.Name), "it"
	if m.Kind == NoModule || m.Kind == NoSetting || m.Kind == NoFile {
		it = "the command"
	}
	switch remedy.Way {
	case Without:
		return m.without(remedy)
	case Instead:
		return m.instead(name)
	case Through:
		return "Run " + it + " through " + name + "."
	case Inside:
		if remedy.Name == "." {
			return "Run " + it + " in the project's top folder."
		}
		return "Run " + it + " in the project's folder " + Code(remedy.Name+"/") + "."
	case First:
		return "Run " + name + " first."
	case Setting:
		return "Set the variable " + name + " for " + it + "."
	}
	return "Add the flag " + name + "."
}

func (m Mistake) without(remedy Remedy) string {
	switch m.Kind {
	case NoSubcommand:
		return "Run " + Code(m.Name) + " directly, without " + Code(remedy.Name) + " in front."
	case NoFolder:
		return "The shell is often in " + Code(m.Name) + " already. Leave out the `cd`, or give it an absolute path."
	}
	return m.fill("Call {program} without {name}.")
}

func (m Mistake) instead(name string) string {
	switch {
	case m.Kind == NoFlag && strings.HasPrefix(name, "`-"):
		return "Use " + Code(m.Program+" "+strings.Trim(name, "`")) + " instead."
	case m.Kind == NoSkill:
		return "Use the skill " + name + " instead."
	}
	return "Use " + name + " instead."
}
