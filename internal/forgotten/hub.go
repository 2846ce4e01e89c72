package forgotten

import (
	"errors"
	"io/fs"
	"strings"

	"hubsync/internal/change"
	"hubsync/internal/hub"
)

// Dir is the hub's folder with one file for each digest. Such files never conflict, and say nothing of their sessions.
const Dir = hub.StateDir + "/forgotten"

// Unpublished returns the change that adds to the hub the digests that it lacks.
func (s Set) Unpublished(published fs.FS) change.Set {
	set := change.Set{Subject: "hubsync: forget sessions"}
	for _, digest := range s.Digests() {
		name := Dir + "/" + digest + extension
		if _, err := fs.Stat(published, name); err != nil {
			set.Files = append(set.Files, change.File{Path: name, Content: []byte(`{"version":1}` + "\n")})
		}
	}
	return set
}

// Receive adds to this machine's set what other machines have published.
func Receive(env hub.Env, published fs.FS) error {
	files, err := fs.ReadDir(published, Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	set, err := Read(env)
	if err != nil {
		return err
	}
	for _, file := range files {
		digest := strings.TrimSuffix(file.Name(), extension)
		if _, known := set.entries[digest]; !known && isDigest(digest) {
			if err := write(env, digest, entry{}); err != nil {
				return err
			}
		}
	}
	return nil
}
