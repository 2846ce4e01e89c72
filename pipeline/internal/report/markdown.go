package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/rule"
)

// The report is read each morning, so every list is short. The JSON form has the rest.
const (
	maxListed  = 5
	maxNotices = 10
	maxSaid    = 300 // characters of a finding or a warning, before what to do about it
	maxLine    = 700
)

// page builds a report from plain text, as Markdown or for a terminal.
type page struct {
	strings.Builder
	terminal bool
	heading  string // waits for the section's first line, so that an empty section is left out
}

// markdown returns markup, except on a terminal.
func (p *page) markdown(markup string) string {
	if p.terminal {
		return ""
	}
	return markup
}

func (p *page) section(heading string) { p.heading = heading }

func (p *page) line(plain string) { p.after("- ", plain) }

// after writes a line that starts with some markup.
func (p *page) after(markup, plain string) {
	if p.heading != "" {
		fmt.Fprintf(p, "\n%s%s\n", p.markdown("## "), p.heading)
		p.heading = ""
	}
	fmt.Fprintf(p, "%s%s\n", markup, p.escape(plain))
}

func (p *page) list(lines []string, limit int) {
	for i, line := range lines {
		if i == limit && len(lines) > limit+1 {
			p.line(fmt.Sprintf("and %d more in the JSON form", len(lines)-limit))
			return
		}
		p.line(line)
	}
}

func (p *page) escape(plain string) string {
	plain = text.Cut(text.Line(plain), maxLine)
	if p.terminal {
		return plain
	}
	return rule.Markdown(plain)
}

// Markdown returns the report as it is stored.
func (r *Report) Markdown() string { return r.write(&page{}) }

// Text returns the same report for a terminal. Each row of its table starts with the phase's status.
func (r *Report) Text() string { return r.write(&page{terminal: true}) }

func (r *Report) writeTable(p *page) {
	p.WriteString(p.markdown("| Phase | Status | Notes |\n|-------|--------|-------|\n"))
	for _, outcome := range r.Phases {
		name, notes := fmt.Sprint(outcome.Phase, " ", outcome.Name), p.escape(outcome.Notes)
		if p.terminal {
			fmt.Fprintf(p, "%-7s %-19s  %s\n", p.escape(string(outcome.Status)), p.escape(name), notes)
		} else {
			fmt.Fprintf(p, "| %s | %s | %s |\n", name, outcome.Status, notes)
		}
	}
}

func (r *Report) write(p *page) string {
	fmt.Fprintf(p, "%sLearning Report — %s\n\n", p.markdown("# "), r.Time.Format("2006-01-02 15:04 -07:00"))
	lead := r.lead()
	for _, headline := range lead {
		if headline.Label == "" {
			p.line(headline.Text)
		} else {
			p.after("- "+p.markdown("**")+headline.Label+":"+p.markdown("**")+" ", headline.Text)
		}
	}
	p.WriteString("\n")
	r.writeTable(p)
	others := pie.Filter(r.Machines, func(m Machine) bool { return m.Name != r.Machine && !m.LastPush.IsZero() })
	fmt.Fprintf(p, "\nMachine: %[1]s | Sources: %[1]s + %[2]s via git\n", p.escape(r.Machine),
		text.Count(len(others), "other machine"))

	r.writeFindings(p, lead)
	r.writeItems(p)
	r.writeSessions(p)
	r.writeRules(p)
	r.writeFreshness(p)
	p.section("Ecosystem health")
	p.list(noticeLines(r.Risks, r.Health), maxNotices)
	p.section("Warnings")
	p.list(noticeLines(r.Warnings), maxNotices)
	p.list(noticeLines(r.DamageNotices()), maxListed+1)
	return p.String()
}

func (r *Report) writeFindings(p *page, lead []Headline) {
	p.section("Top findings")
	listed := 0
	for _, f := range r.Problems() {
		line := findingLine(f) + remedy(f)
		evidence := ""
		if len(f.Evidence) > 0 {
			evidence = f.Evidence[len(f.Evidence)-1].WithCommand()
		}
		switch {
		case slices.Contains(lead, Headline{"New", line}):
			p.line(strings.TrimSuffix(short(f.Subject)+", above: "+evidence, ": "))
		case listed < maxListed:
			listed++
			p.line(line)
			if evidence != "" {
				p.after("  - ", evidence)
			}
		}
	}
	if len(r.Gone) > 0 {
		p.line("No longer found: " + strings.Join(changeCounts(r.Gone), ", "))
	}
}

func (r *Report) writeItems(p *page) {
	p.section("Work items")
	if len(r.Created) == 0 {
		p.line("None filed.")
	}
	filed := "Filed "
	if r.DryRun {
		filed = "Would file "
	}
	for _, item := range r.Created {
		p.line(filed + item.ID + ": " + item.Title)
	}
	p.list(r.heldLines(), maxListed)
	var effects []string
	for _, item := range slices.Backward(r.Items) {
		if item.Effect != "" && !strings.HasPrefix(item.Effect, "not measurable") {
			effects = append(effects, "Finished "+effectLine(item))
		}
	}
	p.list(effects, maxListed)
}

func (r *Report) writeSessions(p *page) {
	p.section("Sessions")
	var flagged []string
	for _, s := range r.Sessions {
		if len(s.Flags) > 0 {
			flagged = append(flagged, fmt.Sprintf("%s on %s, %s: passed %d of %d rules; %s", s.Session,
				cmp.Or(s.Machine, "an unnamed machine"), text.Count(s.Calls, "call"), s.Checked-len(s.Flags), s.Checked,
				strings.Join(s.Flags, ", ")))
		}
	}
	p.list(r.sessionLines(), maxListed)
	if len(r.Sessions) > 0 {
		p.line(fmt.Sprintf("The last day had %s: %d clean, %d flagged.",
			text.Count(len(r.Sessions), "session"), len(r.Sessions)-len(flagged), len(flagged)))
	}
	p.list(flagged, maxListed)
}

// writeRules leaves out the rules that never had input, since those are about features that the hub does not use.
func (r *Report) writeRules(p *page) {
	p.section("Rules")
	quiet := 0
	lapsed := map[string][]string{} // by reason
	for _, outcome := range r.Phases {
		for _, checked := range outcome.Rules {
			switch found := r.Phases.Findings(checked.Name); {
			case len(found) > 0 && outcome.Phase == rule.Feedback && !slices.ContainsFunc(found, rule.Finding.IsProblem):
				// These are already in the table or in the list of items.
			case len(found) > 0:
				p.line(checked.Name + ": " + ruleLine(checked, found))
			case checked.Available:
				quiet++
			case checked.Lapsed:
				lapsed[checked.Note] = append(lapsed[checked.Note], checked.Name)
			}
		}
	}
	if quiet > 0 {
		p.line(text.Count(quiet, "rule") + " found nothing.")
	}
	for reason, rules := range rule.InOrder(lapsed) {
		p.line(text.List(rules, 4) + ": signal not available: " + reason)
	}
}

func (r *Report) writeFreshness(p *page) {
	p.section("Freshness")
	for name, source := range rule.InOrder(r.Sources) {
		if source.Files > 0 {
			p.line(name + ": " + r.sourceLine(source))
		}
	}
	for _, machine := range r.Machines {
		p.line("Machine " + machine.Name + ": " + r.machineLine(machine))
	}
}

func noticeLines(lists ...[]hint.Notice) []string {
	return pie.Map(slices.Concat(lists...), func(notice hint.Notice) string {
		if notice.Next == "" {
			return notice.Message
		}
		return text.Cut(notice.Message, maxSaid) + ". Next: " + notice.Next
	})
}

// DamageNotices names the first few places where input could not be read, and counts the rest.
func (r *Report) DamageNotices() []hint.Notice {
	var notices []hint.Notice
	for _, damage := range pie.Top(r.Damage, maxListed) {
		notices = append(notices, hint.Notice{Message: "damaged input at " + damage.String()})
	}
	if rest := r.Damaged - len(notices); rest > 0 {
		notices = append(notices,
			hint.Notice{Message: fmt.Sprintf("damaged input in %d more places, listed under \"damage\" in the JSON", rest)})
	}
	return notices
}
