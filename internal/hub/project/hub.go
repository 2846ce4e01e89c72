package project

import (
	"errors"
	"io/fs"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// ForgottenDir is the hub's folder with one file for each digest. Such files never conflict, and say nothing of their
// sessions.
const ForgottenDir = hub.StateDir + "/forgotten"

// Unpublished returns the change that adds to the hub the digests that it lacks.
func (s Forgotten) Unpublished(published fs.FS) state.Changes {
	set := state.Changes{Subject: "hubsync: forget sessions"}
	for _, digest := range s.Digests() {
		name := ForgottenDir + "/" + digest + extension
		if _, err := fs.Stat(published, name); err != nil {
			set.Files = append(set.Files, state.Change{Path: name, Content: []byte(`{"version":1}` + "\n")})
		}
	}
	return set
}

// ReceiveForgotten adds to this machine's set what other machines have published.
func ReceiveForgotten(env hub.Env, published fs.FS) error {
	files, err := fs.ReadDir(published, ForgottenDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	set, err := ReadForgotten(env)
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
