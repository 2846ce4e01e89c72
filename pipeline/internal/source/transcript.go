package source

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/codefile"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/skim"
	"hubsync/internal/toolcall"
	"hubsync/internal/wrkid"
)

const (
	// maxWaitingCalls is far more than Claude Code runs at once. Past it, the oldest call has no result to come.
	maxWaitingCalls = 256
	// maxFieldBytes is more than any path or name in a call's input. Longer fields are content.
	maxFieldBytes = 2 << 10
	// These say how far above an edit the first line of its function is looked for.
	minFunctionBytes = 512
	maxFunctionBytes = 32 << 10
	// These say how much is decoded at each end of a long text, so that a huge line is never copied.
	maxTextBytes  = 128 << 10
	maxErrorBytes = 8 << 10
)

// openCall is a call whose outcome is in a later row.
type openCall struct {
	writer   *streamWriter
	place    hubpath.Place
	tool     string
	input    gjson.Result
	replaced skim.Value // what an edit took out
	id       uint64
	milli    int64
	line     int

	action   Action // less its Step, which depends on the outcome
	failure  string
	answered bool
}

func (r *rowReader) transcriptRow() error {
	switch row := &r.row; {
	case row.kind.Is("assistant"):
		for _, b := range row.blocks {
			if b.kind.Is("tool_use") {
				if err := r.open(b); err != nil {
					return err
				}
			}
		}
	case row.kind.Is("user"):
		if !r.answer() && !row.generated {
			return r.prompt()
		}
	case row.attachment.Is("plan_mode"), row.attachment.Is("plan_mode_exit"):
		return r.note(fact{kind: prompt, planMode: true})
	}
	return nil
}

func (r *rowReader) open(b block) error {
	milli, err := r.time()
	if err != nil {
		return err
	}
	call := &openCall{
		writer: r.writer(r.row.session.Bare()), place: r.place(), tool: b.name.Text(),
		id: r.callID(b.id.Bare()), milli: milli, line: r.line, action: Action{Agent: r.row.agent.Text()},
	}
	// The line's buffer is about to be reused, so keep a copy, but not of whole files.
	brief := append(make([]byte, 0, 512), '{')
	c := skim.Over(b.input)
	for key := range c.Members() {
		switch field := c.Raw(); {
		case string(key) == "old_string":
			call.replaced = bytes.Clone(field.Ends(maxTextBytes))
		case len(field) <= maxFieldBytes || string(key) == "command":
			brief = append(append(append(append(append(brief, '"'), key...), `":`...), field.Ends(maxTextBytes)...), ',')
		}
	}
	call.input = gjson.ParseBytes(append(bytes.TrimSuffix(brief, []byte(",")), '}'))
	r.waiting = append(r.waiting, call)
	if len(r.waiting) > maxWaitingCalls {
		r.waiting[0].answered = true
		r.close(false)
	}
	return nil
}

// answer gives waiting calls their outcome, and reports whether the row held any.
func (r *rowReader) answer() (results bool) {
	for _, b := range r.row.blocks {
		if !b.kind.Is("tool_result") {
			continue
		}
		results = true
		id := hashOf(b.id.Bare())
		for _, call := range r.waiting {
			if call.id != id {
				continue
			}
			call.answered = true
			if b.failed {
				call.failure = toolcall.ErrorClass(errorText(b.content))
			} else if call.replaced != nil && codefile.IsSource(call.input.Get("file_path").Str) {
				call.action.Symbol = editedFunction(call.replaced, r.row.originalFile)
			}
		}
	}
	r.close(false)
	return results
}

// close records the waiting calls in the order they were made: all, or up to the first unanswered.
func (r *rowReader) close(all bool) {
	done := 0
	for _, call := range r.waiting {
		if !all && !call.answered {
			break
		}
		f := fact{
			kind:     transcriptCall,
			Action:   call.action,
			planMode: call.tool == "EnterPlanMode" || call.tool == "ExitPlanMode",
		}
		f.Step = toolcall.Describe(call.place, call.tool, call.input, call.failure)
		r.add(call.writer, &f, call.id, call.milli, call.line)
		for _, tag := range r.tags.in(f.File + "\n" + call.input.Get("command").Str) {
			r.add(call.writer, &tag, hashOf([]byte{byte(tag.kind)}, []byte(tag.tag)), call.milli, call.line)
		}
		done++
	}
	r.waiting = slices.Delete(r.waiting, 0, done)
}

// errorText returns a result's content, which is a string or a list of text blocks.
func errorText(content skim.Value) string {
	text := content.Ends(maxErrorBytes).Text()
	c := skim.Over(content)
	for range c.Elements() {
		if text += c.Member("text").Ends(maxErrorBytes).Text(); len(text) > maxFieldBytes {
			break
		}
	}
	return text
}

// editedFunction decodes only as much of a file as it takes: the lines that lead
// up to the edit, which can be found as they are because both are escaped alike.
func editedFunction(replaced, file skim.Value) string {
	old, escaped := replaced.Text(), file.Bare()
	name := toolcall.Symbol(old, "")
	if name != "" {
		return name
	}
	at := bytes.Index(escaped, replaced.Bare())
	for reach := minFunctionBytes; at >= 0 && name == "" && reach <= maxFunctionBytes; reach *= 8 {
		start := max(0, at-reach)
		if start > 0 {
			start += max(0, bytes.Index(escaped[start:at], []byte(`\n`)))
		}
		above := skim.Value(slices.Concat([]byte{'"'}, escaped[start:at+len(replaced.Bare())], []byte{'"'}))
		name = toolcall.Symbol(old, above.Text())
		if start == 0 {
			break
		}
	}
	return name
}

func (r *rowReader) prompt() error {
	r.close(true)
	text := r.row.prompt.Ends(maxTextBytes).Text()
	for _, b := range r.row.blocks {
		if b.kind.Is("text") && text == "" {
			text = b.content.Ends(maxTextBytes).Text()
		}
	}
	if strings.HasPrefix(text, "<task-notification>") || strings.HasPrefix(text, "<local-command-") {
		return nil
	}
	f := fact{kind: prompt, planMode: r.row.mode.Is("plan")}
	if ids := wrkid.Find(text); len(ids) > 0 {
		f.wrk = ids[len(ids)-1]
	}
	_, command, _ := strings.Cut(text, "<command-name>")
	command, _, _ = strings.Cut(command, "</command-name>")
	f.cleared = command == "/clear" && strings.HasPrefix(text, "<command-")
	// Built-in commands put their name first, and skills their message.
	if !f.cleared && strings.HasPrefix(text, "<command-message>") {
		f.Skill = toolcall.SkillName(command)
	}
	return r.note(append(r.tags.in(text), f)...)
}

func (r *rowReader) note(facts ...fact) error {
	milli, err := r.time()
	if err != nil {
		return err
	}
	for _, f := range facts {
		r.add(r.writer(r.row.session.Bare()), &f,
			hashOf(r.row.stamp, []byte{byte(f.kind)}, []byte(f.tag), []byte(f.wrk), []byte(f.Skill)), milli, r.line)
	}
	return nil
}

// place says where the row's session ran. For a machine whose checkout is not
// in the registry, the folder where the session started stands in for it.
func (r *rowReader) place() hubpath.Place {
	if r.roots == nil || !r.row.cwd.Is(r.rootsOf) {
		r.rootsOf, r.roots = r.row.cwd.Text(), r.file.roots
		if len(r.roots) == 0 && r.rootsOf != "" {
			r.roots = []string{startFolder(r.rootsOf, r.file.name)}
		}
	}
	return hubpath.Place{Roots: r.roots, Cwd: r.rootsOf}
}

// startFolder returns the folder at or above cwd that a transcript's own folder is named for, or else cwd.
func startFolder(cwd, transcript string) string {
	for folder := hubpath.Slashed(cwd); folder != path.Dir(folder); folder = path.Dir(folder) {
		dashed := strings.Map(func(r rune) rune {
			if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
				return r
			}
			return '-'
		}, folder)
		if strings.Contains(transcript, "/"+dashed+"/") {
			return folder
		}
	}
	return cwd
}

// keywords are the words that tag a session.
type keywords []keyword

type keyword struct {
	folded string
	fact
}

func keywordsOf(config hub.Hooks) (all keywords) {
	for _, word := range config.AuditKeywords {
		all = append(all, keyword{toolcall.Folded(word), fact{kind: auditTag, tag: word}})
	}
	for _, word := range config.ProvenanceKeywords {
		all = append(all, keyword{toolcall.Folded(word), fact{kind: provenanceTag, tag: word}})
	}
	return all
}

func (k keywords) in(text string) (tags []fact) {
	text = toolcall.Folded(text)
	for _, word := range k {
		if strings.Contains(text, word.folded) {
			tags = append(tags, word.fact)
		}
	}
	return tags
}
