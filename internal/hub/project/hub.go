package project

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// ForgottenDir is the hub's folder with one file for each digest. Such files say nothing of their sessions.
const ForgottenDir = hub.StateDir + "/forgotten"

// request is the content of such a file.
type request struct {
	Version int      `json:"version"`
	Proofs  []string `json:"proofs,omitempty"`
}

// readRequest takes a damaged file for one without proofs.
func readRequest(published fs.FS, name string) (r request, exists bool) {
	content, err := fs.ReadFile(published, name)
	if json.Unmarshal(content, &r) != nil {
		r = request{}
	}
	return r, err == nil
}

// Unpublished returns the change that adds to the hub the digests and the proofs that it lacks.
func (s Forgotten) Unpublished(published fs.FS) state.Changes {
	set := state.Changes{Subject: "hubsync: forget sessions"}
	for _, digest := range s.Digests() {
		name := ForgottenDir + "/" + digest + extension
		there, exists := readRequest(published, name)
		isNew := func(proof string) bool { return !slices.Contains(there.Proofs, proof) }
		if proofs := s.entries[digest].Proofs; !exists || slices.ContainsFunc(proofs, isNew) {
			content, _ := json.Marshal(request{version, union(there.Proofs, proofs)}) // it has only plain fields
			set.Files = append(set.Files, state.Change{Path: name, Content: append(content, '\n')})
		}
	}
	return set
}

// Requested returns the proofs, by digest, of the sessions that the hub asks to forget and that are not in the set.
func (s Forgotten) Requested(published fs.FS) (map[string][]string, error) {
	files, err := fs.ReadDir(published, ForgottenDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	requests := map[string][]string{}
	for _, file := range files {
		digest := strings.TrimSuffix(file.Name(), extension)
		if _, known := s.entries[digest]; !known && isDigest(digest) {
			r, _ := readRequest(published, ForgottenDir+"/"+file.Name())
			requests[digest] = r.Proofs
		}
	}
	return requests, err
}
