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
		address = s.linkToPlace(label)
	case s.hub != nil && strings.HasPrefix(match, workqueue.IDPrefix) && !strings.Contains(match, ":"):
		address = s.link("/item", "id", label)
	default:
		return match
	}
	return strings.TrimSuffix(match, label) + anchor(address, label)
}

// anchor takes a label that is escaped already.
func anchor(address, label string) string {
	return `<a href="` + template.HTMLEscapeString(address) + `">` + label + `</a>`
}

// sentenceParts finds code in backticks, and the dates and items that stand as words of their own.
var sentenceParts = text.Pattern("`[^`]+`|" + `(?:^| )(?:\d{4}-\d\d-\d\d|WRK-\d+)(?:$|[ ,;:)]|\.$|\. )`)

// sentence renders one of hubsync's own sentences. Its commands can be copied, and its days and items are links.
func (s *Server) sentence(plain string) template.HTML {
	escaped := template.HTMLEscapeString(text.Line(plain))
	return template.HTML(sentenceParts().ReplaceAllStringFunc(escaped, func(part string) string {
		switch word := strings.Trim(part, " ,;:)."); {
		case strings.HasPrefix(part, "`hubsync "):
			return `<code class="copy">` + strings.Trim(part, "`") + `</code>`
		case strings.HasPrefix(part, "`"):
			return "<code>" + strings.Trim(part, "`") + "</code>"
		case strings.HasPrefix(word, workqueue.IDPrefix):
			return strings.Replace(part, word, s.linked(word), 1)
		default:
			return strings.Replace(part, word, anchor(s.link("/", "since", word, "until", word), word), 1)
		}
	}))
}

// opens reports whether the session page can show a piece of evidence.
func opens(f fact) bool {
	return f.Machine != "" && strings.Contains(f.At, ":") || history.IsHubFile(f.At) || sessionPlace().MatchString(f.At)
}

var longID = text.Pattern(`\b([0-9a-f]{8})-[0-9a-f-]{27}`)

// shortPlace leaves out all but the start of a place's ids.
func shortPlace(at string) string { return longID().ReplaceAllString(text.Line(at), "$1") }
