package channel

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func rows(number uint32) []byte {
	return bytes.Repeat(fmt.Appendf(nil, "{\"row\":%d}\n", number), worthPacking/4)
}

func TestMessagesArriveAsTheyWereSentUnderStrongCompression(t *testing.T) {
	one, other := net.Pipe()
	t.Cleanup(func() { _ = errors.Join(one.Close(), other.Close()) })
	near, far := Open(t.Context(), one, one, "far"), Open(t.Context(), other, other, "near")
	require.NoError(t, far.SetCompression(Strong))

	const messages = 32
	var sending sync.WaitGroup
	for number := range uint32(messages) {
		sending.Go(func() { assert.NoError(t, far.Send(Message{Read, number, rows(number)})) })
	}
	arrived := map[uint32]bool{}
	for range messages {
		m, err := near.Receive()
		require.NoError(t, err)
		require.Equal(t, Message{Read, m.Number, rows(m.Number)}, m)
		arrived[m.Number] = true
	}
	sending.Wait()
	assert.Len(t, arrived, messages)
}

func TestOnlyALinkThatCouldCarryMoreGetsPackedMessages(t *testing.T) {
	m := Message{Read, 1, rows(1)}
	var r relief
	assert.Equal(t, m, r.pack(m), "without strong compression")

	r.wanted.Store(true)
	light := r.pack(m)
	assert.Less(t, len(light.Body), len(m.Body))
	unpacked, err := new(unpacker).unpack(light)
	require.NoError(t, err)
	assert.Equal(t, m, unpacked)

	r.writingSince.Store(new(time.Now().Add(-time.Minute)))
	assert.Equal(t, m, r.pack(m), "while a write waits")
}

func TestAPackedMessageCannotOutgrowTheLimit(t *testing.T) {
	var r relief
	r.wanted.Store(true)
	_, err := new(unpacker).unpack(r.pack(Message{Read, 1, make([]byte, maxBody+1)}))
	assert.Error(t, err)
}
