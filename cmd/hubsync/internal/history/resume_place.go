package history

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/session/transcript"
)

// placeAll puts a session's files, its own transcript first, into the agent's folder.
func (p *preparer) placeAll(list []transcript.File, how transcript.Resumption) error {
	agent := list[0].Agent
	folder := p.sessionsFolder(agent)
	if folder == "" {
		return hint.With(errors.New("there is no home folder to put the session in"), "set HOME")
	}
	for _, file := range list {
		name := filepath.FromSlash(agent.Place(file.Name, how))
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the session has a file whose name leads out of its folder: %q", file.Name)
		}
		target := filepath.Join(folder, name)
		// The agent finds a file of its own by the id, wherever it lies, and with a second copy it would not.
		if isLive := !file.Archived && !file.Fetched && file.Machine == p.machine; isLive {
			if err := touch(file.Path); err != nil {
				return fmt.Errorf("put the session in place: %w", err)
			}
			continue
		}
		// The mark comes first, so that the copy never passes for one of this machine's sessions.
		// It also covers the folder that is named for the session.
		covered := strings.Contains(name, how.ID+string(filepath.Separator))
		if file.Machine != p.machine && !covered && !files.Exists(target) {
			if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
				return err
			}
			if err := transcript.MarkFetched(target, file.Machine); err != nil {
				return err
			}
		}
		if err := p.place(target, file); err != nil {
			return fmt.Errorf("put the session in place: %w", err)
		}
	}
	return nil
}

// unarchive brings back a session that the user has put away, as with `codex archive`. The agent has to do that
// itself, since it also notes in a database which sessions it must refuse.
func (p *preparer) unarchive(ctx context.Context, file transcript.File, how transcript.Resumption) error {
	argv := file.Agent.Unarchive(how.ID)
	cmd := process.Command(ctx, argv[0], argv[1:]...)
	cmd.Env = append(cmd.Environ(), p.plan.Env...)
	if cmd.Run() == nil && !files.Exists(file.Path) {
		return nil
	}
	p.warn(file.Agent.Title+" had archived this session, and could not be asked to take it back",
		"if it refuses the session, run `"+strings.Join(argv, " ")+"`")
	place := filepath.FromSlash(file.Agent.Place(file.Name, how))
	target := filepath.Join(p.sessionsFolder(file.Agent), filepath.Dir(place), filepath.Base(file.Path))
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil || files.Exists(target) {
		return err
	}
	return files.Rename(file.Path, target)
}

func (p *preparer) sessionsFolder(agent *transcript.Agent) string {
	if p.profile != "" {
		return filepath.Join(p.profile, path.Base(agent.Folders[0].Default))
	}
	return agent.Folders[0].Path(p.Env)
}

// touch keeps a file from the clients' clean-up, which deletes those that look a month old by the system's clock.
func touch(file string) error {
	now := time.Now()
	return os.Chtimes(file, now, now)
}

// placeFork puts a copy of a transcript in place under a new id, which it returns. The id is
// the same each time, so that resuming twice in one folder does not make two sessions.
func (p *preparer) placeFork(file transcript.File, how transcript.Resumption) (string, error) {
	sum := sha256.Sum256([]byte(how.ID + "\n" + p.machine + "\n" + how.Dir))
	sum[6], sum[8] = sum[6]&0x0f|0x40, sum[8]&0x3f|0x80 // a UUID's version and variant
	how.ID = fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])

	in, err := file.Open()
	if err != nil {
		return "", err
	}
	defer in.Close()
	rest := bufio.NewReaderSize(in, 1<<20)
	first, err := rest.ReadSlice('\n')
	if err == nil {
		first, err = file.Agent.Rename(bytes.TrimSpace(first), how.ID)
	}
	if err != nil {
		return "", fmt.Errorf("read the session's first line: %w", err)
	}
	staged, err := os.CreateTemp(p.scratch, "")
	if err != nil {
		return "", err
	}
	file.Path, file.Machine, file.Fetched = staged.Name(), p.machine, true
	file.Size, err = io.Copy(staged, io.MultiReader(strings.NewReader(string(first)+"\n"), rest))
	if err := errors.Join(err, staged.Close()); err != nil {
		return "", err
	}
	return how.ID, p.placeAll([]transcript.File{file}, how)
}

// place never loses a line of a file that is there already: it replaces only one that the new file continues.
func (p *preparer) place(target string, file transcript.File) error {
	there, err := os.Stat(target)
	if errors.Is(err, fs.ErrNotExist) {
		return replace(target, file)
	}
	if err != nil {
		return err
	}
	if !files.Same(file.Path, target) {
		order, err := compare(transcript.File{Path: target, Size: there.Size()}, file)
		switch {
		case err != nil:
			return err
		case order == continued:
			return replace(target, file)
		case order == diverged:
			p.warn(target+" has gone on differently on this machine, so it was kept and is the one resumed",
				"to resume the other, move that file away")
		}
	}
	return touch(target)
}

// order says how a new file relates to an old one.
type order int

const (
	contained order = iota // the old one has all of it
	continued              // it has all of the old one, and more
	diverged
)

func compare(old, fresh transcript.File) (order, error) {
	freshSum, freshSize, err := sumOf(fresh, old.Size)
	if err != nil {
		return 0, err
	}
	oldSum, _, err := sumOf(old, min(old.Size, freshSize))
	switch {
	case oldSum != freshSum:
		return diverged, err
	case freshSize > old.Size:
		return continued, err
	}
	return contained, err
}

// sumOf returns the checksum of a file's first n bytes, and its size as far as one byte more.
func sumOf(file transcript.File, n int64) (sum string, size int64, err error) {
	in, err := file.Open()
	if err != nil {
		return "", 0, err
	}
	defer in.Close()
	hash := sha256.New()
	size, err = io.Copy(hash, io.LimitReader(in, n))
	more, _ := io.CopyN(io.Discard, in, 1)
	return string(hash.Sum(nil)), size + more, err
}

// replace writes a file's content to target, whole or not at all, for the user's eyes only.
func replace(target string, file transcript.File) error {
	in, err := file.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	staged, err := os.CreateTemp(filepath.Dir(target), ".hubsync-*")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	_, err = io.Copy(staged, in)
	if err := errors.Join(err, staged.Sync(), staged.Close()); err != nil {
		return err
	}
	return files.Rename(staged.Name(), target)
}
