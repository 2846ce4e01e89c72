// Package pipeline turns a hub's records into findings, work items and a report.
package pipeline

import (
	"context"
	"os"
	"slices"

	"hubsync/internal/change"
	"hubsync/internal/git"
	"hubsync/internal/hub"
	"hubsync/internal/redact"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/report"
)

// Report is what one run found.
type Report = report.Report

// Options vary a run.
type Options struct {
	DryRun     bool
	AllHistory bool
	Phases     []int // empty for all
}

// Result is a finished run. Nothing has been written yet.
type Result struct {
	Report  *Report
	Changes change.Set
}

// Run analyses a snapshot of the hub.
func Run(ctx context.Context, h *hub.Hub, snapshot change.Snapshot, options Options) *Result {
	in := &phase.Input{
		Hub: h, Config: h.Config.Pipeline, Now: h.Now(),
		DryRun: options.DryRun, AllHistory: options.AllHistory, Named: options.Phases,
		Files: phase.NewFiles(snapshot), Disk: os.DirFS(h.Root),
		Git: git.Repo{Dir: h.Root}, Commit: snapshot.Commit,
	}
	if in.Commit == "" && h.GitDir != "" {
		in.Commit, _ = in.Git.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	}
	// The config was validated, so its patterns compile.
	in.Redact, _ = redact.New(h.Config.Redact.Patterns)
	unreadable := load(ctx, in)
	for _, step := range steps() {
		in.Earlier = append(in.Earlier, step.run(ctx, in, unreadable))
	}
	r := &Report{Version: report.Version, Time: in.Now, Machine: h.Machine.Name, Phases: in.Earlier}
	r.Sources, r.Damage, r.Warnings = in.Entries()
	return &Result{Report: r, Changes: change.Set{Files: in.Files.Changes()}}
}

func (s step) run(ctx context.Context, in *phase.Input, unreadable map[string]error) phase.Outcome {
	outcome := phase.Outcome{Phase: s.number, Name: s.name}
	out := &outcome.Result
	if len(in.Named) > 0 && !slices.Contains(in.Named, s.number) {
		out.Status, out.Notes = phase.Skipped, "not asked for"
		return outcome
	}
	before := in.Files
	in.Files = before.Fork()
	err := phase.Contain(func() error {
		for _, source := range s.needs {
			if err := unreadable[source]; err != nil {
				return err
			}
		}
		for _, part := range s.parts {
			if err := part(ctx, in, out); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case err != nil:
		in.Files = before
		out.Status, out.Notes, out.Candidates = phase.Failed, err.Error(), nil
	case out.Status != "":
	case slices.ContainsFunc(out.Rules, func(rule phase.Rule) bool { return rule.Available }):
		out.Status = phase.Done
	default:
		out.Status = phase.Skipped
	}
	return outcome
}
