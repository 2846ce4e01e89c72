package web

import (
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
)

// layoutOnly knows no links, images or HTML, so whatever looks like them stays text.
var layoutOnly = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithExtensions(extension.NewTableParser()),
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
})

var renderer = sync.OnceValue(func() html.Renderer {
	// The content policy forbids the style attribute that would otherwise align a cell.
	align := extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)
	return html.New(html.WithExtensions(extension.NewTableHTMLRenderer(align)))
})

// showCommand comes before the evidence from a session.
const showCommand = "hubsync sessions show "

// references finds what may be evidence, or a work item's id. Tags are matched only to be passed over.
var references = text.Pattern(`<[^>]*>|` + showCommand + `[\w/-]+:\d+\b|[\w./-]+:\d+\b|\bWRK-\d+\b`)

// sessionPlace matches ID:LINE only with an id of the usual form, so that FILE:LINE and 16:15 are not linked.
var sessionPlace = text.Pattern(`^[0-9a-f]{8}[0-9a-f-]*(?:/[\w-]+)?:\d+`)

// markdown renders a reply, a report or an item, with links to the sessions and items that it names.
func (s *Server) markdown(source string) (template.HTML, error) {
	var rendered strings.Builder
	if err := renderer().Render(&rendered, []byte(source), layoutOnly().Parse([]byte(source))); err != nil {
		return "", err
	}
	return template.HTML(references().ReplaceAllStringFunc(rendered.String(), s.linked)), nil
}

func (s *Server) linked(match string) string {
	var address string
	label, inCommand := strings.CutPrefix(match, showCommand)
	switch {
	case inCommand, sessionPlace().MatchString(match), history.IsHubFile(match):
		address = s.link("/session", "at", label) + "#focus"
	case strings.HasPrefix(match, workqueue.IDPrefix) && !strings.Contains(match, ":"):
		address = s.link("/item", "id", label)
	default:
		return match
	}
	return strings.TrimSuffix(match, label) + `<a href="` + template.HTMLEscapeString(address) + `">` + label + `</a>`
}
