// Package report holds what a run of the pipeline found, and shows it as Markdown, JSON and HTML.
package report

import (
	"time"

	"hubsync/internal/hint"
	"hubsync/internal/records"
	"hubsync/pipeline/internal/phase"
)

// Version is the newest format of the JSON twin that this build reads and writes.
const Version = 1

// Report is one run. Its JSON form is both the stored twin and what commands print.
type Report struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Machine string    `json:"machine"`
	Path    string    `json:"report"` // of the Markdown form

	Sources  map[string]phase.Source `json:"sources"`
	Phases   phase.Outcomes          `json:"phases"`
	Damage   []records.Damage        `json:"damage"`
	Warnings []hint.Notice           `json:"warnings"`
}
