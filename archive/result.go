package archive

import (
	"fmt"
	"strings"
	"time"

	"hubsync/archive/internal/source"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

// Result is what a Pull did, or would do in a dry run.
type Result struct {
	Dir      string        `json:"dir"`
	DryRun   bool          `json:"dry_run"`
	Hosts    []HostResult  `json:"hosts"`
	Warnings []hint.Notice `json:"warnings"`
}

// Outcome is how a host's pull ended.
type Outcome string

// A host is OK even if a few of its files could not be read, or if it is out of reach and has pushed lately.
const (
	OK      Outcome = "ok"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped" // the registry gives no way to pull from it, or it is pushing
)

// HostResult is one machine's part of a Result. The counts of a failed host are what it got done first.
type HostResult struct {
	Machine string  `json:"machine"`
	Status  Outcome `json:"status"`
	Error   string  `json:"error,omitempty"` // why it failed or was skipped
	Next    string  `json:"next,omitempty"`

	Files    int   `json:"files"`    // at the source
	Copied   int   `json:"copied"`   // new, grown or rewritten
	Bytes    int64 `json:"bytes"`    // fetched for those
	Adopted  int   `json:"adopted"`  // found here already, such as rsync's
	Versions int   `json:"versions"` // earlier versions that were kept
	Withheld int   `json:"withheld"` // not among Files: excluded, or of forgotten sessions

	SkippedFiles   []FileProblem `json:"skipped_files"` // symlinks, devices and unsafe names
	FailedFiles    []FileProblem `json:"failed_files"`
	MissingFolders []string      `json:"missing_folders"` // archive folders that the machine does not have
	Notes          []string      `json:"notes"`           // what was assumed where the registry is silent

	LastSuccess *time.Time    `json:"last_success"` // nil if there has been none
	Warnings    []hint.Notice `json:"warnings"`     // they name no file, so a report may carry them

	// Expiring marks a machine whose transcripts will soon be deleted there, and are not archived.
	Expiring bool `json:"expiring"`

	dryRun bool
	// instead is the summary of a machine that was not pulled from, and need not be.
	instead string
}

// FileProblem is a file that was left out. Its path is relative to the machine's folder.
type FileProblem = source.Problem

// Summary returns the host's result in one line, without its name or status.
func (r HostResult) Summary() string {
	if r.Status == Skipped {
		return r.Error
	}
	if r.Status == OK && r.instead != "" {
		return r.instead
	}
	verb := "copied"
	if r.dryRun {
		verb = "would copy"
	}
	counts := fmt.Sprintf("%s %d of %s (%s)", verb, r.Copied, text.Count(r.Files, "file"), text.Bytes(r.Bytes))
	for _, extra := range []struct {
		n    int
		what string
	}{
		{r.Adopted, fmt.Sprintf("adopted %d", r.Adopted)},
		{r.Versions, "kept " + text.Count(r.Versions, "earlier version")},
		{r.Withheld, fmt.Sprintf("kept out %d excluded or forgotten", r.Withheld)},
		{len(r.SkippedFiles), fmt.Sprintf("skipped %d", len(r.SkippedFiles))},
		{len(r.FailedFiles), fmt.Sprintf("could not copy %d", len(r.FailedFiles))},
	} {
		if extra.n > 0 {
			counts += ", " + extra.what
		}
	}
	if r.Status == OK {
		return strings.Join(append([]string{counts}, r.Notes...), "; ")
	}
	parts := []string{text.Line(r.Error)}
	if r.Files > 0 {
		parts = append(parts, counts)
	}
	if r.LastSuccess == nil {
		return strings.Join(append(parts, "never archived"), "; ")
	}
	return strings.Join(append(parts, "last success "+r.LastSuccess.Format("2006-01-02 15:04")), "; ")
}
