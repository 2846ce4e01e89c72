package history

import (
	"context"
	"errors"
	"io"

	"hubsync/internal/hub"
)

func forgottenIDs(*hub.Hub) ([]string, error) { return nil, nil }

func askPrimary(context.Context, *hub.Hub, []byte, io.Writer) error {
	return errors.New("this build has no channel to it")
}
