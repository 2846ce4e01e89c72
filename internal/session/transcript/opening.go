package transcript

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/text"
)

// archivedAs describes the file that has this name in a machine's part of the archive, such as codex/2031/….
func archivedAs(name string) File {
	folder, below, _ := strings.Cut(name, "/")
	file := File{Folder: folder, Name: plainName(below)}
	file.Agent = agentOf(file)
	return file
}

// IsTranscript reports whether the file of this name in a machine's part of the archive is one.
func IsTranscript(name string) bool { return archivedAs(name).Agent != nil }

// Opening returns the id and the folder of such a transcript's session. It reads no more than it must,
// and through open, so the file may be on another machine.
func Opening(ctx context.Context, name string, open func(name string) (io.ReadCloser, error)) (Session, error) {
	file := archivedAs(name)
	raw, err := open(name)
	if err != nil {
		return Session{}, err
	}
	in := &opened{Reader: raw, decoders: []io.Closer{raw}}
	err = in.start(path.Base(name), 0, 0)
	var session Session
	if err == nil {
		session, err = file.Agent.Head(ctx, file.Name, in)
	}
	in.Close()
	if err != nil || file.Agent.folderIn == nil {
		return session, err
	}

	root, err := open(file.Agent.folderIn(name))
	if errors.Is(err, fs.ErrNotExist) {
		return session, nil
	} else if err != nil {
		return session, err
	}
	defer root.Close()
	dir, err := io.ReadAll(io.LimitReader(root, maxFieldBytes))
	session.Dir = strings.TrimSpace(string(text.Clean(dir)))
	return session, err
}

// GroupOf returns the folder of the archive whose other files, such as notes, belong to the same project as
// the transcript of this name. It is "" for an agent that files its sessions in another way.
func GroupOf(name string) string {
	if agent := archivedAs(name).Agent; agent != nil && agent.groupOf != nil {
		return agent.groupOf(name)
	}
	return ""
}

// NamesSession reports whether a name in the archive shows that the file is part of the session.
// It knows ID.jsonl, the folders ID and WORD-ID, a transcript whose agent puts more than the id into its name,
// and their versions.
func NamesSession(name, id string) bool {
	if !strings.Contains(name, id) {
		return false
	}
	isNamed := func(part string) bool { return stem(part) == id || isUUID(id) && strings.HasSuffix(part, "-"+id) }
	if slices.ContainsFunc(strings.Split(name, "/")[1:], isNamed) {
		return true
	}
	// A mark beside a transcript has its name, with another ending.
	file := archivedAs(path.Join(path.Dir(name), stem(name)+".jsonl"))
	return file.Agent != nil && file.Named().ID == id
}
