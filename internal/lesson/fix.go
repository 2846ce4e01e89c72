package lesson

import (
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/session/toolcall"
)

// Way is how a call that worked differed from the one that failed. Its text is stored.
type Way string

// The ways, each with what a Fix's name then is.
const (
	Without Way = "without" // the program, flag or cd that was left out
	Instead Way = "instead" // the program, command, flag, skill, branch or file that took its place
	Through Way = "through" // the launcher that was put in front
	Inside  Way = "inside"  // the folder where it ran
	First   Way = "first"   // the command that ran before it
	Setting Way = "setting" // the variables that were set
	Adding  Way = "adding"  // the flags that were added
)

// Fix is what made a failed call work.
type Fix struct {
	Way  Way    `json:"way"`
	Name string `json:"name,omitempty"`
}

// isValid holds for a fix that may be published and told to a model, wherever it was read from.
func (f Fix) isValid() bool {
	switch f.Way {
	case Without:
		return toolcall.IsPhrase(f.Name)
	case Inside:
		return toolcall.IsPath(f.Name) && !files.IsAbsolute(f.Name)
	case Setting:
		variables := strings.Split(f.Name, " ")
		for _, variable := range variables {
			if !toolcall.MayCure(variable) {
				return false
			}
		}
		return len(variables) <= maxNamed
	case First:
		first, second, both := strings.Cut(f.Name, " && ")
		return isAdvisable(first) && (!both || isAdvisable(second))
	case Instead, Through, Adding:
		isFile := f.Way == Instead && toolcall.IsPath(f.Name) && strings.Contains(f.Name, "/")
		return isFile || isAdvisable(f.Name)
	}
	return false
}

func isAdvisable(words string) bool { return toolcall.IsSpelled(words) && toolcall.IsHarmless(words) }

// join puts a space between two phrases, of which either may be empty.
func join(a, b string) string { return strings.TrimSpace(a + " " + b) }

func firstWord(phrase string) string {
	word, _, _ := strings.Cut(phrase, " ")
	return word
}
