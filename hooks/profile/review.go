package profile

import (
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/followed"
)

// This file decides which versions from the hub wait for a person. Agents forgive much in front matter, each in its
// own way, so it is read by line and not as YAML, and whatever is not known to be harmless waits.

// harmlessKeys are the fields of front matter that neither start a program nor give a tool.
var harmlessKeys = []string{
	"name", "title", "description", "short-description", "summary", "when_to_use", "when-to-use", "argument-hint",
	"arguments", "version", "license", "author", "tags", "category", "keywords", "compatibility", "metadata",
	"paths", "globs", "alwaysapply", "model", "effort", "color", "context", "agent", "skills", "user-invocable",
	"disable-model-invocation", "maxturns", "max_turns", "temperature", "timeout_mins",
}

var (
	// inlineCommand finds what Claude Code and Gemini run as they load a prompt. Prose such as `panic!` is none.
	inlineCommand = text.Pattern("```!|!\\{|(^|[^\\pL\\pN`])!`")
	// placeholder is replaced before that, perhaps by nothing.
	placeholder = text.Pattern(`\$(\{\w+\}|\w+(\[\d+\])?)`)
	// plainLines drops what an agent may overlook, and ends a line wherever one may.
	plainLines = strings.NewReplacer("\x00", "", "\ufeff", "", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")
)

// review is the folder's Accept.
func (a allowList) review(name string, here, incoming followed.File) error {
	name = followed.Original(name)
	var why string
	switch {
	case !incoming.Exists && matches(a.Guards, name):
		why = "removing it may lift a restriction"
	case !incoming.Exists:
	case !strings.EqualFold(path.Ext(name), ".md"):
		why = "it is not Markdown, so it may run or grant something"
	case incoming.Executable:
		why = "it is executable"
	default:
		why = activePart(incoming.Content)
		// A hook or a list of tools may have kept the agent from something.
		if why == "" && activeField(plainText(here.Content)) != "" {
			why = "it drops front matter that may restrict the agent"
		}
	}
	if why == "" {
		return nil
	}
	return followed.Waits(why)
}

// activePart says what in a Markdown file may start a command or grant a tool, or returns "".
func activePart(content string) string {
	// An agent reads a file in its own encoding, or as bytes.
	for _, read := range []string{plainText(content), plainLines.Replace(content)} {
		if inlineCommand().MatchString(read) || inlineCommand().MatchString(placeholder().ReplaceAllString(read, "")) {
			return "its text starts a command"
		}
		if why := activeField(read); why != "" {
			return why
		}
	}
	return ""
}

func plainText(content string) string { return plainLines.Replace(string(text.Clean([]byte(content)))) }

func activeField(content string) string {
	opening, rest, _ := strings.Cut(strings.TrimSpace(content), "\n")
	if !strings.HasPrefix(opening, "---") || !strings.Contains(rest, "---") {
		return ""
	}
	const unclear = "its front matter is not plain enough to tell what it does"
	if strings.TrimRight(opening, "- \t") != "" {
		return unclear // some readers run what follows ---js
	}
	inField := false
	for line := range strings.Lines(rest) {
		bare := strings.TrimSpace(line)
		key, _, isField := strings.Cut(bare, ":")
		isIndented := line[0] == ' ' || line[0] == '\t'
		switch {
		case bare == "---" && !isIndented:
			return ""
		case bare == "", bare[0] == '#', inField && (isIndented || strings.HasPrefix(bare, "- ")):
		case !isField || isIndented:
			return unclear
		case !slices.Contains(harmlessKeys, strings.ToLower(strings.TrimSpace(key))):
			return "its front matter sets " + text.Cut(text.Line(key), 40)
		default:
			inField = true
		}
	}
	return ""
}
