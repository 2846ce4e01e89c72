package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHookIsRecognisedAmongAnyFlags(t *testing.T) {
	for line, want := range map[string]bool{
		"hook --bad":            true,
		"--bad value hook":      true,
		"--log file hook --bad": true,
		"-C hub hook extra":     true,
		"hook --help":           false,
		"--json help hook":      false,
		"-Chub help hook":       false,
		"--log=file help hook":  false,
		"--log file help hook":  false,
		"--bad wrk new hook":    false,
	} {
		_, isHook := hookCall(strings.Fields(line))
		assert.Equal(t, want, isHook, line)
	}
}
