package workqueue

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// CandidateType is what a candidate could become. Each type has its own file.
type CandidateType string

// The types that the pipeline acts on. Other files in the folder belong to other tools.
const (
	SkillCandidate    CandidateType = "skill"
	ScriptCandidate   CandidateType = "script"
	HookCandidate     CandidateType = "hook"
	MCPCandidate      CandidateType = "mcp"
	AgentCandidate    CandidateType = "agent"
	PlanningCandidate CandidateType = "planning"
)

// CandidateTypes returns every type.
func CandidateTypes() []CandidateType {
	return []CandidateType{SkillCandidate, ScriptCandidate, HookCandidate, MCPCandidate, AgentCandidate, PlanningCandidate}
}

// Path returns the type's file.
func (t CandidateType) Path() string { return hub.CandidatesDir + "/" + string(t) + "-candidates.md" }

// template returns the type's file without entries.
func (t CandidateType) template(lastRun time.Time) string {
	title := strings.ToUpper(string(t[:1])) + string(t[1:])
	if t == MCPCandidate {
		title = "MCP"
	}
	return fmt.Sprintf(`# %s Candidates
*Updated by hubsync — do not edit manually*
*Last run: %s*

## Candidates

<!-- Populated automatically; the nightly run reads and resets this file -->
`, title, lastRun.UTC().Format(time.RFC3339))
}

// Candidate is one candidate. Its text is plain.
type Candidate struct {
	Type CandidateType
	// Name identifies the candidate within its type, so it holds no count or date.
	Name        string
	Description string
	Count       int     // occurrences; 0 if the entry gives none
	Days        int     // the rolling window that Count covers; 0 if it has none
	Score       float64 // another tool's confidence, from 0 to 1
	Sessions    []string
	Source      string
	Action      string
	// Rule names the pipeline rule whose own threshold the candidate has met.
	// Such an entry need not meet the occurrence threshold too.
	Rule string
}

// Redacted returns the entry with each of its texts as one line, passed through redact.
func (e Candidate) Redacted(redact func(string) string) Candidate {
	for _, field := range []*string{&e.Name, &e.Description, &e.Source, &e.Action} {
		*field = redact(text.Line(*field))
	}
	e.Sessions = slices.Clone(e.Sessions)
	for i, session := range e.Sessions {
		e.Sessions[i] = redact(session)
	}
	return e
}

// String renders the entry in the heading form, with a final newline.
func (e Candidate) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## Candidate: %s\n- Occurrence: %s", text.Markdown(e.Name), text.Count(e.Count, "time"))
	if e.Days > 0 {
		fmt.Fprintf(&out, " in last %s", text.Count(e.Days, "day"))
	}
	out.WriteByte('\n')
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "- %s: %s\n", name, text.Markdown(value))
		}
	}
	field("Description", e.Description)
	field("Signal source", e.Source)
	field("Suggested action", e.Action)
	field("Sessions", strings.Join(e.Sessions, ", "))
	field("Rule", e.Rule)
	if e.Score > 0 {
		field("Score", strconv.FormatFloat(e.Score, 'f', -1, 64))
	}
	return out.String()
}

var (
	boldForm     = text.Pattern(`^\*\*(?:(.*?)\*\*(\s+[—–-].*)|(.*?)\*\*(.*))$`)
	countForm    = text.Pattern(`(?i)\b(\d[\d,]*)\s*(?:occurrences?|times)\b|\boccurrences?:\s*(\d[\d,]*)`)
	scoreForm    = text.Pattern(`(?i)\bscore:\s*(\d*[.,]?\d+)`)
	sessionForm  = text.Pattern(`(?i)\(sessions?:([^)]*)\)`)
	sourceForm   = text.Pattern(`(?i)\(source:([^)]*)\)`)
	daysForm     = text.Pattern(`(?i)\blast (\d+) days?\b`)
	numberForm   = text.Pattern(`^\d[\d,]*`)
	escapeForm   = text.Pattern(`\\([\\\x60*\[\]<>|&~_#+=-])`)
	templateForm = text.Pattern(`(?i)^(?:# \w+ Candidates|## Candidates(?: \(from [^)]*\))?|` +
		`\*(?:Updated by .*|Last run: .*)\*|<!-- Populated automatically.*-->|)$`)
)

// isTemplate reports whether a line is blank, or one that writers put around the entries.
func isTemplate(line string) bool { return templateForm().MatchString(strings.TrimSpace(line)) }

// parse reads a block in any of the entry forms. It returns false for text that
// is none of them, and for the `key:` bullets that wait for a person's review.
func parse(t CandidateType, block CandidateBlock) (Candidate, bool) {
	if !block.Entry || len(block.Text) > maxEntryBytes {
		return Candidate{}, false
	}
	entry := Candidate{Type: t}
	first, rest, _ := strings.Cut(block.Text, "\n")
	if isHeading(first) {
		_, name, _ := strings.Cut(first, ":")
		entry.Name = plain(name)
		understood := entry.readFields(rest)
		return entry, understood
	}
	understood := entry.readBullet(strings.TrimSpace(first[2:]), rest)
	return entry, understood
}

func (e *Candidate) readBullet(line, continuation string) bool {
	if strings.HasPrefix(line, "key:") || isField("- "+line) && !strings.HasPrefix(line, "**") {
		return false
	}
	name, details := line, ""
	if match := boldForm().FindStringSubmatch(line); match != nil {
		name, details = match[1]+match[3], match[2]+match[4]
	} else if before, after, found := strings.Cut(line, " — "); found &&
		(countForm().MatchString(after) || scoreForm().MatchString(after)) {
		name, details = before, after
	}
	// take cuts a form's first match out of the details, and returns its value.
	take := func(form *regexp.Regexp) string {
		match := form.FindStringSubmatch(details)
		if match == nil {
			return ""
		}
		details = strings.Replace(details, strings.TrimSpace(match[0]), "", 1)
		return strings.Join(match[1:], "")
	}
	e.Name = plain(name)
	e.Sessions = list(take(sessionForm()))
	e.Source = plain(take(sourceForm()))
	understood := e.readCount(take(countForm())) && e.readScore(take(scoreForm()))
	e.readDays(details)
	e.Description = strings.Trim(plain(strings.ReplaceAll(details, "()", "")+" "+continuation), " :;,—–-\ufffd")
	return understood
}

func (e *Candidate) readFields(fields string) bool {
	var values [][2]string
	for line := range strings.Lines(fields) {
		switch {
		case isField(line):
			name, value, _ := strings.Cut(line[2:], ":")
			values = append(values, [2]string{fieldName(name), strings.TrimPrefix(value, "**")})
		case len(values) > 0 && isContinuation(line):
			values[len(values)-1][1] += line
		default:
			values = append(values, [2]string{"description", strings.TrimLeft(line, "-* ")})
		}
	}
	understood := true
	for _, field := range values {
		switch value := plain(field[1]); field[0] {
		case "occurrence", "occurrences":
			number := numberForm().FindString(value)
			understood = understood && number != "" && e.readCount(number)
			e.readDays(value)
		case "score":
			understood = understood && e.readScore(value)
		case "description":
			e.Description = strings.TrimSpace(e.Description + " " + value)
		case "signal source":
			e.Source = value
		case "suggested action":
			e.Action = value
		case "session", "sessions":
			e.Sessions = list(field[1])
		case "rule":
			e.Rule = value
		}
	}
	return understood
}

func (e *Candidate) readCount(number string) bool {
	count, err := strconv.ParseInt(strings.ReplaceAll(number, ",", ""), 10, 32)
	e.Count = int(count)
	return err == nil || number == ""
}

func (e *Candidate) readDays(phrase string) {
	if days := daysForm().FindStringSubmatch(phrase); days != nil {
		e.Days, _ = strconv.Atoi(days[1])
	}
}

func (e *Candidate) readScore(number string) bool {
	if number == "" {
		return true
	}
	score, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
	e.Score = score
	return err == nil && score >= 0 && score <= 100
}

// plain undoes Markdown's escapes, or the backticks around a whole value.
func plain(value string) string {
	value = text.Line(value)
	if strings.Count(value, "`") == 2 && value[0] == '`' && value[len(value)-1] == '`' {
		return strings.TrimSpace(value[1 : len(value)-1])
	}
	return escapeForm().ReplaceAllString(value, "$1")
}

func list(value string) []string {
	return slices.Collect(strings.FieldsFuncSeq(plain(value), func(r rune) bool { return r == ',' || r == ' ' }))
}
