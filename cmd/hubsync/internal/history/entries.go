package history

import (
	"cmp"
	"context"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// Entry is a prompt, a reply, a tool call with its output, or a hook's run.
// Its Kind is result only for an output whose call is not on the page.
type Entry struct {
	At        string          `json:"at"`
	Line      int             `json:"line"`
	Time      time.Time       `json:"time"`
	Kind      transcript.Kind `json:"kind"`
	Generated bool            `json:"generated,omitempty"` // a prompt that no person typed
	Subagent  string          `json:"subagent,omitempty"`  // who acted, if not the conversation's own agent
	Focus     bool            `json:"focus,omitempty"`     // it, or its output, is at the line that was asked for

	Tool    string `json:"tool,omitempty"`     // or the hook's name
	Summary string `json:"summary,omitempty"`  // one line for a folded entry: a command, a file
	Text    string `json:"text"`               // what was said, or the call's input
	TextCut int    `json:"text_cut,omitempty"` // about how many bytes were left out at the end
	Diff    bool   `json:"diff,omitempty"`     // Text is an edit as a unified diff

	Output      string             `json:"output,omitempty"`
	OutputCut   int                `json:"output_cut,omitempty"`
	OutputLines int                `json:"output_lines,omitempty"` // of all of it
	OutputAt    string             `json:"output_at,omitempty"`    // "" for a call that has no result
	Outcome     transcript.Outcome `json:"outcome,omitempty"`      // "" for a success
	Seconds     float64            `json:"seconds,omitempty"`      // until the result, with any hook and approval
}

const (
	// reachRecords is how far beyond a page a call's result is looked for.
	reachRecords = 20
	// rereadBytes is how much of a file is read before a page, because some formats' rows depend on earlier ones.
	rereadBytes  = 8 << 20
	summaryRunes = 100
)

// pageReader turns events into the entries of a stretch.
type pageReader struct {
	*Service
	stretch
	file    index.File
	ref     string
	dir     string // where the session started
	entries []Entry
	// calls has the position in entries of each call that was read, or -1 for one before the stretch.
	calls map[*transcript.Call]int
}

func (s *Service) entries(ctx context.Context, file index.File, page Page, within stretch) ([]Entry, error) {
	r := pageReader{
		Service: s, stretch: within, file: file, ref: page.Ref, dir: page.Session.Dir,
		entries: []Entry{}, calls: map[*transcript.Call]int{},
	}
	var from transcript.Position
	if before := within.records[max(0, within.first-reachRecords-1)]; before.Offset > rereadBytes {
		from = before.Position
	}
	err := file.Page(ctx, from, func(e *transcript.Event) bool {
		r.take(e)
		return e.At.Offset < r.offset(r.end+reachRecords)
	})
	return r.entries, err
}

// take puts an event on the page, gives it to its call as output, or leaves it out.
func (r *pageReader) take(e *transcript.Event) {
	before, after := e.At.Offset < r.offset(r.first), e.At.Offset >= r.offset(r.end)
	focus := e.At.Line == r.focus
	call, seen := r.calls[e.Call]
	answersCall := e.Kind == transcript.KindResult && seen
	switch {
	case !r.isRecord(e.At.Offset):
	case before && e.Kind == transcript.KindCall:
		r.calls[e.Call] = -1
	case before || e.Kind == transcript.KindUsage:
	case answersCall && call >= 0 && r.entries[call].OutputAt == "":
		r.addOutput(&r.entries[call], e)
	case after:
	case answersCall && call < 0 && !focus && e.At.Offset < r.offset(r.first+reachRecords):
		// The page before this one has it, with its call.
	case e.Kind == transcript.KindHook && !focus && !e.Hook.Failed && !e.Hook.Blocked:
	// Only hooks that failed or blocked are worth showing.
	default:
		r.add(e)
	}
}

func (r *pageReader) add(e *transcript.Event) {
	entry := Entry{At: place(r.ref, e.At.Line), Line: e.At.Line, Time: e.Time, Kind: e.Kind, Focus: e.At.Line == r.focus}
	if e.Subagent != "" && !strings.Contains(r.ref, "/") {
		entry.Subagent = text.Line(e.Subagent)
	}
	switch e.Kind {
	case transcript.KindPrompt:
		// The client's own text before a prompt is left out, unless the user asked for this very line.
		words, limit := e.Typed(), r.SaidBytes
		entry.Generated = words == ""
		if entry.Generated {
			limit = r.ToolBytes
		}
		if entry.Generated || entry.Focus || len(words) > 100<<10 {
			words = e.Text()
		}
		entry.Text, entry.TextCut = r.excerpt(words, limit, entry.Focus)
		if entry.Generated {
			entry.Summary = r.summary(words)
		}
	case transcript.KindReply:
		entry.Text, entry.TextCut = r.excerpt(e.Text(), r.SaidBytes, entry.Focus)
	case transcript.KindCall:
		input := e.Text()
		entry.Tool, entry.Summary = text.Line(e.Call.Tool), r.callSummary(e.Call, input)
		if r.Detailed && e.Call.Op == toolcall.Edit {
			entry.Diff, input = true, cmp.Or(r.diffOf(e.Replacements()), input)
		}
		entry.Text, entry.TextCut = r.excerpt(input, r.ToolBytes, entry.Focus)
		r.calls[e.Call] = len(r.entries)
	case transcript.KindResult:
		entry.Tool, entry.Summary = text.Line(cmp.Or(e.Call.Tool, "result")), r.callSummary(e.Call, "")
		r.addOutput(&entry, e)
	case transcript.KindHook:
		entry.Tool, entry.Summary = text.Line(e.Hook.Name)+" hook", r.summary(e.Hook.Command)
		r.addOutput(&entry, e)
		entry.Seconds = e.Hook.Took.Seconds()
		if e.Hook.Failed {
			entry.Outcome = transcript.Failed
		} else if e.Hook.Blocked {
			entry.Outcome = transcript.Blocked
		}
	}
	if entry.Text != "" || entry.Tool != "" || entry.Focus {
		r.entries = append(r.entries, entry)
	}
}

func (r *pageReader) addOutput(entry *Entry, e *transcript.Event) {
	output := strings.TrimRight(r.file.WholeText(e), "\r\n")
	entry.Focus = entry.Focus || e.At.Line == r.focus
	entry.Outcome, entry.OutputAt = e.Outcome, place(r.ref, e.At.Line)
	entry.Output, entry.OutputCut = r.excerpt(output, r.ToolBytes, entry.Focus)
	if e.Call != nil && !e.Call.Time.IsZero() {
		entry.Seconds = max(0, e.Time.Sub(e.Call.Time).Seconds())
	}
	if output != "" {
		entry.OutputLines = strings.Count(output, "\n") + 1
	}
}

// callSummary leaves the session's folder out of a path, so that a narrow screen still shows the file's name.
func (r *pageReader) callSummary(call *transcript.Call, input string) string {
	file := call.Path
	if files.Holds(r.dir, file) {
		file = files.Place{Roots: []string{r.dir}}.Relative(file)
	}
	if call.Op == toolcall.Search && input != "" {
		// A search is summed up by its pattern, not by its folder.
		return r.summary(strings.Replace(input, call.Path, file, 1))
	}
	return r.summary(cmp.Or(call.Command, file, input))
}

func (r *pageReader) summary(raw string) string {
	start, _ := r.excerpt(raw, 4*summaryRunes, false)
	return text.Cut(text.Line(start), summaryRunes)
}

// excerpt returns the masked start of a text, and about how many bytes follow it.
func (r *pageReader) excerpt(raw string, limit int, focus bool) (shown string, cut int) {
	// Masking all of a long text is slow. Its start will do, if what is shown ends well before any half of a secret.
	if start := limit + 2*secretBytes; !focus && limit > 0 && len(raw) > start {
		shown, cut = r.mask(raw[:start]), len(raw)-start
	}
	if len(shown) <= limit+secretBytes {
		shown, cut = r.mask(raw), 0
	}
	if focus {
		limit = r.FocusBytes
		if r.FocusFrom < len(shown) {
			shown = strings.ToValidUTF8(shown[max(r.FocusFrom, 0):], "")
		}
	}
	if limit <= 0 || len(shown) <= limit {
		return shown, cut
	}
	end := index.Around(shown, index.Span{}, 0, limit).End
	return shown[:end], cut + len(shown) - end
}
