package transcript

import (
	"bytes"
	"slices"
	"strings"

	"hubsync/internal/skim"
	"hubsync/internal/toolcall"
)

// content is an event's text, still as it is written in the file.
type content struct {
	// value is a string, a list of parts that have a "text", or an object whose strings are the text.
	value skim.Value
	plain string // text that a format had to decode anyway
}

// Text returns the whole of a prompt, a reply, a call's input, a tool's output or a hook's error.
func (e *Event) Text() string { return e.content.ends(maxLineBytes) }

// Ends is Text without the middle of a long text: it keeps about n bytes at each end.
func (e *Event) Ends(n int) string { return e.content.ends(n) }

func (c content) ends(n int) string {
	text := c.plain
	if c.value.Bare() != nil {
		text = c.value.Ends(n).Text()
	} else if c.value != nil {
		text = strings.Join(appendTexts(nil, c.value, n, 0), "\n")
	}
	if len(text) <= 2*n {
		return text
	}
	return strings.ToValidUTF8(text[:n]+"\n"+text[len(text)-n:], "")
}

// maxTextDepth is how deep in a tool's input text is looked for.
const maxTextDepth = 4

func appendTexts(texts []string, value skim.Value, n, depth int) []string {
	c := skim.Over(value)
	switch first := c.Peek(); {
	case depth > maxTextDepth:
	case first == '"':
		if text := value.Ends(n).Text(); text != "" {
			texts = append(texts, text)
		}
	case first == '[':
		for item := range value.Items() {
			// A part of a message has a text, or else is an image or the like.
			if depth == 0 && skim.Over(item).Peek() == '{' {
				item = item.Get("text")
			}
			texts = appendTexts(texts, item, n, depth+1)
		}
	case first == '{':
		for range c.Members() {
			texts = appendTexts(texts, c.Raw(), n, depth+1)
		}
	}
	return texts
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

// These say how far above an edit the first line of its function is looked for.
const (
	minFunctionBytes = 512
	maxFunctionBytes = 32 << 10
)

// Function returns the function that an edit touched, given the edit's result, or "".
func (e *Event) Function() string {
	replaced := e.Call.Replaced
	old := replaced.Text()
	name := toolcall.Symbol(old, "")
	if name != "" || old == "" {
		return name
	}
	// Only the lines that lead up to the edit are decoded. They can be found
	// as they are, because the edit and the file are escaped alike.
	file := e.original.Bare()
	at := indexOfCode(file, replaced.Bare())
	for reach := minFunctionBytes; at >= 0 && reach <= maxFunctionBytes; reach *= 8 {
		start := max(0, at-reach)
		if start > 0 {
			start += max(0, bytes.Index(file[start:at], []byte(`\n`)))
		}
		above := skim.Value(slices.Concat([]byte{'"'}, file[start:at+len(replaced.Bare())], []byte{'"'}))
		name = toolcall.Symbol(old, above.Text())
		if name != "" || start == 0 {
			break
		}
	}
	return name
}

// indexOfCode is bytes.Index, which is quick only if the first byte is rare. Code starts with a letter or a space.
func indexOfCode(file, part []byte) int {
	isRare := func(r rune) bool { return r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' }
	common := min(max(bytes.IndexFunc(part, isRare), 0), len(file))
	at := bytes.Index(file[common:], part[common:])
	if at < 0 || bytes.HasPrefix(file[at:], part) {
		return at
	}
	return bytes.Index(file, part)
}
