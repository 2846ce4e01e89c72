package main

import (
	"fmt"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/pipeline"
)

// How `learn` and `nightly` show a run.

// printSkipped says why the pipeline did not run, which is no failure.
func (a *app) printSkipped(why hint.Notice) error {
	return a.print(struct {
		Skipped string `json:"skipped"`
		Next    string `json:"next"`
	}{why.Message, why.Next}, func(s screen) { s.notice(toneWarning, "skipped:", why) })
}

// printOutcome shows a run. Its JSON is document: the report, or a struct that embeds it.
func (a *app) printOutcome(report *pipeline.Report, document any) error {
	a.warn(report.Risks...)
	a.warn(report.Warnings...)
	a.warn(report.DamageNotices()...)
	return a.print(document, func(s screen) {
		if report.DryRun {
			showReportText(s, report)
			s.line("\nDry run: nothing was written and no item was filed.")
			return
		}
		for _, phase := range report.Phases {
			s.labelled(statusTone(string(phase.Status)), fmt.Sprintf("%-7s", phase.Status), "%2d %-17s  %s", phase.Phase,
				phase.Name, phase.Notes)
		}
		for _, item := range report.Created {
			s.labelled(toneGood, "filed", "%s %s", item.ID, item.Title)
		}
		waiting := 0
		for _, held := range report.Held {
			if held.Item == "" {
				waiting++
			}
		}
		if waiting > 0 {
			s.line("held back %s", text.Count(waiting, "item"))
		}
		if report.Path != "" {
			s.line("report: %s", report.Path)
		}
	})
}

// showReportText colours the status with which each row of the report's table starts.
func showReportText(s screen, report *pipeline.Report) {
	phases := report.Phases
	for line := range strings.SplitSeq(strings.TrimRight(report.Text(), "\n"), "\n") {
		status, rest, _ := strings.Cut(line, " ")
		if len(phases) > 0 && status == string(phases[0].Status) {
			s.labelled(statusTone(status), status, "%s", rest)
			phases = phases[1:]
		} else {
			s.line("%s", line)
		}
	}
}

func statusTone(status string) tone {
	switch status {
	case "DONE":
		return toneGood
	case "FAILED":
		return toneBad
	}
	return toneWarning
}
