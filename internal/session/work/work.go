// Package work carries a session's unfinished work from one machine to another.
//
// Unfinished work is a checkout's unpushed commits and its staged, unstaged and new files. Capture puts it into a git
// bundle without writing to the repository, a Store keeps each session's newest, and Restore unpacks one into a new
// worktree. On top of HEAD a bundle has two commits: the index, and then the files exactly as they are on the disk.
package work

import (
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// MaxBytes is the most that a session's work may be. More is left on its machine.
const MaxBytes = 20_000_000

// Work describes a session's checkout at the end of a turn.
type Work struct {
	Time time.Time `json:"time"`
	Dir  string    `json:"dir"`  // where the session started, as its machine spells it
	Root string    `json:"root"` // the top of that checkout
	// Folder is Dir below Root, with forward slashes.
	Folder string `json:"folder,omitempty"`

	Branch   string `json:"branch,omitempty"`   // "" if HEAD is detached
	Upstream string `json:"upstream,omitempty"` // such as origin/main
	Head     string `json:"head,omitempty"`     // "" before the first commit
	// Bases are the pushed commits that the bundle builds on.
	Bases []string `json:"bases,omitempty"`
	// Snapshot is the bundle's last commit. Two checkouts in the same state have the same one.
	Snapshot string `json:"snapshot,omitempty"`
	// Bundle names the bundle in its Store. It is "" if the checkout was clean and pushed, or the work was left.
	Bundle string `json:"bundle,omitempty"`

	// AutoCRLF and EOL are git's settings core.autocrlf and core.eol in that checkout.
	AutoCRLF string `json:"autocrlf,omitempty"`
	EOL      string `json:"eol,omitempty"`

	// Withheld says why none of the work travels.
	Withheld string `json:"withheld,omitempty"`
	// Left names the parts that stay on the session's machine.
	Left []string `json:"left,omitempty"`
}

// IsFinished reports whether the checkout was clean and pushed.
func (w Work) IsFinished() bool { return w.Bundle == "" && w.Withheld == "" && len(w.Left) == 0 }

// WithheldStep says how to let work that is Withheld travel. It never advises a push of what may be a secret.
func (w Work) WithheldStep() string {
	if strings.HasPrefix(w.Withheld, commitHolds) {
		return "if that must stay private, take it out of the commits"
	}
	return "push the commits, or have git ignore the files that need not travel"
}

// commitHolds begins the reason for withholding work whose commits have something private.
const commitHolds = "an unpushed commit holds "

// IsValid reports whether what another machine has sent is fit for git's arguments and for file names.
func (w Work) IsValid() bool {
	isNoHash := func(hash string) bool {
		_, err := hex.DecodeString(hash)
		return err != nil
	}
	return !slices.ContainsFunc(append([]string{w.Head, w.Snapshot, w.Bundle}, w.Bases...), isNoHash) &&
		!strings.HasPrefix(w.Branch, "-") && !strings.HasPrefix(w.Upstream, "-") &&
		(w.Folder == "" || filepath.IsLocal(w.Folder)) &&
		slices.Contains([]string{"", "true", "input"}, w.AutoCRLF) && slices.Contains([]string{"", "lf", "crlf"}, w.EOL)
}
