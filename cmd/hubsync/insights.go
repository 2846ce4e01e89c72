package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
	"hubsync/pipeline"
)

const (
	// shownInsights is how many findings the text has. The JSON has all.
	shownInsights = 20
	insightsWidth = 100
)

func newInsightsCommand(app *app) *cobra.Command {
	var allHistory bool
	cmd := &cobra.Command{
		Use:   "insights",
		Short: "Show what keeps going wrong in your sessions, and how to fix it",
		Long: `Reads your coding agents' sessions of the last 30 days, and shows where their money went
and what keeps going wrong in them. Each finding has its cost and its fix, and the costliest
comes first. It needs no hub and no set-up, sends nothing anywhere, and writes nothing.`,
		Example: `  hubsync insights
  hubsync insights --all-history --project webapp`,
		Args: cobra.NoArgs,
	}
	filters := addFilterFlags(cmd)
	cmd.Flags().BoolVar(&allHistory, "all-history", false, "read sessions of any age")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		past, err := app.openHistory(filters)
		if err != nil {
			return err
		}
		env, h, only := past.env, past.hub, past.filter
		if only.Since.IsZero() && !allHistory {
			only.Since = cmp.Or(only.Until, env.Now()).AddDate(0, 0, -pipeline.InsightsDays)
		}
		found, err := pipeline.FindInsights(cmd.Context(), env, h, only)
		if err != nil {
			return err
		}
		app.warn(found.Warnings...)
		return app.print(found, func(s screen) { showInsights(s, found, h != nil) })
	}
	return cmd
}

func showInsights(s screen, found *pipeline.Insights, hasJoined bool) {
	if found.Sessions == 0 {
		showNoHistory(s, found)
		return
	}
	showSpending(s, found.Spending)
	s.line("Read %s with %s%s.",
		text.Count(found.Sessions, "session"), text.Count(found.Calls, "tool call"), sinceOf(found))
	if len(found.Findings) == 0 {
		s.line("No finding: nothing went wrong in the same way in three sessions.")
		if !found.Since.IsZero() {
			s.line("`hubsync insights --all-history` reads older sessions too.")
		}
		return
	}
	shown := found.Findings[:min(len(found.Findings), shownInsights)]
	for i, f := range shown {
		showInsight(s, i+1, f)
	}
	s.line("")
	if more := len(found.Findings) - len(shown); more > 0 {
		s.line("%s not shown: narrow them with --project, or get all with --json.", text.Count(more, "smaller finding"))
	}
	if hasJoined {
		s.line("`hubsync lesson list` shows the lessons that sessions are told.")
	} else {
		s.line("After `hubsync join`, every session is told its project's lessons. `hubsync lesson list` shows them.")
	}
}

// showSpending gives a line to each of the causes that a person can do something about, the dearest first.
func showSpending(s screen, spent pipeline.Spending) {
	if spent.USD == 0 {
		return
	}
	wentTo := map[string]string{
		index.CauseStart.String():       "what every request starts with",
		index.CauseColdCache.String():   "caching a context again, as after a pause or a change of model",
		index.CauseLargeOutput.String(): "carrying tool results of over 20,000 characters",
	}
	of := fmt.Sprintf("Of $%.2f at list prices, ", spent.USD)
	if spent.Unpriced > 0 {
		of = fmt.Sprintf("Of the $%.2f that has a list price, ", spent.USD)
	}
	for _, cause := range slices.SortedFunc(maps.Keys(wentTo), func(a, b string) int {
		return cmp.Or(cmp.Compare(spent.ByCause[b], spent.ByCause[a]), cmp.Compare(b, a))
	}) {
		s.line("%s$%.2f (%.0f%%) went to %s.", of, spent.ByCause[cause], 100*spent.ByCause[cause]/spent.USD, wentTo[cause])
		of = ""
	}
	s.line("")
}

func showInsight(s screen, number int, f pipeline.Insight) {
	s.line("")
	s.labelled(toneHeading, fmt.Sprintf("%3d. %s", number, cmp.Or(f.Project, "(folder unknown)")), "(%s)",
		cmp.Or(f.Cost(), "no cost on record"))
	summary := f.Summary + "."
	if len(f.Machines) > 0 {
		summary += " Only on " + strings.Join(f.Machines, ", ") + "."
	}
	showWrapped(s, toneHeading, "    ", summary)
	showWrapped(s, toneGood, "     Fix:", f.Fix)
	s.line("     See: hubsync sessions show %s", f.Evidence[len(f.Evidence)-1])
	switch {
	case f.File != "":
		s.line("     Add to %s: %s", f.File, f.Apply)
	case f.Apply != "":
		s.line("     Add to its instructions, in a checkout: %s", f.Apply)
	}
	s.line("     Drop: %s", f.Drop)
}

// showWrapped prints a paragraph that hangs from its label.
func showWrapped(s screen, t tone, label, paragraph string) {
	line := ""
	for word := range strings.FieldsSeq(paragraph) {
		// A command stays on one line, so that it can be copied.
		if len(label)+len(line)+len(word) >= insightsWidth && line != "" && strings.Count(line, "`")%2 == 0 {
			s.labelled(t, label, "%s", line[1:])
			label, line = strings.Repeat(" ", len(label)), ""
		}
		line += " " + word
	}
	s.labelled(t, label, "%s", strings.TrimSpace(line))
}

func showNoHistory(s screen, found *pipeline.Insights) {
	s.line("Found no session%s. Looked in:", sinceOf(found))
	for _, folder := range found.Folders {
		s.line("  %s", folder)
	}
	switch {
	case found.Files == 0:
		variables := transcript.ListAgents(func(agent *transcript.Agent) string { return agent.Home.Variable }, "or")
		s.line("If your sessions are elsewhere, set %s.", variables)
	case found.Since.IsZero():
		s.line("There are sessions, but the filters leave none. `hubsync sessions list` shows them.")
	default:
		s.line("There are sessions of other dates or projects. Try `hubsync insights --all-history`.")
	}
}

func sinceOf(found *pipeline.Insights) string {
	if found.Since.IsZero() {
		return ""
	}
	return " since " + found.Since.Format(time.DateOnly)
}
