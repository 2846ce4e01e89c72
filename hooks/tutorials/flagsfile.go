package tutorials

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// flagSet is what a person has seen, from every place that knows.
type flagSet struct {
	raw     []byte      // the flags file of the main checkout
	file    state.Flags // and what it says
	fetched state.Flags // the remote's, where the checkout does not follow it
	private state.PrivateFlags
}

func (f flagSet) isSet(flag string) bool {
	if value, found := f.private[flag]; found {
		return value
	}
	return f.isShared(flag)
}

func (f flagSet) isShared(flag string) bool { return f.file.IsSet(flag) || f.fetched.IsSet(flag) }

// leavesFileAlone reports whether flags are kept privately, so that no session changes a working tree.
// A push then sets them in the remote's flags file.
func leavesFileAlone(h *hub.Hub) bool { return h.GitDir != "" }

// readFlags takes a missing file for one without flags.
func readFlags(h *hub.Hub) (flags flagSet, err error) {
	name := h.Config.Tutorials.FlagsFile
	if name == "" {
		return flags, nil
	}
	flags.private, err = state.ReadPrivateFlags(h)
	if err != nil {
		return flags, err
	}
	if published, isWhole := state.Fetched(h).Published(); isWhole {
		// A fault in the remote's version is reported once it is checked out.
		newest, _ := fs.ReadFile(published, name)
		flags.fetched, _ = state.ParseFlags(newest)
	}
	flags.raw, err = files.ReadPath(h.MainPath(name), state.MaxFlagsBytes)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		flags.file, err = state.ParseFlags(flags.raw)
	}
	return flags, inFlagsFile(h, err)
}

// setFlag reports whether it changed the flag.
func setFlag(ctx context.Context, h *hub.Hub, flag string, value bool) (changed bool, err error) {
	err = withFlags(ctx, h, func(flags flagSet) error {
		if flags.isSet(flag) == value {
			return nil
		}
		changed = true
		if leavesFileAlone(h) {
			flags.private[flag] = value
			return flags.private.Write(h)
		}
		return flags.setInFile(h, flag, value)
	})
	return changed && err == nil, err
}

func (f flagSet) setInFile(h *hub.Hub, flag string, value bool) error {
	raw, err := state.SetFlag(f.raw, value, flag)
	if err == nil {
		err = files.Write(h.Path(h.Config.Tutorials.FlagsFile), raw, 0o644)
	}
	if err != nil {
		return inFlagsFile(h, err)
	}
	if _, outranked := f.private[flag]; !outranked {
		return nil
	}
	delete(f.private, flag)
	return f.private.Write(h)
}

// ForgetPublishedFlags drops the private flags that the flags file has caught up with, so that it rules again.
func ForgetPublishedFlags(ctx context.Context, h *hub.Hub) error {
	// Check reports what cannot be read.
	if flags, err := readFlags(h); err != nil || len(flags.private) == 0 {
		return nil
	}
	return withFlags(ctx, h, func(flags flagSet) error {
		before := len(flags.private)
		maps.DeleteFunc(flags.private, func(flag string, value bool) bool { return flags.isShared(flag) == value })
		if len(flags.private) == before {
			return nil
		}
		return flags.private.Write(h)
	})
}

// withFlags runs use on the flags, which nobody else changes meanwhile.
func withFlags(ctx context.Context, h *hub.Hub, use func(flagSet) error) error {
	unlock, err := state.LockFlags(ctx, h)
	if err != nil {
		return err
	}
	defer unlock()
	flags, err := readFlags(h)
	if err != nil {
		return err
	}
	return use(flags)
}

func inFlagsFile(h *hub.Hub, err error) error {
	if err == nil {
		return nil
	}
	return hint.With(fmt.Errorf("%s: %w", h.Config.Tutorials.FlagsFile, err),
		"correct the file; until then there are no offers or tips")
}
