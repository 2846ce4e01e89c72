package planning

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sampleSynthesis = `SYNTHESIS_START
CONSENSUS_SCORE: 62
DECISIONS_START
[CONSENSUS:90] Keep the gauge list
[SPLIT:55] The units of a reading
[SOLO:10] Leap seconds shift the tables
DECISIONS_END
SPLITS_START
[SPLIT:55] Units: feet or metres
  Option A (5 agents): feet
SPLITS_END
MERGED_PLAN_START
[SPLIT:1] quoted in the plan
MERGED_PLAN_END
SYNTHESIS_END
`

func TestASplitCountsOnceThoughListedTwice(t *testing.T) {
	parsed := parseSynthesis(sampleSynthesis)
	assert.Equal(t, new(62.0), parsed.score)
	assert.Equal(t, []string{"The units of a reading"}, parsed.splits)
	assert.Equal(t, "units", category(parsed.splits[0]))
	assert.Equal(t, []string{"Leap seconds shift the tables"}, parsed.solos)
}

func TestAnErrorIsNoScoreOfZero(t *testing.T) {
	for _, content := range []string{"Error: not logged in", "CONSENSUS_SCORE: <0-100>", "CONSENSUS_SCORE: 620"} {
		assert.Nil(t, parseSynthesis(content).score, content)
	}
}

func TestHowAStanceEnded(t *testing.T) {
	for content, want := range map[string]outcome{
		"NO_OUTPUT: CLI not found":                      noOutput,
		"Half a plERROR: codex exited 124\n":            timedOut,
		"ERROR: codex exited 1":                         failed,
		"Handle NO_OUTPUT: and ERROR: exited 124\nDone": answered,
	} {
		assert.Equal(t, want, outcomeOf(content), content)
	}
}

func FuzzResults(f *testing.F) {
	f.Add(sampleSynthesis, "Leap seconds are out of scope\nERROR: x exited 124")
	f.Fuzz(func(t *testing.T, content, answer string) {
		parsed := parseSynthesis(content)
		if parsed.score != nil {
			require.InDelta(t, 50, *parsed.score, 50)
		}
		outcomeOf(answer)
		raisesScope(answer)
		covers(namesIn(planSection(content)), answer)
		credit, untraced := creditSolos(parsed.solos, map[string]string{"one-simple": answer})
		require.Equal(t, len(parsed.solos), credit["one-simple"]+untraced)
	})
}
