package web

import (
	"html/template"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"

	"hubsync/internal/wrkid"
)

// layoutOnly knows no links, images or HTML, so whatever looks like them stays text.
var layoutOnly = sync.OnceValue(func() goldmark.Markdown {
	layout := parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 1),
			util.Prioritized(parser.NewListParser(), 2),
			util.Prioritized(parser.NewListItemParser(), 3),
			util.Prioritized(parser.NewATXHeadingParser(), 4),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 5),
			util.Prioritized(parser.NewCodeBlockParser(), 6),
			util.Prioritized(parser.NewBlockquoteParser(), 7),
			util.Prioritized(parser.NewParagraphParser(), 8),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewEmphasisParser(), 2),
		),
	)
	// The content policy forbids the style attribute that would otherwise align a cell.
	tables := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	return goldmark.New(goldmark.WithParser(layout), goldmark.WithExtensions(tables))
})

// references finds a work item's id, or a place in a session: one with a usual
// id, or one that is followed by its machine. Tags are matched only to be passed over.
var references = sync.OnceValue(func() *regexp.Regexp {
	const subagent = `(?:/[\w-]+)?`
	return regexp.MustCompile(`<[^>]*>|\bWRK-\d+\b|\b[0-9a-f]{8}[0-9a-f-]*` + subagent + `:\d+\b|` +
		`\([\w-]+` + subagent + `:\d+ on `)
})

// markdown renders a reply, a report or an item, with links to the sessions and items that it names.
func (s *Server) markdown(source string) (template.HTML, error) {
	var rendered strings.Builder
	if err := layoutOnly().Convert([]byte(source), &rendered); err != nil {
		return "", err
	}
	return template.HTML(references().ReplaceAllStringFunc(rendered.String(), s.linked)), nil
}

func (s *Server) linked(match string) string {
	anchor := func(address, label string) string {
		return `<a href="` + template.HTMLEscapeString(address) + `">` + label + `</a>`
	}
	switch {
	case match[0] == '<':
		return match
	case match[0] == '(':
		return "(" + s.linked(strings.TrimSuffix(match[1:], " on ")) + " on "
	case strings.HasPrefix(match, wrkid.Prefix) && !strings.Contains(match, ":"):
		return anchor(s.link("/item", "id", match), match)
	}
	return anchor(s.link("/session", "at", match)+"#focus", match)
}
