package transcript

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"hubsync/internal/text"
)

// archivedAs describes the file that has this name in a machine's part of the archive, such as codex/2031/….
func archivedAs(name string) File {
	folder, below, _ := strings.Cut(name, "/")
	file := File{Folder: folder, Name: plainName(below)}
	file.Format = formatOf(file)
	return file
}

// IsTranscript reports whether the file of this name in a machine's part of the archive is one.
func IsTranscript(name string) bool { return archivedAs(name).Format != nil }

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
		session, err = file.Format.Head(ctx, file.Name, in)
	}
	in.Close()
	if err != nil || file.Format.folderIn == nil {
		return session, err
	}

	root, err := open(file.Format.folderIn(name))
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
