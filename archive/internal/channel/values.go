package channel

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"

	"hubsync/internal/hint"
)

// maxValue bounds a value that comes in parts. A list of a million files is about this long.
const maxValue = 128 << 20

// SendValue sends a value of any length, in gob, which unlike JSON keeps file names that are not UTF-8.
// Only its last message has the given kind.
func (l *Link) SendValue(kind Kind, value any) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	for encoded.Len() > maxBody {
		if err := l.Send(Message{Kind: Part, Body: encoded.Next(maxBody)}); err != nil {
			return err
		}
	}
	return l.Send(Message{Kind: kind, Body: encoded.Bytes()})
}

// ReceiveWhole is Receive that joins the parts of a value.
func (l *Link) ReceiveWhole() (Message, error) {
	var whole []byte
	for {
		m, err := l.Receive()
		if err != nil || m.Kind != Part && whole == nil {
			return m, err
		}
		whole = append(whole, m.Body...)
		if m.Kind != Part || len(whole) > maxValue {
			m.Body = whole
			return m, nil
		}
	}
}

// Decode reads the value in a message of the given kind. A failure that was sent instead is the error.
func (m Message) Decode(kind Kind, value any) error {
	if m.Kind != kind {
		return Unexpected(m)
	}
	return gob.NewDecoder(bytes.NewReader(m.Body)).Decode(value)
}

// SendFailure tells the other end what went wrong, with its next step.
func (l *Link) SendFailure(failure error) error {
	return l.Send(Message{Kind: Failure, Body: []byte(failure.Error() + "\x00" + hint.Next(failure))})
}

// Unexpected returns the failure that m tells of, or else says that m is out of place.
func Unexpected(m Message) error {
	if m.Kind != Failure {
		return hint.With(fmt.Errorf("the other end sent a message of kind %d, which is out of place or too long", m.Kind),
			"upgrade hubsync on both machines")
	}
	problem, next, _ := bytes.Cut(m.Body, []byte{0})
	return hint.With(errors.New(string(problem)), "%s", next)
}

// Writer sends what is written to it as parts.
func (l *Link) Writer() io.Writer { return partWriter{l} }

type partWriter struct{ link *Link }

func (w partWriter) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, maxBody) {
		if err := w.link.Send(Message{Kind: Part, Body: part}); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// CopyTo writes the parts that arrive, until the reply is done.
func (l *Link) CopyTo(w io.Writer) error {
	for {
		m, err := l.Receive()
		switch {
		case err != nil:
			return err
		case m.Kind == Done:
			return nil
		case m.Kind != Part:
			return Unexpected(m)
		}
		if _, err := w.Write(m.Body); err != nil {
			return err
		}
	}
}
