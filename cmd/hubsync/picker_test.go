package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePickerNarrowsAsTheUserTypes(t *testing.T) {
	rows := []string{"desk  Fix the tides", "laptop  Draw the moon", "laptop  Test the tides"}
	for keys, want := range map[string]int{
		"\r": 0, "TIDES lap\r": 2, "laptop\x1b[B\x1b[B\r": 2, "moonx\r\x7f\r": 1, "moon\x03": -1,
	} {
		a := &app{stdin: strings.NewReader(keys), stderr: &strings.Builder{}}
		picked, err := a.pick(t.Context(), "Resume:", rows)
		require.NoError(t, err)
		assert.Equal(t, want, picked, "%q", keys)
	}
}
