package source

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAWindowsPrimarySkipsNamesThatItsDiskRefusesOrChanges(t *testing.T) {
	for _, name := range []string{"q?.md", "end.", "end ", "a*b", `say "hi"`, "aux.md", "a:b.md"} {
		assert.Equal(t, runtime.GOOS != "windows", isSafePath("transcripts/app/"+name), name)
	}
	assert.True(t, isSafePath("transcripts/app/Zoë's notes.v2.md"))
}
