package archive

import (
	"context"
	"errors"
	"fmt"
	"io"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// ErrNoChannel means that there is no primary to call: this machine is the primary or a guest,
// or has no address for it.
var ErrNoChannel = errors.New("there is no other primary to reach")

type noChannel struct{ error }

func (e noChannel) Unwrap() error      { return e.error }
func (noChannel) Is(target error) bool { return target == ErrNoChannel }

func callPrimary(ctx context.Context, h *hub.Hub, r request) (*call, error) {
	if err := h.RequireConfig(); err != nil {
		return nil, noChannel{err}
	}
	if err := checkSharing(h); errors.Is(err, errGuest) {
		return nil, noChannel{err}
	} else if err != nil {
		return nil, err
	}
	machine, _ := h.Config.Lookup(h.Config.Primary)
	primary := hostOf(h, machine)
	switch {
	case primary.local:
		return nil, noChannel{hint.With(errors.New("this machine is the primary, and keeps the archive itself"),
			"run `hubsync archive pull`")}
	case primary.target == "":
		err := fmt.Errorf("the primary, %s, has no `ssh`, and no alias in the ssh config", primary.name)
		return nil, noChannel{hint.With(err,
			"set machines.%s.ssh in %s to how this machine reaches it", primary.name, hub.ConfigFile)}
	}
	conn, err := primary.dial(ctx)
	if err != nil {
		return nil, err
	}
	c, err := primary.call(ctx, conn, r)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

// Ask sends a query to the primary's Answerer, and writes its answer as that arrives.
// It calls connected, unless that is nil, once the primary has taken the query.
func Ask(ctx context.Context, h *hub.Hub, query []byte, answer io.Writer, connected func()) error {
	c, err := callPrimary(ctx, h, request{Purpose: toAsk, Body: query})
	if err != nil {
		return err
	}
	defer c.close()
	if connected != nil {
		connected()
	}
	_, err = io.Copy(answer, c.stream)
	return err
}
