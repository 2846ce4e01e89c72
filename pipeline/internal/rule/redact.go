package rule

import (
	"path"
	"strings"
	"unicode"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/source"
)

// Clean makes text fit to publish. Secrets are redacted, a path in the hub becomes relative, and of any other
// only the base name is left. The runner does this to all findings, so a rule needs it only for text that it stores.
func (in *Input) Clean(s string) string {
	s = in.Redact.Text(s)
	if hasLeadingSlash(s) {
		s = absolutePath().ReplaceAllStringFunc(s, func(match string) string {
			parts := absolutePath().FindStringSubmatch(match)
			return parts[1] + in.publicPath(parts[2])
		})
	}
	return flattenedPath().ReplaceAllString(s, "/…/")
}

// hasLeadingSlash spares most text the slow search for absolutePath. The slashes of a relative path follow a letter.
func hasLeadingSlash(s string) bool {
	previous := ' '
	for _, r := range s {
		if (r == '/' || r == '\\') && !unicode.IsLetter(previous) && !unicode.IsDigit(previous) {
			return true
		}
		previous = r
	}
	return false
}

const (
	pathWord   = `[^\s/\\"'\x60:;,()<>\[\]|]+`
	pathFolder = pathWord + `(?: ` + pathWord + `){0,2}[/\\]+` // its name may hold a few spaces
)

var (
	// A path starts a word and has two parts or more, which tells it from /clear and from a URL.
	absolutePath = text.Pattern(`(^|file://|[\s"'\x60:;,=(<>\[|])` +
		`((?:(?:~|\b[A-Za-z]:)(?:/|\\+)|(?:/|\\\\+)` + pathFolder + `)(?:` + pathFolder + `)*(?:` + pathWord + `)?)`)
	// Claude Code names a folder of transcripts after the whole path of their project.
	flattenedPath = text.Pattern(`/(?:[A-Z]-)?-\w[^\s/]*/`)
	homeFolder    = text.Pattern(`(?i)/(?:home|users)/[^/]+$`)
	// Such as ~/.ssh/config, which tells nothing about anybody, and which advice has to name.
	settingsFile = text.Pattern(`^~/\.[\w.-]+(?:/[\w.-]*)?$`)
)

func (in *Input) publicPath(written string) string {
	file := files.Place{Roots: source.Roots(in.Hub)}.Relative(written)
	switch {
	case settingsFile().MatchString(written):
		return written
	case file == "" || file == ".":
		return "."
	case homeFolder().MatchString(file) || file == files.CleanPath(in.Hub.Home):
		return "~"
	case files.IsAbsolute(file) || strings.HasPrefix(written, "~"):
		return source.Elsewhere + path.Base(file)
	}
	return file
}

// Redact passes all of a result's text through redact, before anything is shown, stored or filed.
func (r *Result) Redact(redact func(string) string) {
	each := func(fields ...*string) {
		for _, field := range fields {
			*field = redact(*field)
		}
	}
	all := func(list []string) {
		for i := range list {
			each(&list[i])
		}
	}
	each(&r.Notes)
	for i, entry := range r.Candidates {
		r.Candidates[i] = entry.Redacted(redact)
	}
	for i := range r.Rules {
		each(&r.Rules[i].Note)
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		each(&f.Project, &f.Subject, &f.Summary, &f.Fix)
		for j := range f.Evidence {
			each(&f.Evidence[j].File, &f.Evidence[j].Text)
		}
		if f.Item != nil {
			each(&f.Item.Title)
			all(f.Item.Acceptance)
			for j := range f.Item.Sections {
				each(&f.Item.Sections[j].Text)
				all(f.Item.Sections[j].List)
			}
		}
	}
	for i := range r.Sessions {
		each(&r.Sessions[i].Session)
	}
	for i := range r.Trends {
		each(&r.Trends[i].Group)
	}
	for i := range r.HotFiles {
		each(&r.HotFiles[i].File)
	}
	for i := range r.Items {
		each(&r.Items[i].Title, &r.Items[i].Effect)
	}
}
