package work

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
)

// This file makes the two commits and their bundle, in a scratch repository that borrows the user's objects.

const snapshotRef = "refs/heads/unfinished"

func (c *capture) scratchRepo() git.Repo {
	return git.Repo{Dir: c.scratch, Env: []string{"GIT_DIR=" + c.scratch}}
}

// commit sets Snapshot. It uses fast-import, because git's other ways to write an object that the user's repository
// has already would touch that object's file there.
func (c *capture) commit(ctx context.Context) error {
	if err := c.readChanges(ctx); err != nil {
		return err
	}
	sizes, err := c.listSizes(ctx)
	if err != nil {
		return err
	}
	if err := c.borrowObjects(ctx); err != nil {
		return err
	}
	var stream bytes.Buffer
	// Without a time or a person, the same state gives the same commits on any machine.
	begin := func(mark int, message string) {
		fmt.Fprintf(&stream, "commit %s\nmark :%d\ncommitter hubsync <> 0 +0000\ndata %d\n%s\n",
			snapshotRef, mark, len(message), message)
	}
	begin(1, "The index\n")
	if c.Head != "" {
		fmt.Fprintf(&stream, "from %s\n", c.Head)
	}
	// Deletions come first, since a file may have taken the place of a folder.
	for _, changed := range c.changes {
		if changed.stagedMode == modeNone {
			fmt.Fprintf(&stream, "D %s\n", quote(changed.path))
		}
	}
	for _, changed := range c.changes {
		if changed.stagedMode != "" && changed.stagedMode != modeNone {
			fmt.Fprintf(&stream, "M %s %s %s\n", changed.stagedMode, changed.stagedHash, quote(changed.path))
		}
	}
	begin(2, "The files on the disk\n\n"+sizes)
	for _, f := range c.onDisk {
		if f.mode == modeNone {
			fmt.Fprintf(&stream, "D %s\n", quote(f.path))
		}
	}
	for _, f := range c.onDisk {
		if f.mode != modeNone {
			fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", f.mode, quote(f.path), len(f.content), f.content)
		}
	}
	stream.WriteString("\nget-mark :2\n")
	output, err := c.scratchRepo().Do(ctx, git.Request{
		Args: []string{"-c", "fastimport.unpackLimit=0", "-c", "pack.compression=1", "-c", "core.ignoreCase=false",
			"fast-import", "--quiet"},
		Stdin: &stream,
	})
	c.Snapshot = strings.TrimSpace(string(output))
	return err
}

func (c *capture) borrowObjects(ctx context.Context) error {
	_, err := c.scratchRepo().Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+c.objectFormat)
	if err != nil {
		return err
	}
	if shallow, missing := os.ReadFile(filepath.Join(c.commonDir, "shallow")); missing == nil {
		err = os.WriteFile(filepath.Join(c.scratch, "shallow"), shallow, 0o600)
	}
	alternates := filepath.Join(c.scratch, "objects", "info", "alternates")
	return errors.Join(err, os.WriteFile(alternates, []byte(c.commonDir+"/objects\n"), 0o600))
}

var quoting = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// quote spells a path for fast-import.
func quote(path string) string { return `"` + quoting.Replace(path) + `"` }

// bundle sets Bundle, and writes that file unless the store has it.
func (c *capture) bundle(ctx context.Context, s Store) error {
	revisions := snapshotRef + "\n"
	for _, base := range c.Bases {
		revisions += "^" + base + "\n"
	}
	name := sha256.Sum256([]byte(c.Snapshot + revisions))
	c.Bundle = hex.EncodeToString(name[:16])
	if files.Exists(s.Path(c.Bundle)) {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var problem strings.Builder
	cmd := c.scratchRepo().Command(ctx, git.Request{
		Args: []string{"bundle", "create", "--quiet", "-", "--stdin"}, Stdin: strings.NewReader(revisions),
	})
	cmd.Stderr = &problem
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	content, unread := io.ReadAll(io.LimitReader(output, MaxBytes+1))
	if len(content) > MaxBytes {
		stop()
		_ = cmd.Wait() // it was stopped
		return tooLarge("")
	}
	if err := errors.Join(unread, cmd.Wait()); err != nil {
		return fmt.Errorf("git bundle: %w: %s", err, strings.TrimSpace(problem.String()))
	}
	return files.Write(s.Path(c.Bundle), content, 0o600)
}
