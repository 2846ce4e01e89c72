package phase

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"hubsync/internal/text"
)

// Rule is all that the pipeline knows about one thing to look for.
type Rule struct {
	Name  string
	Phase int

	// Input says how much the rule has to go on. With nothing, the report says why, and Check is not called.
	Input func(context.Context, *Input) Signal
	// Check looks for the problem. A panic fails the phase.
	Check Check
	// Advice is what to do about any of the rule's findings that has no Fix of its own.
	Advice string
	// Measure counts a finding's problem in a window, to tell whether its item helped. Of the finding it gets the
	// project and the subject. It may be nil.
	Measure func(*Input, Finding, Window) Rate
	// Minor marks a rule whose findings are seldom urgent. They rank last, and all such rules file one item a day.
	Minor bool
	// Decides means that the rule's own threshold is enough for its candidates, which need not recur as others must.
	Decides bool
	// Store brings the rule's files up to date, even when it had no input, and may return a few words for the
	// report's table. An error fails the phase. It may be nil.
	Store func(context.Context, *Input) (note string, err error)
}

// Check is the function of a Rule that finds things.
type Check = func(context.Context, *Input) Verdict

// Signal is how much input a rule has, such as 12 sessions.
type Signal struct {
	Count   int
	Noun    string
	Missing string // why there is none, for when Count is 0
}

// Counted returns the Signal of a rule that has count things to go on.
func Counted(count int, noun, whyNone string) Signal { return Signal{count, noun, whyNone} }

// Verdict is what a rule found. All its text is plain: the runner redacts it, and the report escapes it.
type Verdict struct {
	Findings []Finding // the most important first
	Looked   string    // what was looked at, where there is more to say than the Signal does
	Note     string    // a few words for the report's table
	Figures
}

// Found is the Verdict of a rule that has only findings to give.
func Found(findings ...Finding) Verdict { return Verdict{Findings: findings} }

// Rate is how often a problem came up, out of the times that it could have.
type Rate struct {
	Hits, Chances int
	Of            string // what one chance is; a session if empty
}

// String says "3 in 12 sessions".
func (r Rate) String() string {
	return fmt.Sprintf("%d in %s", r.Hits, text.Count(r.Chances, cmp.Or(r.Of, "session")))
}

// Apply checks a rule, if it has its input, and adds what it finds to out.
func (r Rule) Apply(ctx context.Context, in *Input, out *Result) error {
	line := RuleLine{Name: r.Name}
	signal := r.Input(ctx, in)
	if signal.Count == 0 {
		line.Note = signal.Missing
		line.Lapsed = slices.ContainsFunc(in.Reports, func(past Past) bool { return past.Phases.Rule(r.Name).Available })
	} else {
		verdict := r.Check(ctx, in)
		line.Available = true
		line.Note = cmp.Or(verdict.Looked, text.Count(signal.Count, signal.Noun))
		for _, finding := range r.admit(in, out.Findings, verdict.Findings) {
			out.Findings = append(out.Findings, finding)
			if finding.Candidate != nil {
				out.Candidates = append(out.Candidates, *finding.Candidate)
			}
		}
		for i, score := range verdict.Sessions {
			if score.Flagged {
				verdict.Sessions[i].Flags, verdict.Sessions[i].Flagged = []string{r.Name}, false
			}
		}
		out.add(verdict.Figures)
		out.Note(verdict.Note)
	}
	out.Rules = append(out.Rules, line)
	if r.Store == nil {
		return nil
	}
	note, err := r.Store(ctx, in)
	out.Note(note)
	return err
}

// admit completes a rule's findings, and drops those whose cause an earlier rule has given.
func (r Rule) admit(in *Input, inPhase, found []Finding) (admitted []Finding) {
	type cause struct{ project, name string }
	explained := map[cause]bool{}
	for _, earlier := range slices.Concat(in.Earlier.All(), inPhase) {
		for _, name := range earlier.Causes {
			explained[cause{earlier.Project, name}] = true
		}
	}
	rejected := map[string]string{}
	for _, item := range in.Filed {
		if item.Rejected() {
			rejected[item.Fingerprint] = item.ID
		}
	}
	for _, f := range found {
		if slices.ContainsFunc(f.Causes, func(name string) bool { return explained[cause{f.Project, name}] }) {
			continue
		}
		f.Rule, f.Minor = r.Name, r.Minor
		if f.Fix == "" && !f.Info {
			f.Advice = cmp.Or(f.Advice, r.Advice)
		}
		if f.Candidate != nil {
			f.Candidate.Name = cmp.Or(f.Candidate.Name, r.Name+": "+f.Subject)
			f.Candidate.Action = cmp.Or(f.Candidate.Action, f.Fix, r.Advice)
			if r.Decides {
				f.Candidate.Rule = r.Name
			}
		}
		if id := rejected[Fingerprint(f.Key())]; id != "" {
			f.Rejected, f.Filed = true, id
		}
		admitted = append(admitted, f)
	}
	return admitted
}

// Fingerprint identifies an item by its finding's Key. Ids will not do, as they can be renumbered.
func Fingerprint(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:8])
}

// Shared returns a function that does some work once a run, for the rules that all need its result.
func Shared[T any](work func(context.Context, *Input) T) func(context.Context, *Input) T {
	key := &work
	return func(ctx context.Context, in *Input) T {
		result, done := in.shared.Load(key)
		if !done {
			result = work(ctx, in)
			in.shared.Store(key, result)
		}
		return result.(T)
	}
}

// Rule returns the rule of a name, or the zero one.
func (in *Input) Rule(name string) Rule {
	if i := slices.IndexFunc(in.Rules, func(rule Rule) bool { return rule.Name == name }); i >= 0 {
		return in.Rules[i]
	}
	return Rule{}
}

// Contain turns a panic in work into an error, because the report has to be written whatever happens.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("bug in hubsync: %v", cause)
		}
	}()
	return work()
}
