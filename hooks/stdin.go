package hooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxEventBytes = 64 << 20
	maxSilence    = 2 * time.Second
	maxWait       = 15 * time.Second
)

// readPayload returns the event as soon as it is whole, whether or not stdin closes. It gives up on a silent stdin.
func readPayload(stdin io.Reader) ([]byte, error) {
	silence := time.NewTimer(maxWait)
	defer silence.Stop()
	var payload json.RawMessage
	done := make(chan error, 1)
	// PowerShell puts a byte order mark on what it pipes.
	withoutMark := unicode.BOMOverride(encoding.Nop.NewDecoder())
	in := transform.NewReader(watched{io.LimitReader(stdin, maxEventBytes), silence}, withoutMark)
	go func() { done <- json.NewDecoder(in).Decode(&payload) }()
	select {
	case err := <-done:
		if err != nil {
			return nil, fmt.Errorf("stdin is not one JSON event of at most %d MB: %w", maxEventBytes>>20, err)
		}
		return payload, nil
	case <-silence.C:
	case <-time.After(maxWait):
	}
	return nil, errors.New("no whole event arrived on stdin")
}

// watched runs the timer while a read waits, and only then.
type watched struct {
	io.Reader
	silence *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.silence.Reset(maxSilence)
	defer w.silence.Stop()
	return w.Reader.Read(p)
}
