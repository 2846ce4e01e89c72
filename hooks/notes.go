package hooks

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/notes"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/transcript"
)

// followNotes has Claude Code's own notes on the session's project travel, and brings in those of other machines.
// What is written at a session's start is still loaded by that session.
func (c *call) followNotes(ctx context.Context) error {
	if c.project.Root == "" || transcript.Claude.Home.Path(c.Env) == "" ||
		!project.NewGate(c.Env, c.hub).Allows(project.Session{Dir: c.startDir}, project.ToNotes) {
		return nil
	}
	root, err := filepath.EvalSymlinks(filepath.FromSlash(c.project.Root))
	if err != nil {
		return err
	}
	// Such a folder may hold the notes of private projects too, or any other files.
	if c.movesNotes(root) {
		return errors.New("the notes on " + c.project.Name + " stay on this machine, because autoMemoryDirectory is set")
	}
	return notes.Follow(ctx, c.hub, root)
}

func (c *call) movesNotes(root string) bool {
	for _, file := range append(projectSettingsFiles(root), UserSettingsFile(c.Env)) {
		// Claude Code ignores settings that cannot be read.
		content, _ := readSettings(file)
		if gjson.GetBytes(text.Clean(content), "autoMemoryDirectory").Str != "" {
			return true
		}
	}
	return false
}
