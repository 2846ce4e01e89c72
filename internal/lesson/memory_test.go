package lesson

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
	"hubsync/internal/session/toolcall"
)

func notes(file string) []Lesson {
	return []Lesson{{
		Projects: []string{"hub"}, Sessions: 7, Mistakes: []toolcall.Mistake{{Kind: toolcall.NoFile, Name: file}},
		Remedy: toolcall.Remedy{Way: toolcall.Instead, Name: "lib/tides.py"},
	}}
}

func TestTheLessonsFileAsPeopleAndOtherBuildsLeaveIt(t *testing.T) {
	read := func(content string) ([]Lesson, error) {
		return Lessons(fstest.MapFS{LessonsFile: {Data: []byte(content)}})
	}
	encoded, err := EncodeLessons(notes("lib/tide.py"))
	require.NoError(t, err)
	lessons, err := read("\ufeff" + strings.ReplaceAll(string(encoded), "\n", "\r\n"))
	require.NoError(t, err)
	assert.Equal(t, notes("lib/tide.py"), lessons)

	lessons, err = read(strings.Replace(string(encoded), "no-file", "a-later-kind", 1))
	require.NoError(t, err)
	assert.Empty(t, lessons)

	_, err = read(`{"version": 2, "lessons": {}}`)
	assert.ErrorIs(t, err, files.ErrNewer)
	_, err = read("<<<<<<< HEAD\n")
	assert.ErrorContains(t, err, LessonsFile+" cannot be read")
}
