package shellwords_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"hubsync/internal/shellwords"
)

func TestOnlyWhatTheShellWouldRunIsACommand(t *testing.T) {
	for line, want := range map[string][]shellwords.Command{
		"go  test ./...":            {{Words: []string{"go", "test", "./..."}}},
		"time make":                 {{Words: []string{"make"}}},
		"export CI":                 {{Settings: []string{"CI"}}},
		`CI=1 git commit -m "a; b"`: {{Settings: []string{"CI"}, Words: []string{"git", "commit", "-m", "a; b"}}},
		"TIP=$(git log) && ls $TIP": {{Words: []string{"git", "log"}}, {Words: []string{"ls", "$"}}},
		"cat <<E\nrm a\nE":          {{Words: []string{"cat"}}},
		"":                          nil,
	} {
		commands, parsed := shellwords.Split(line)
		assert.True(t, parsed, line)
		assert.Equal(t, want, commands, line)
	}
	_, parsed := shellwords.Split(`echo "cut off`)
	assert.False(t, parsed)
}
