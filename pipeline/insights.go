package pipeline

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"
	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/state"
	"hubsync/internal/lesson"
	"hubsync/internal/session/index"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// Insights is what gets in the way of one person's sessions, private ones included. It is never published.
type Insights struct {
	Sessions int       `json:"sessions"`
	Calls    int       `json:"calls"`          // subagents' included, each once
	Since    time.Time `json:"since,omitzero"` // zero for all history
	Spending Spending  `json:"spending"`
	Findings []Insight `json:"findings"` // the costliest first
	// Folders is where sessions were looked for, and Files how many were there, whatever the filter.
	Folders  []string      `json:"folders"`
	Files    int           `json:"files"`
	Warnings []hint.Notice `json:"warnings,omitempty"`
}

// Spending is what the sessions cost in the chosen time, at list prices.
type Spending struct {
	USD      float64            `json:"usd"`
	ByCause  map[string]float64 `json:"by_cause"` // by the keys of `cost --by cause`
	Unpriced int64              `json:"unpriced_tokens"`
}

// Insight is one finding with its fix.
type Insight struct {
	ID       string   `json:"id"` // a lesson's finding has the lesson's
	Rule     string   `json:"rule"`
	Project  string   `json:"project"`
	Subject  string   `json:"subject"`
	Summary  string   `json:"summary"`
	Fix      string   `json:"fix"`
	USD      float64  `json:"usd"`
	Minutes  float64  `json:"minutes"`
	Names    []string `json:"names,omitempty"` // of all the skills or files, in a finding about several
	Sessions int      `json:"sessions"`
	Machines []string `json:"machines,omitempty"` // if it happens on only some
	Evidence []string `json:"evidence"`           // each ID:LINE, the newest last
	// Apply is the command that writes the finding's lesson into File, the project's instruction file. It is "" for a
	// finding that only a person can act on. File is "" if this machine has no checkout of the project.
	Apply string `json:"apply,omitempty"`
	File  string `json:"file,omitempty"`
	Drop  string `json:"drop"` // the command that ends the finding

	Lesson *lesson.Learned `json:"-"`
	Place  project.Project `json:"-"`
}

// Cost says in words what the finding's problem cost. It is "" if nothing is on record.
func (f Insight) Cost() string { return rule.Finding{USD: f.USD, Minutes: f.Minutes}.Cost() }

// FindInsights reads the sessions that the filter lets through, on this machine and in the archive of h, which
// may be nil. It writes nothing.
func FindInsights(ctx context.Context, env hub.Env, h *hub.Hub, only index.Filter) (*Insights, error) {
	cacheErr := RemoveOldCaches(env, h)
	vetoes, vetoErr := lesson.Open(env, h).Dropped()
	var (
		tree fs.FS = embed.FS{} // empty, for a user who has no hub
		err  error
	)
	if h != nil {
		tree = h.WorkingTree()
	} else if h, err = state.WithoutHub(env); err != nil {
		return nil, err
	}
	log, err := source.Personal(ctx, h, only)
	if err != nil {
		return nil, err
	}
	in := rule.NewInput(h, tree)
	// The filter has chosen the time, so the rules take all that is left.
	in.Now, in.AllHistory, in.Activity = env.Now(), true, log
	in.Vetoes = vetoes
	itemsErr := backlog.Load(ctx, in)
	var result rule.Result
	if err := rule.Apply(ctx, in, append(habits.FrictionRules(), habits.SpendingRules()...), &result); err != nil {
		return nil, err
	}
	result.Redact(in.Redact.Text)

	found := &Insights{
		Sessions: len(log.Sessions), Since: only.Since, Findings: []Insight{},
		Folders: slices.Sorted(slices.Values(log.Searched)), Files: log.Raw.Files, Warnings: warningsOf(log),
	}
	found.Warnings = append(found.Warnings, hint.NoticesOf(errors.Join(cacheErr, vetoErr, itemsErr))...)
	found.Spending = spendingOf(log.Sessions)
	for _, session := range log.Sessions {
		found.Calls += session.Calls
	}
	for _, f := range habits.BestFirst(result.Findings) {
		if !f.Rejected {
			found.Findings = append(found.Findings, insightOf(in, f))
		}
	}
	return found, nil
}

func insightOf(in *rule.Input, f rule.Finding) Insight {
	insight := Insight{
		ID: f.ID, Rule: f.Rule, Project: f.Project, Subject: f.Subject, Summary: f.Summary, Fix: f.Fix,
		USD: rounded(f.USD), Minutes: rounded(f.Minutes), Names: pie.Map(f.Names, in.Redact.Text),
		Sessions: f.Sessions, Machines: f.Machines,
		Evidence: pie.Map(f.Evidence, func(e rule.Evidence) string { return e.Position.String() }),
		Drop:     "hubsync lesson drop " + f.ID, Lesson: f.Lesson, Place: in.Place(f.Project),
	}
	if f.Lesson != nil {
		insight.Apply, insight.File = "hubsync lesson apply "+f.ID, habits.InstructionFile(in, f.Project)
	}
	// A fact about a machine belongs to no project, so it is written into the one that the command runs in.
	if insight.File != "" && f.Lesson.Project == "" {
		insight.Apply += " -C " + shellquote.Join(insight.Place.Root)
	}
	return insight
}

func spendingOf(sessions []*source.Session) Spending {
	sum := Spending{ByCause: map[string]float64{}}
	for _, s := range sessions {
		for cause, usd := range s.Spent.USD {
			sum.ByCause[index.Cause(cause).String()] += usd
			sum.USD += usd
		}
		sum.Unpriced += s.Spent.Unpriced
	}
	for cause, usd := range sum.ByCause {
		sum.ByCause[cause] = rounded(usd)
	}
	sum.USD = rounded(sum.USD)
	return sum
}

func rounded(figure float64) float64 { return math.Round(figure*1e4) / 1e4 }

func warningsOf(log *source.Log) (warnings []hint.Notice) {
	if len(log.Damage) > 0 {
		warnings = append(warnings, hint.Notice{
			Message: fmt.Sprintf("skipped %s that could not be read, first %s", text.Count(len(log.Damage), "place"),
				log.Damage[0]),
			Next: "look at that file; everything else was read",
		})
	}
	return warnings
}
