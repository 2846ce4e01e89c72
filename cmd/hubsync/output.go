package main

import (
	"encoding/json"

	"hubsync/internal/base/hint"
)

// Results go to stdout, as text or as one JSON document. Progress, warnings and
// errors go to stderr. All text passes through a screen, because file names and
// records can hold anything.

// print shows a command's result: as JSON if that was asked for, and otherwise through show.
func (a *app) print(result any, show func(screen)) error {
	if !a.json {
		show(newScreen(a.stdout))
		return nil
	}
	a.printed = true
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

func (a *app) progress(format string, args ...any) { newScreen(a.stderr).line(format, args...) }

func (a *app) warn(notices ...hint.Notice) {
	for _, notice := range notices {
		newScreen(a.stderr).notice(toneWarning, "warning:", notice)
	}
}

func (a *app) fail(err error) {
	notice := hint.NoticeOf(err)
	newScreen(a.stderr).notice(toneBad, "hubsync:", notice)
	if a.json && !a.printed {
		// If stdout is broken too, the exit code still tells.
		_ = a.print(struct {
			Error string `json:"error"`
			Next  string `json:"next,omitempty"`
		}{notice.Message, notice.Next}, nil)
	}
}
