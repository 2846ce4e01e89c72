package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheProgressBarLeavesNothingBehind(t *testing.T) {
	var terminal strings.Builder
	bar := progressBar{w: &terminal}
	bar.update(0, 0)
	bar.remove()
	assert.Empty(t, terminal.String())

	bar.update(75e6, 300e6)
	shown := terminal.String()
	assert.Regexp(t, `copying +2[45]%`, shown)
	bar.remove()
	line := shown[strings.LastIndex(shown, "\r")+1:]
	assert.Equal(t, shown+"\r"+strings.Repeat(" ", len([]rune(line)))+"\r", terminal.String())
}
