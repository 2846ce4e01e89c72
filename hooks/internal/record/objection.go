package record

import (
	"slices"
	"strings"
)

// objection recognises a prompt that opens by telling the model it went wrong. It
// prefers missing one to inventing one: "no problem" and "don't forget" are none.
func objection(prompt string) (class string) {
	opening := strings.ReplaceAll(strings.ToLower(prompt[:min(len(prompt), 80)]), "’", "'")
	opening = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(opening, "actually"), "please"), ", ")
	opensWith := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.HasPrefix(opening, phrase) })
	}
	switch {
	case opensWith("no, thank", "no, that's all", "no, that's fine", "no, go ahead"):
		return ""
	case opensWith("undo that", "undo this", "undo your", "revert that", "revert this", "revert your",
		"put it back", "change it back"):
		return classRevert
	case opensWith("no,", "no.", "no!", "no -", "no —", "no that", "no don't", "nope",
		"wrong,", "wrong.", "wrong!", "wrong file", "stop,", "stop.", "stop!",
		"that's wrong", "that is wrong", "this is wrong", "that's incorrect", "that is incorrect",
		"that's not", "that is not", "not what i", "i said", "i told you", "i didn't ask",
		"you broke", "you forgot", "you missed", "you were wrong", "don't do that"):
		return classObjection
	}
	return ""
}
