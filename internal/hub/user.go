package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
)

const userRecordVersion = 1

// userRecord names the hub that a user has joined, or registered with `init --user`.
type userRecord struct {
	Version int    `json:"version"`
	Root    string `json:"root"`
}

func userRecordFile(env Env) string { return below(env.DataDir(), "user.json") }

// UserHub returns the root of the hub that this user has joined or registered, or "" if there is none.
func UserHub(env Env) (string, error) {
	file := userRecordFile(env)
	content, err := files.ReadPath(file, maxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	var record userRecord
	if err == nil {
		err = json.Unmarshal(content, &record)
	}
	if err := files.CheckVersion(file, record.Version, userRecordVersion); err != nil {
		return "", err
	}
	if err != nil {
		return "", hint.With(fmt.Errorf("%s cannot be read: %w", file, err),
			"delete it, then run `hubsync join` again, or `hubsync init --user` in your hub")
	}
	return record.Root, nil
}

// SetUserHub makes the hub at root, an absolute path, this user's.
func SetUserHub(env Env, root string) error {
	file := userRecordFile(env)
	if file == "" {
		return hint.With(errors.New("this user has no home folder"), "set HOME")
	}
	if _, err := UserHub(env); errors.Is(err, files.ErrNewer) {
		return err
	}
	content, err := json.Marshal(userRecord{Version: userRecordVersion, Root: root})
	if err != nil {
		return err
	}
	return files.Write(file, append(content, '\n'), 0o644)
}

// ForgetUserHub undoes SetUserHub, unless the user's hub is another than the one at root.
func ForgetUserHub(env Env, root string) error {
	current, err := UserHub(env)
	if err != nil || current == "" || filepath.Clean(current) != filepath.Clean(root) {
		return err
	}
	return os.Remove(userRecordFile(env))
}

// LocateUserHub is Locate for the user's hub. It returns nil if the user has none.
func LocateUserHub(env Env) (*Hub, error) {
	root, err := UserHub(env)
	if root == "" {
		return nil, err
	}
	// Locate alone would settle for any repository above a hub that is gone.
	if !isCheckout(root) {
		return nil, hint.With(fmt.Errorf("your hub is no longer at %s", root),
			"run `hubsync join` again, or `hubsync init --user` where the hub is now")
	}
	return Locate(root, env)
}

// Find is Locate for the hub that a command means: the one that dir lies in, else the user's.
// For a user who has none, any repository counts, since a hub needs no config to push and pull.
func Find(dir string, env Env) (*Hub, error) {
	here, err := Locate(dir, env)
	if err == nil && here.HasConfigFile() || !files.IsDir(dir) {
		return here, err
	}
	users, userErr := LocateUserHub(env)
	if userErr != nil {
		return nil, userErr
	}
	if users == nil || err == nil && here.MainRoot == users.MainRoot {
		return here, err
	}
	return users, nil
}

// HasConfigFile reports whether the clone has a shared or a local config, readable or not.
func (h *Hub) HasConfigFile() bool {
	return files.Exists(h.Path(ConfigFile)) || files.Exists(h.MainPath(ConfigFile)) ||
		files.Exists(h.MainPath(LocalConfigFile))
}
