package transcript

import (
	"strings"

	"hubsync/internal/session/toolcall"
)

// content is an event's text, still as it is written in the file.
type content struct {
	// value is a string, a list of parts that have a "text", or an object whose strings are the text.
	value *value
	plain string // text that a format had to put together
}

// Text returns the whole of a prompt, a reply, a call's input, a tool's output or a hook's error.
func (e *Event) Text() string { return e.content.ends(maxLineBytes) }

// Ends is Text without the middle of a long text: it keeps about n bytes at each end.
func (e *Event) Ends(n int) string { return e.content.ends(n) }

// Written returns the text that an editing call puts into its file, or "".
func (e *Event) Written() string {
	if e.written == nil {
		return ""
	}
	return e.written()
}

func (c content) ends(n int) string {
	switch {
	case c.value == nil:
		return ends(c.plain, n)
	case c.value.isString():
		return ends(c.value.bytes(), n)
	}
	return ends(strings.Join(appendTexts(nil, c.value, n, 0), "\n"), n)
}

func ends[T string | []byte](text T, n int) string {
	if len(text) <= 2*n {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:n])+"\n"+string(text[len(text)-n:]), "")
}

// maxTextDepth is how deep in a tool's input text is looked for.
const maxTextDepth = 4

func appendTexts(texts []string, v *value, n, depth int) []string {
	if depth > maxTextDepth {
		return texts
	}
	if text := v.bytes(); len(text) > 0 {
		return append(texts, ends(text, n))
	}
	for _, item := range v.items {
		// A part of a message has a text, or else is an image or the like.
		if depth == 0 && !item.isString() {
			item = item.get("text")
		}
		texts = appendTexts(texts, item, n, depth+1)
	}
	for _, member := range v.members {
		texts = appendTexts(texts, member, n, depth+1)
	}
	return texts
}

// describePatch makes a call the edit of a patch's first file. Models of several agents write such patches.
func (e *Event) describePatch(patch string) {
	_, file, _ := strings.Cut(patch, " File: ")
	file, _, _ = strings.Cut(file, "\n")
	e.Call.Op, e.Call.Command, e.Call.Path = toolcall.Edit, "", strings.TrimSpace(file)
	e.written = func() string { return addedLines(patch) }
}

func addedLines(diff string) string {
	var added strings.Builder
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++ ") {
			added.WriteString(line[1:])
		}
	}
	return added.String()
}

// maxPromptBytes is how much of each end of a prompt Typed reads.
const maxPromptBytes = 128 << 10

// Typed returns the words of a prompt that a person typed, or "" if there are none. It leaves
// out the tagged notes that clients put in front, and spells a slash command as /NAME ARGUMENTS.
func (e *Event) Typed() string {
	if e.Kind != KindPrompt || e.Generated {
		return ""
	}
	text := strings.TrimSpace(e.Ends(maxPromptBytes))
	if strings.HasPrefix(text, "<command-") {
		return strings.TrimSpace(between(text, "command-name") + " " + between(text, "command-args"))
	}
	for strings.HasPrefix(text, "<") {
		tag, _, _ := strings.Cut(text[1:], ">")
		tag, _, _ = strings.Cut(tag, " ")
		_, rest, closed := strings.Cut(text, "</"+tag+">")
		// The clients' tags have a dash or an underscore, unlike pasted HTML.
		if !closed || !strings.ContainsAny(tag, "-_") {
			break
		}
		text = strings.TrimSpace(rest)
	}
	return text
}

// Skill returns the skill that a prompt's slash command loaded, or "".
func (e *Event) Skill() string {
	// Built-in commands put their name first, and skills their message.
	if text := e.Ends(maxPromptBytes); strings.HasPrefix(text, "<command-message>") {
		return toolcall.SkillName(between(text, "command-name"))
	}
	return ""
}

func between(text, tag string) string {
	_, inside, _ := strings.Cut(text, "<"+tag+">")
	inside, _, _ = strings.Cut(inside, "</"+tag+">")
	return inside
}

// Function returns the function that an edit touched, given the edit's result, or "".
func (e *Event) Function() string {
	replaced := e.Call.Replaced
	if name := toolcall.Symbol(replaced, ""); name != "" || replaced == "" {
		return name
	}
	return toolcall.Symbol(replaced, e.original.text())
}
