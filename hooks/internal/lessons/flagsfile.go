package lessons

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"hubsync/internal/atomicfile"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/lessonflags"
)

// readFlags takes a missing file for one without flags.
func readFlags(h *hub.Hub) (raw []byte, state lessonflags.State, err error) {
	if h.Config.Lessons.FlagsFile == "" {
		return nil, state, nil
	}
	raw, err = os.ReadFile(h.Path(h.Config.Lessons.FlagsFile))
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		state, err = lessonflags.Parse(raw)
	}
	return raw, state, inFlagsFile(h, err)
}

// setFlag reports whether it changed the flag.
func setFlag(ctx context.Context, h *hub.Hub, flag string, value bool) (changed bool, err error) {
	unlock, err := lessonflags.Lock(ctx, h)
	if err != nil {
		return false, err
	}
	defer unlock()
	raw, state, err := readFlags(h)
	if err != nil || state.IsSet(flag) == value {
		return false, err
	}
	raw, err = lessonflags.Set(raw, value, flag)
	if err == nil {
		err = atomicfile.Write(h.Path(h.Config.Lessons.FlagsFile), raw, 0o644)
	}
	return err == nil, inFlagsFile(h, err)
}

func inFlagsFile(h *hub.Hub, err error) error {
	if err == nil {
		return nil
	}
	return hint.With(fmt.Errorf("%s: %w", h.Config.Lessons.FlagsFile, err),
		"correct the file; until then there are no offers or tips")
}
