package records

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// This file keeps the records that hooks make until they are seen on the remote.
//
// It lies in the git directory that all worktrees share, where neither checkout, clean, reset nor the removal of a
// worktree reaches. Each record is a file of its own, so adding and dropping one needs no lock and is whole or not at
// all.

const (
	version      = 1
	extension    = ".jsonl"
	maxFileBytes = 8 << 20
)

// header is the first line of a record's file. The record itself is the second.
type header struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
}

// Pending is one line that waits to be published.
type Pending struct {
	Path string // of the state file that it belongs in, relative to the hub
	Line []byte // JSON, without a newline
	file string
}

// OutboxDir returns the outbox's folder.
func OutboxDir(h *hub.Hub) string { return h.SharedPrivate("outbox") }

// AddToOutbox keeps one line of JSON for the state file at path. Lines must differ, as records with an id do.
// It does nothing if a record with that id waits already, so a writer that was killed can start again.
func AddToOutbox(h *hub.Hub, path string, line []byte) error {
	ending := "-" + ID(path, cmp.Or(gjson.GetBytes(line, "id").Str, string(line))) + extension
	waiting, err := list(h)
	if err != nil || slices.ContainsFunc(waiting, func(file string) bool { return strings.HasSuffix(file, ending) }) {
		return err
	}
	// Names sort in the order of writing. They use the real clock, since HUBSYNC_NOW stands still.
	name := fmt.Sprintf("%020d%s", time.Now().UnixNano(), ending)
	return write(filepath.Join(OutboxDir(h), name), path, line)
}

// ReadOutbox returns the records that wait, oldest first, and a notice for each that cannot be read.
func ReadOutbox(h *hub.Hub) ([]Pending, []hint.Notice, error) {
	files, err := list(h)
	var waiting []Pending
	var unreadable []hint.Notice
	for _, file := range files {
		switch record, err := read(file); {
		case err == nil:
			waiting = append(waiting, record)
		case !errors.Is(err, fs.ErrNotExist): // a push may have dropped it meanwhile
			unreadable = append(unreadable, hint.NoticeOf(err))
		}
	}
	return waiting, unreadable, err
}

// Drop forgets a record that was seen on the remote.
func (r Pending) Drop() error {
	if err := os.Remove(r.file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Rewrite gives a record that waits another line.
func (r Pending) Rewrite(line []byte) error { return write(r.file, r.Path, line) }

// Time returns when the record was made, or the zero time.
func (r Pending) Time() time.Time {
	made, _ := ParseTime(cmp.Or(gjson.GetBytes(r.Line, "ts").Str, gjson.GetBytes(r.Line, "timestamp").Str))
	return made
}

func write(file, path string, line []byte) error {
	content, err := json.Marshal(header{version, path})
	if err != nil {
		return err
	}
	return files.Write(file, fmt.Appendf(content, "\n%s\n", line), 0o644)
}

func list(h *hub.Hub) (files []string, err error) {
	entries, err := os.ReadDir(OutboxDir(h))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), extension) {
			files = append(files, filepath.Join(OutboxDir(h), entry.Name()))
		}
	}
	return files, err
}

func read(file string) (Pending, error) {
	content, err := files.ReadPath(file, maxFileBytes)
	if err != nil {
		return Pending{}, hint.With(fmt.Errorf("a record in the outbox waits: %w", err), "repair or delete %s", file)
	}
	first, line, _ := bytes.Cut(content, []byte("\n"))
	line = bytes.TrimSpace(line)
	var head header
	intact := json.Unmarshal(first, &head) == nil
	if err := files.CheckVersion(file, head.Version, version); err != nil {
		return Pending{}, err
	}
	if !intact || !fs.ValidPath(head.Path) || !json.Valid(line) {
		return Pending{}, hint.With(errors.New("a record in the outbox is damaged, perhaps by a power cut"),
			"repair or delete %s", file)
	}
	return Pending{Path: head.Path, Line: line, file: file}, nil
}
