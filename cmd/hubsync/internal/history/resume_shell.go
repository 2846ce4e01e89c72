package history

import (
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/hub"
)

// CommandLine spells the plan for the user's shell on a system, which is named as by runtime.GOOS.
func (p ResumePlan) CommandLine(system string, env hub.Env) string {
	switch {
	case system != "windows" || env.Getenv("MSYSTEM") != "": // Git Bash sets it
		argv := p.Argv
		if len(p.Env) > 0 {
			argv = append(append([]string{"env"}, p.Env...), argv...)
		}
		return "cd " + shellquote.Join(p.Dir) + " && " + shellquote.Join(argv...)
	case env.Getenv("PROMPT") != "": // only cmd.exe sets it
		// No path can hold a double quote. Outside quotes, a caret keeps %NAME% from being expanded.
		quote := func(word string) string { return `"` + strings.ReplaceAll(word, "%", `"^%"`) + `"` }
		steps := []string{"cd /d " + quote(p.Dir)}
		for _, variable := range p.Env {
			steps = append(steps, "set "+quote(variable))
		}
		return strings.Join(append(steps, joinWords(p.Argv, quote)), " && ")
	}
	// PowerShell takes typographic quotes for plain ones, and the version in Windows has no &&.
	doubled := strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")
	quote := func(word string) string { return "'" + doubled.Replace(word) + "'" }
	steps := []string{"Set-Location -LiteralPath " + quote(p.Dir) + " -ErrorAction Stop"}
	for _, variable := range p.Env {
		name, value, _ := strings.Cut(variable, "=")
		steps = append(steps, "$env:"+name+" = "+quote(value))
	}
	return strings.Join(append(steps, joinWords(p.Argv, quote)), "; ")
}

// joinWords quotes all words but programs, flags and ids.
func joinWords(words []string, quote func(string) string) string {
	spelled := make([]string, len(words))
	for i, word := range words {
		if spelled[i] = word; !isPlainID(strings.TrimLeft(word, "-")) {
			spelled[i] = quote(word)
		}
	}
	return strings.Join(spelled, " ")
}
