package work

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// This file keeps the turns after which a session has yet to be captured and sent. Any command may record a turn,
// but only a background process runs git and waits for the primary.

const (
	turnVersion = 1
	turnExt     = ".json"
)

// Turn is the end of a turn of a session on this machine.
type Turn struct {
	Session string `json:"session"`
	Dir     string `json:"dir"` // where the session started
	Hub     string `json:"hub"` // the main checkout of its hub

	file string
}

func turnsFolder(env hub.Env) string { return filepath.Join(env.DataDir(), "unsent") }

// NoteTurn stores a turn under a name that no other turn has.
func NoteTurn(env hub.Env, name string, turn Turn) error {
	if err := os.MkdirAll(turnsFolder(env), 0o700); err != nil {
		return err
	}
	return files.SavePrivate(filepath.Join(turnsFolder(env), name+turnExt), turnVersion, turn)
}

// Turns returns the turns that wait. It passes over what it cannot read, since a session's next turn covers that.
func Turns(env hub.Env) (turns []Turn) {
	entries, _ := os.ReadDir(turnsFolder(env))
	for _, entry := range entries {
		file := filepath.Join(turnsFolder(env), entry.Name())
		if turn, _ := files.Load[Turn](file, turnVersion); turn.Session != "" && filepath.Ext(file) == turnExt {
			turn.file = file
			turns = append(turns, turn)
		}
	}
	return turns
}

// Done removes a turn from those that wait.
func (t Turn) Done() error {
	if err := os.Remove(t.file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
