package workqueue

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIDsAreFoundInProseAndPaths(t *testing.T) {
	assert.Equal(t, []string{"WRK-7", "WRK-042", "WRK-139", "WRK-7"},
		FindIDs("wrk-7, (WRK-042) pending/WRK-139-slug.md NETWRK-1 WRK-2x WRK-TEST WRK- 请看WRK-7"))
}

func TestADateIsNoIDInTextOrInAFileName(t *testing.T) {
	assert.Empty(t, FindIDs("see WRK-20310304"))
	assert.Zero(t, IDNumber("WRK-20310304.md"))
}

func TestEverySpellingOfAnIDHasOneCanonicalForm(t *testing.T) {
	for _, spelling := range []string{"WRK-7", "wrk-0007", "WRK-007-slug"} {
		assert.Equal(t, "WRK-007", CanonicalID(spelling))
	}
	assert.Equal(t, "webapp-143", CanonicalID("webapp-143"))
}
