package archive_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/archive"
	"hubsync/internal/session/work"
)

func TestAnOpenSessionIsSentAtMostOnceAMinute(t *testing.T) {
	p := pushingPair(t)
	endTurn := func(ctx context.Context, transcript string) error {
		p.write("p/s.jsonl", transcript)
		h := p.beta.Hub()
		require.NoError(t, work.NoteTurn(h.Env, "turn", work.Turn{Session: "s", Dir: "/srv/p", Hub: h.MainRoot}))
		return archive.SendAfterTurns(ctx, h, h.LoadConfig)
	}
	row := claudeRow("s", "/srv/p")
	require.NoError(t, endTurn(t.Context(), row))
	p.holds(map[string]string{"p/s.jsonl": row})

	// The machine's clock stands still, so this turn is still waiting when it is given up.
	impatient, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	calls := p.server.Connections()
	require.ErrorIs(t, endTurn(impatient, row+row), context.DeadlineExceeded)
	require.Equal(t, calls, p.server.Connections())

	p.beta.Now = p.beta.Now.Add(time.Minute)
	require.NoError(t, endTurn(t.Context(), row+row+row))
	p.holds(map[string]string{"p/s.jsonl": row + row + row})
}
