// Package nightly is the primary's unattended run: fetch, archive, learn, publish.
package nightly

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/doctor"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/cmd/hubsync/internal/history"
	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/index"
	"hubsync/pipeline"
)

// Result is a night that got past the fetch.
type Result struct {
	*pipeline.Report
	Hosts     []archive.HostResult `json:"hosts"`
	Published bool                 `json:"published"` // the report and items are on the remote

	Failure     error `json:"-"` // of a mandatory phase, or an interruption
	Unpublished error `json:"-"` // why this machine's state or the results are not on the remote
	atRisk      error // transcripts may be lost, though the night did its work
}

type night struct {
	hub     *hub.Hub
	syncer  *gitsync.Syncer
	options pipeline.Options
	Result
}

// work does the night's work on a hub that has just been fetched. Whatever fails, it leaves a report on disk.
func work(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer) *Result {
	n := &night{hub: h, syncer: syncer, options: pipeline.Options{Spending: spendingOf(h)}}
	n.publishOwnState(ctx)
	n.archive(ctx)
	n.options.Health = doctor.Examine(ctx, h, doctor.Options{Nightly: true}).Failing()

	learned := n.learnAndPublish(ctx)
	n.Report = learned.Report
	if n.Published {
		updated, err := syncer.UpdateCheckout(ctx)
		n.lateWarnings(append(updated.Warnings(), hint.NoticesOf(err)...))
	}
	n.lateWarnings(hint.NoticesOf(leaveReport(h, learned.Changes)))
	return &n.Result
}

func (n *night) publishOwnState(ctx context.Context) {
	pushed, err := fleet.Push(ctx, n.hub, n.syncer, gitsync.PushOptions{StateOnly: true, Fetch: true})
	for _, item := range pushed.Items {
		if item.Was != "" {
			n.warn(hint.Notice{Message: item.String()})
		}
	}
	if err != nil {
		n.Unpublished = fmt.Errorf("this machine's own records were not published, so the analysis lacks them: %w", err)
		n.warn(hint.NoticeOf(n.Unpublished))
		return
	}
	n.warn(pushed.PublishableWarnings()...)
}

func (n *night) archive(ctx context.Context) {
	pulled, err := archive.Pull(ctx, n.hub, archive.PullOptions{})
	if err != nil {
		n.warn(hint.NoticeOf(fmt.Errorf("no sessions were archived: %w", err)))
	}
	n.atRisk = archive.AtRisk(pulled.Hosts)
	n.options.Risks = slices.Concat(archive.Inspect(ctx, n.hub).Problems, hint.NoticesOf(n.atRisk))
	if len(n.options.Risks) > 0 && n.atRisk == nil {
		n.atRisk = hint.With(errors.New(n.options.Risks[0].Message), "%s", n.options.Risks[0].Next)
	}
	n.warn(pulled.Warnings...)
	n.Hosts = append([]archive.HostResult{}, pulled.Hosts...)
	for _, host := range pulled.Hosts {
		entry := pipeline.Archive{Machine: host.Machine, Outcome: string(host.Status)}
		if host.LastSuccess != nil {
			entry.LastSuccess = *host.LastSuccess
		}
		if host.Status != archive.OK {
			entry.Warning = host.Error + "; " + host.Next
		} else if len(host.FailedFiles) > 0 {
			entry.Warning = host.Summary()
		}
		n.options.Archives = append(n.options.Archives, entry)
		n.warn(host.Warnings...)
	}
}

// spendingOf takes the report's spending from the index. That also brings the index up to date, which spares the
// morning's first search the wait for what the night brought.
func spendingOf(h *hub.Hub) func(ctx context.Context, from, to time.Time) (index.Spending, error) {
	return func(ctx context.Context, from, to time.Time) (index.Spending, error) {
		service, err := history.New(h.Env, h)
		if err != nil {
			return index.Spending{}, err
		}
		return service.PublishedSpending(ctx, from, to)
	}
}

func (n *night) learnAndPublish(ctx context.Context) *pipeline.Result {
	var learned *pipeline.Result
	err := n.syncer.Publish(ctx, func(tip state.Snapshot) (state.Changes, error) {
		learned = pipeline.Run(ctx, n.hub, tip, n.options)
		return learned.Changes, ctx.Err()
	})
	if learned == nil {
		// Stale input must not be analysed, but the night still needs its report.
		n.Failure = err
		return pipeline.NotRun(n.hub, n.options, err)
	}
	n.Published, n.Failure = err == nil, learned.Err
	if err == nil {
		return learned
	}
	n.Unpublished = fmt.Errorf("the night's results were not published: %w", err)
	if n.Failure == nil {
		n.Failure = ctx.Err()
	}
	return learned.ReportOnly(n.Unpublished)
}

// leaveReport writes the report where an update of the checkout has not, as on a feature branch.
func leaveReport(h *hub.Hub, changes state.Changes) error {
	changes.Files = slices.DeleteFunc(slices.Clone(changes.Files), func(file state.Change) bool {
		_, err := fs.Stat(h.WorkingTree(), file.Path)
		return !hub.Within(file.Path, hub.ReportsDir) || file.Remove || !errors.Is(err, fs.ErrNotExist)
	})
	if err := changes.Apply(h.Root); err != nil {
		return hint.With(fmt.Errorf("the report was not left on disk: %w", err), "make %s writable", hub.ReportsDir)
	}
	return nil
}

// warn adds to the report.
func (n *night) warn(notices ...hint.Notice) {
	n.options.Warnings = append(n.options.Warnings, notices...)
}

// lateWarnings are those that arise once the report is written, and reach only the command's output.
func (n *night) lateWarnings(notices []hint.Notice) {
	for _, notice := range notices {
		if !slices.Contains(n.Warnings, notice) {
			n.Warnings = append(n.Warnings, notice)
		}
	}
}
