package nightly

import (
	"cmp"
	"context"
	"errors"
	"io"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/machines"
	"hubsync/pipeline"
)

// Outcome is a night, however far it got.
type Outcome struct {
	Skipped *hint.Notice // why there was nothing to do, which is no failure
	Night   *Result      // nil unless the fetch got through
	Notices []hint.Notice
	// Err is what ended the night before its work began.
	Err error
}

// Run is the whole night on a hub whose config has not been loaded yet. If something
// went wrong that a person should hear of, it runs nightly.on_failure, which writes to alarmOutput.
func Run(ctx context.Context, h *hub.Hub, alarmOutput io.Writer) Outcome {
	var o Outcome
	// The local config alone comes first, so that a broken shared one still raises the alarm.
	o.Err = h.UseConfig(nil)
	if o.Err == nil {
		o.Err = o.run(ctx, h)
	}
	if cause := o.alarm(); cause != nil {
		o.Notices = append(o.Notices, hint.NoticesOf(alert(ctx, h, cause, alarmOutput))...)
	}
	return o
}

func (o *Outcome) alarm() error {
	if o.Night == nil {
		return o.Err
	}
	return cmp.Or(o.Night.Failure, o.Night.Unpublished, o.Night.atRisk)
}

func (o *Outcome) run(ctx context.Context, h *hub.Hub) error {
	if err := cmp.Or(h.RequireRepository(), h.LoadConfig()); err != nil {
		return err
	}
	// A config that was fetched earlier may have been corrected since. The fetch below tells.
	_, err := fleet.FollowConfig(ctx, h)
	o.Notices = append(hint.NoticesOf(err), h.Warnings...)
	if err := h.RequireConfig(); err != nil {
		return err
	}
	unlock, skipped, err := takeTurn(ctx, h)
	if skipped != nil || err != nil {
		o.Skipped = skipped
		return err
	}
	defer unlock()

	syncer, err := openFetched(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	// The fetch may have brought another primary.
	o.Skipped = machines.Guard(h)
	if o.Skipped == nil {
		o.Night = work(ctx, h, syncer)
	}
	return nil
}

// openFetched fetches, without which a night does nothing. The syncer that it returns follows the fetched config.
func openFetched(ctx context.Context, h *hub.Hub) (*gitsync.Syncer, error) {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return nil, err
	}
	syncer.Unattended()
	changed := false
	err = syncer.Fetch(ctx)
	if err == nil {
		changed, err = fleet.FollowConfig(ctx, h)
	}
	if err == nil && !changed {
		return syncer, nil
	}
	syncer.Close()
	if err != nil {
		return nil, err
	}
	syncer, err = gitsync.Open(ctx, h)
	if err == nil {
		syncer.Unattended()
	}
	return syncer, err
}

// takeTurn lets one run of the pipeline begin, on the primary. Any other is told why it is skipped, and does not wait.
func takeTurn(ctx context.Context, h *hub.Hub) (unlock func(), skipped *hint.Notice, err error) {
	if elsewhere := machines.Guard(h); elsewhere != nil {
		return nil, elsewhere, nil
	}
	unlock, err = files.Lock(ctx, h.SharedPrivate("nightly.lock"), 0)
	if errors.Is(err, files.ErrLocked) {
		return nil, &hint.Notice{
			Message: "another `hubsync nightly` or `hubsync learn` is running",
			Next:    "wait for it to finish; `hubsync report` then shows what it found",
		}, nil
	}
	return unlock, nil, err
}

// Learn runs the pipeline alone, on the working tree, or says why it is skipped. A dry run works on any machine.
// Its report has no spending, because that would write to the index.
func Learn(ctx context.Context, h *hub.Hub, options pipeline.Options) (*pipeline.Result, *hint.Notice, error) {
	if options.DryRun {
		return pipeline.Learn(ctx, h, options), nil, nil
	}
	if err := h.RequireConfig(); err != nil {
		return nil, nil, hint.With(err, "%s; `hubsync learn --dry-run` needs no config", hint.Next(err))
	}
	unlock, skipped, err := takeTurn(ctx, h)
	if skipped != nil && !h.IsPrimary() {
		skipped.Next += ", or `hubsync learn --dry-run` to look at them here"
	}
	if skipped != nil || err != nil {
		return nil, skipped, err
	}
	defer unlock()
	options.Spending = spendingOf(h)
	return pipeline.Learn(ctx, h, options), nil, nil
}
