package pipeline

import (
	"context"
	"fmt"
	"path"
	"sync"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/lesson"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/report"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// rawSessions is the report's name for traces and transcripts.
const rawSessions = "raw-sessions"

// load reads each source once, side by side. Each loader fills its own fields.
func (r *run) load(ctx context.Context) {
	if r.in.Commit == "" && r.in.Hub.GitDir != "" {
		// Without a commit, each rule that reads git says so itself.
		r.in.Commit, _ = r.in.Git.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	}
	loaders := []struct {
		source string
		load   func(context.Context, *rule.Input) error
	}{
		{rule.SourceSessions, loadSessions},
		{rule.SourceCorrections, loadCorrections},
		{rule.SourceItems, backlog.Load},
		{rule.SourceReports, report.LoadPast},
		{"the dropped findings", loadVetoes},
		{"each machine's last push", r.loadPushes},
		{"what the sessions cost", r.loadSpending},
	}
	errs := make([]error, len(loaders))
	var group sync.WaitGroup
	for i, loader := range loaders {
		group.Go(func() { errs[i] = rule.Contain(func() error { return loader.load(ctx, r.in) }) })
	}
	group.Wait()
	r.unreadable = map[string]error{}
	for i, loader := range loaders {
		if errs[i] != nil && ctx.Err() == nil {
			r.unreadable[loader.source] = fmt.Errorf("read %s: %w", loader.source, errs[i])
			r.in.Warn(hint.NoticeOf(r.unreadable[loader.source]))
		}
	}
}

// sourceOptions says where the records are. The nightly has published and archived this machine's before it runs.
// Any other run has to look beyond the checkout, because sessions never write to that.
func sourceOptions(in *rule.Input) source.Options {
	options := source.Options{Hub: in.Hub, Tree: in.Files, Now: in.Now, AllHistory: in.AllHistory}
	if !in.Pushed {
		options.Tree, options.Unsent = state.Fetched(in.Hub), true
	}
	return options
}

func loadSessions(ctx context.Context, in *rule.Input) error {
	log, err := source.Load(ctx, sourceOptions(in))
	if err != nil {
		return err
	}
	in.Activity = log
	in.Count(path.Base(hub.SignalsDir), log.Signals)
	in.Count(rawSessions, log.Raw)
	in.Damaged(log.Damage...)
	if !in.DryRun {
		if err := RemoveOldCaches(in.Hub.Env, in.Hub); err != nil {
			in.Warn(hint.NoticeOf(err))
		}
	}
	return nil
}

// loadVetoes keeps what could be read, so that one damaged line brings no other finding back.
func loadVetoes(_ context.Context, in *rule.Input) (err error) {
	in.Vetoes, err = lesson.Open(in.Hub.Env, in.Hub).DroppedIn(sourceOptions(in).Tree)
	return err
}

func (r *run) loadPushes(ctx context.Context, in *rule.Input) (err error) {
	if in.Commit != "" {
		r.pushes, err = in.Git.LastPushes(ctx, in.Commit)
	}
	return err
}

func (r *run) loadSpending(ctx context.Context, in *rule.Input) (err error) {
	if r.options.Spending == nil {
		return nil
	}
	if r.spending.ThisWeek, err = r.options.Spending(ctx, in.Week(0).Start, in.Week(0).End); err != nil {
		return err
	}
	r.spending.LastWeek, err = r.options.Spending(ctx, in.Week(1).Start, in.Week(1).End)
	return err
}

func loadCorrections(ctx context.Context, in *rule.Input) error {
	found, err := source.LoadCorrections(ctx, sourceOptions(in))
	if err != nil {
		return err
	}
	in.Corrections = found.All
	in.Count(path.Base(hub.CorrectionsDir), found.Source)
	in.Damaged(found.Damage...)
	return nil
}
