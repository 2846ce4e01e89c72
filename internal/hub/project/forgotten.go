package project

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// This file keeps the set of sessions that the user has told hubsync to forget.
//
// A session is known by the digest of its id, so that the set can travel through git without naming a private
// session. The data folder has one file for each digest. The name alone marks the session, so a damaged file still
// counts.
//
// Anyone who can push to the hub can add the digest of an id that a record names. So a digest travels with proofs,
// which only someone who has the session can make, and a machine obeys it only if its own copy gives one of them.

const (
	version     = 1
	extension   = ".json"
	digestBytes = 16
)

// Forgotten is the forgotten sessions of one machine. The zero value is empty.
type Forgotten struct {
	entries map[string]entry // by digest
}

type entry struct {
	ID      string   `json:"id,omitempty"`      // empty if this machine has never seen the session
	Removed bool     `json:"removed,omitempty"` // every copy that this machine had is gone
	Proofs  []string `json:"proofs,omitempty"`
}

func folder(env hub.Env) string { return filepath.Join(env.DataDir(), "forgotten") }

// ForgottenDigest returns the name under which a session is known in the set and in the hub.
func ForgottenDigest(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:digestBytes])
}

func isDigest(name string) bool {
	decoded, err := hex.DecodeString(name)
	return err == nil && len(decoded) == digestBytes && name == strings.ToLower(name)
}

// ReadForgotten returns the set. After an error the caller cannot tell what is forgotten, and must pass nothing on.
func ReadForgotten(env hub.Env) (Forgotten, error) {
	set := Forgotten{map[string]entry{}}
	if env.DataDir() == "" {
		return set, nil
	}
	// Earlier releases listed the ids in this file.
	earlier, err := files.Load[struct{ Forgotten []string }](filepath.Join(env.DataDir(), "own-sessions.json"), 1)
	if err != nil {
		return set, unreadable(env, err)
	}
	for _, id := range earlier.Forgotten {
		set.entries[ForgottenDigest(id)] = entry{ID: id}
	}
	list, err := os.ReadDir(folder(env))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return set, unreadable(env, err)
	}
	for _, file := range list {
		digest := strings.TrimSuffix(file.Name(), extension)
		if !isDigest(digest) {
			continue
		}
		set.entries[digest], err = files.Load[entry](filepath.Join(folder(env), file.Name()), version)
		if err != nil {
			return set, unreadable(env, err)
		}
	}
	return set, nil
}

func unreadable(env hub.Env, err error) error {
	if hint.Next(err) != "" {
		return err
	}
	return hint.With(fmt.Errorf("read which sessions are forgotten: %w", err), "make %s readable", env.DataDir())
}

// Has reports whether the session was forgotten, here or on another machine.
func (s Forgotten) Has(id string) bool {
	if len(s.entries) == 0 || id == "" {
		return false
	}
	_, found := s.entries[ForgottenDigest(id)]
	return found
}

// IDs returns the ids that this machine knows, in order. Prefer Has, which also covers sessions that it has not seen.
func (s Forgotten) IDs() (ids []string) {
	for _, e := range s.entries {
		if e.ID != "" {
			ids = append(ids, e.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// Digests returns the digest of every session in the set, in order.
func (s Forgotten) Digests() []string { return slices.Sorted(maps.Keys(s.entries)) }

// Recognize is Has, and also notes the id of a session of which only the digest was known.
// Unlike the other methods, it is not safe for concurrent use.
func (s Forgotten) Recognize(id string) bool {
	if !s.Has(id) {
		return false
	}
	digest := ForgottenDigest(id)
	e := s.entries[digest]
	e.ID = id
	s.entries[digest] = e
	return true
}

// IsRemoved reports whether this machine has removed its copies of every session in the set.
func (s Forgotten) IsRemoved() bool {
	for _, e := range s.entries {
		if !e.Removed {
			return false
		}
	}
	return true
}

// Pending returns those of the IDs whose copies have yet to be removed.
func (s Forgotten) Pending() []string {
	return slices.DeleteFunc(s.IDs(), func(id string) bool { return s.entries[ForgottenDigest(id)].Removed })
}

// MarkRemoved records that this machine has removed its copies of every session in the set.
func (s Forgotten) MarkRemoved(env hub.Env) error {
	for digest, e := range s.entries {
		if e.Removed {
			continue
		}
		e.Removed = true
		if err := write(env, digest, e); err != nil {
			return err
		}
	}
	return nil
}

// Forget puts a session into the set. The next sync removes any copy that is left, and tells the other machines.
// The proofs are added to those that it has.
func Forget(env hub.Env, id string, proofs ...string) error {
	digest := ForgottenDigest(id)
	earlier, _ := files.Load[entry](filepath.Join(folder(env), digest+extension), version) // write reports what is wrong
	return write(env, digest, entry{ID: id, Proofs: union(earlier.Proofs, proofs)})
}

// IsProven reports whether the other machines can be shown that the owner has forgotten the session.
func (s Forgotten) IsProven(id string) bool { return len(s.entries[ForgottenDigest(id)].Proofs) > 0 }

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func write(env hub.Env, digest string, e entry) error {
	if env.DataDir() == "" {
		return hint.With(errors.New("this user has no home folder"), "set HOME")
	}
	err := files.SavePrivate(filepath.Join(folder(env), digest+extension), version, e)
	return hint.With(err, "make %s writable", env.DataDir())
}
