package history_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/hub"
)

func TestThePrintedLineFitsTheUsersShell(t *testing.T) {
	const dir = `D:\Ann's 100%`
	plan := history.ResumePlan{
		Dir: dir, Env: []string{`CODEX_HOME=C:\a b`}, Argv: []string{"codex", "-C", dir, "fork", "a1"},
	}
	for variable, want := range map[string]string{
		"PSModulePath": `Set-Location -LiteralPath 'D:\Ann''s 100%' -ErrorAction Stop; $env:CODEX_HOME = 'C:\a b'; ` +
			`codex -C 'D:\Ann''s 100%' fork a1`,
		"PROMPT":  `cd /d "D:\Ann's 100"^%"" && set "CODEX_HOME=C:\a b" && codex -C "D:\Ann's 100"^%"" fork a1`,
		"MSYSTEM": `cd 'D:\Ann'\''s 100%' && env 'CODEX_HOME=C:\a b' codex -C 'D:\Ann'\''s 100%' fork a1`,
	} {
		assert.Equal(t, want, plan.CommandLine("windows", hub.Env{Variables: map[string]string{variable: "set"}}))
	}
}
