package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
	"hubsync/internal/hub/state"
)

// CheckReaders fails unless only the owner's machines can read the hub. It asks the remote's host too.
func CheckReaders(ctx context.Context, h *hub.Hub) error {
	if err := checkMembers(h); err != nil {
		return err
	}
	public, err := gitsync.IsPublic(ctx, h)
	if public {
		return errPublic
	}
	return err
}

// choose returns no folder while the profile is off or stopped. The accepted changes no longer wait.
func choose(accepted []followed.Change) followed.Choose {
	return func(h *hub.Hub) ([]followed.Folder, error) {
		known, err := readHomes(h)
		if err != nil || isStopped(h) {
			return nil, err
		}
		folders, _ := known.folders(h.Env)
		for i, folder := range folders {
			folders[i].Accept = func(name string, here, incoming followed.File) error {
				// Only the very change that was shown is accepted, whatever has been fetched since.
				if slices.ContainsFunc(accepted, func(c followed.Change) bool {
					return c.HubDir == folder.HubDir && c.Name == name && c.From == here && c.To == incoming
				}) {
					return nil
				}
				return folder.Accept(name, here, incoming)
			}
		}
		return folders, nil
	}
}

func isStopped(h *hub.Hub) bool { return whyStopped(h) != nil }

// Send publishes what changed here, merged with the hub's changes. Without any, it uses no network.
// It returns the changes that it has published.
func Send(
	ctx context.Context, h *hub.Hub, remote state.Publisher, accepted ...followed.Change,
) ([]followed.Change, error) {
	if !IsOn(h) {
		return nil, nil
	}
	report, err := followed.Send(ctx, h, followed.Checked(remote, h, CheckReaders), choose(accepted))
	if errors.Is(err, errPublic) {
		err = files.Write(publicFile(h), nil, 0o644) // the status says so from now on
	}
	return report.Outgoing, notSynced(err)
}

// Receive brings in what changed only in the hub, as it was last fetched. It returns what is left over, and notes
// what waits for the next session's start.
func Receive(ctx context.Context, h *hub.Hub, accepted ...followed.Change) (Status, error) {
	if !IsOn(h) {
		return Status{}, nil
	}
	received := followed.Receive(ctx, h, choose(accepted), followed.Patience)
	status, err := StatusOf(ctx, h)
	if err == nil {
		err = noteWaiting(h, status.report.Waiting)
	}
	return status, notSynced(errors.Join(received, err))
}

// Restore brings back removed files and rules that Removed has listed. The next Send publishes them.
func Restore(ctx context.Context, h *hub.Hub, wanted []followed.Change) ([]Change, error) {
	restored, err := followed.Restore(ctx, h, choose(nil), func(c followed.Change) bool {
		return slices.Contains(wanted, c)
	})
	return changesOf(restored), err
}

func notSynced(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the profile was not synced: %w", err)
}
