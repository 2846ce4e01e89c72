package main

import (
	"context"
	"errors"
	"fmt"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/lockfile"
	"hubsync/internal/text"
	"hubsync/pipeline"
)

// What `learn` and `nightly` share.

// lockPipeline keeps two runs of the pipeline apart. It does not wait.
func lockPipeline(ctx context.Context, h *hub.Hub) (unlock func(), err error) {
	unlock, err = lockfile.Lock(ctx, h.SharedPrivate("nightly.lock"), 0)
	if errors.Is(err, lockfile.ErrLocked) {
		err = hint.With(pipelineBusy{}, "wait for it to finish; `hubsync report` then shows what it found")
	}
	return unlock, err
}

type pipelineBusy struct{}

func (pipelineBusy) Error() string { return "another `hubsync nightly` or `hubsync learn` is running" }
func (pipelineBusy) Unwrap() error { return lockfile.ErrLocked }

// printSkipped says why the pipeline did not run, which is no failure.
func (a *app) printSkipped(why hint.Notice) error {
	return a.print(struct {
		Skipped string `json:"skipped"`
		Next    string `json:"next"`
	}{why.Message, why.Next}, func(s screen) { s.notice(toneWarning, "skipped:", why) })
}

// printOutcome shows a run. Its JSON is document: the report, or a struct that embeds it.
func (a *app) printOutcome(report *pipeline.Report, document any) error {
	a.warn(report.Warnings...)
	a.warn(report.DamageNotices()...)
	return a.print(document, func(s screen) {
		if report.DryRun {
			showMarkdown(s, report.Markdown())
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

func statusTone(status string) tone {
	switch status {
	case "DONE":
		return toneGood
	case "FAILED":
		return toneBad
	}
	return toneWarning
}
