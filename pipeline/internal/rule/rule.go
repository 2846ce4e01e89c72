package rule

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"

	"hubsync/internal/base/text"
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

// Counting makes a rule's Input of the list that it reads.
func Counting[T any](
	list func(context.Context, *Input) []T, noun, whyNone string,
) func(context.Context, *Input) Signal {
	return func(ctx context.Context, in *Input) Signal { return Counted(len(list(ctx, in)), noun, whyNone) }
}

// Verdict is what a rule found. All its text is plain: the runner redacts it, and the report escapes it.
type Verdict struct {
	Findings []Finding // the most important first
	Looked   string    // what was looked at, where there is more to say than the Signal does
	Note     string    // a few words for the report's table
	Figures
}

// Add appends a finding.
func (v *Verdict) Add(finding Finding) { v.Findings = append(v.Findings, finding) }

// Found is the Verdict of a rule that has only findings to give.
func Found(findings ...Finding) Verdict { return Verdict{Findings: findings} }

// Rate is how often a problem came up, out of the times that it could have.
type Rate struct {
	Hits, Chances int
	Of            string // what one chance is; a session if empty
}

// Add counts one more occasion. A hit was always a chance.
func (r *Rate) Add(chance, hit bool) {
	if hit {
		r.Hits++
	}
	if hit || chance {
		r.Chances++
	}
}

// String says "3 in 12 sessions".
func (r Rate) String() string {
	return fmt.Sprintf("%d in %s", r.Hits, text.Count(r.Chances, cmp.Or(r.Of, "session")))
}

// Apply checks the rules that have their input, and adds what they find to out, in their order.
func Apply(ctx context.Context, in *Input, rules []Rule, out *Result) error {
	for _, r := range rules {
		verdict, line := r.check(ctx, in)
		out.Rules = append(out.Rules, line)
		r.addVerdict(in, verdict, out)
		if r.Store != nil {
			note, err := r.Store(ctx, in)
			if err != nil {
				return err
			}
			out.Note(note)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

// check runs the rule if it has any input, and returns its verdict with its line for the report.
func (r Rule) check(ctx context.Context, in *Input) (Verdict, Line) {
	signal := r.Input(ctx, in)
	if signal.Count == 0 {
		lapsed := slices.ContainsFunc(in.Reports, func(past Past) bool { return past.Phases.Rule(r.Name).Available })
		return Verdict{}, Line{Name: r.Name, Note: signal.Missing, Lapsed: lapsed}
	}
	verdict := r.Check(ctx, in)
	note := cmp.Or(verdict.Looked, text.Count(signal.Count, signal.Noun))
	return verdict, Line{Name: r.Name, Available: true, Note: note}
}

// addVerdict adds the rule's verdict to out. It leaves out a finding whose cause an earlier rule has reported.
func (r Rule) addVerdict(in *Input, verdict Verdict, out *Result) {
	explained := map[[2]string]bool{} // by project and cause
	for _, earlier := range append(in.Earlier.All(), out.Findings...) {
		for _, cause := range earlier.Causes {
			explained[[2]string{earlier.Project, cause}] = true
		}
	}
	for _, f := range verdict.Findings {
		if slices.ContainsFunc(f.Causes, func(cause string) bool { return explained[[2]string{f.Project, cause}] }) {
			continue
		}
		f.Rule, f.Minor = r.Name, r.Minor
		if f.ID == "" && f.Fix != "" {
			f.ID = FindingID(f.Rule, f.Subject, f.Project)
		}
		if f.Fix == "" && !f.Info {
			f.Advice = cmp.Or(f.Advice, r.Advice)
		}
		if f.Candidate != nil {
			f.Candidate.Name = cmp.Or(f.Candidate.Name, r.Name+": "+f.Subject)
			f.Candidate.Action = cmp.Or(f.Candidate.Action, f.Fix, r.Advice)
			if r.Decides {
				f.Candidate.Rule = r.Name
			}
			out.Candidates = append(out.Candidates, *f.Candidate)
		}
		item, _ := in.ItemFor(f.Key())
		if f.Rejected = in.Vetoes.Hides(f.ID, item.Rejected()); item.Rejected() {
			f.Filed = item.ID
		} else if f.Rejected {
			f.Item = nil
		}
		out.Findings = append(out.Findings, f)
	}
	for i, score := range verdict.Sessions {
		if score.Flagged {
			verdict.Sessions[i].Flags, verdict.Sessions[i].Flagged = []string{r.Name}, false
		}
	}
	out.add(verdict.Figures)
	out.Note(verdict.Note)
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
		once, _ := in.shared.LoadOrStore(key, sync.OnceValue(func() T { return work(ctx, in) }))
		return once.(func() T)()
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
