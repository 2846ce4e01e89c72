package history

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// Files returns a session's files, unmasked: its own transcript first, then its subagents', then whatever else
// lies in the folder that is named like the transcript, for which Agent is nil. Read them with File.Open.
// Those of the primary are copied into scratch, an existing folder that the caller removes.
func (s *Service) Files(ctx context.Context, session Session, scratch string) ([]transcript.File, error) {
	if !session.OnPrimary {
		return s.filesHere(ctx, session.ID)
	}
	answer, into := io.Pipe()
	defer answer.Close()
	go func() { into.CloseWithError(s.stream(ctx, question{Fetch: &session.ID}, into)) }()
	files, err := receiveFiles(bufio.NewReader(answer), scratch)
	if err != nil {
		return nil, fmt.Errorf("fetch session %s from %s: %w", session.ID, s.hub.Config.Primary, err)
	}
	return files, nil
}

func (s *Service) filesHere(ctx context.Context, id string) (files []transcript.File, err error) {
	var session *index.Session
	err = s.use(ctx, func(v *index.View) (err error) {
		session, err = s.exactly(v, id)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, file := range session.Files {
		if !file.Spare {
			files = append(files, file.File)
		}
	}
	side, err := sideFiles(files[0])
	// Subagents lie in that folder too, and are there already.
	side = slices.DeleteFunc(side, func(other transcript.File) bool {
		return slices.ContainsFunc(files, func(file transcript.File) bool { return file.Name == other.Name })
	})
	return append(files, side...), err
}

// sideFiles lists the folder NAME beside NAME.jsonl, where Claude Code keeps long outputs.
func sideFiles(main transcript.File) (files []transcript.File, err error) {
	folder := strings.TrimSuffix(main.Name, path.Ext(main.Name))
	dir := filepath.Join(filepath.Dir(main.Path), path.Base(folder))
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		// The archive names earlier versions NAME.~N~.
		if err != nil || !entry.Type().IsRegular() || strings.Contains(name, ".~") {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		file := main
		file.Agent, file.Size, file.Path = nil, info.Size(), filepath.Join(dir, filepath.FromSlash(name))
		file.Name = folder + "/" + strings.TrimSuffix(name, ".gz")
		files = append(files, file)
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return files, err
}

// fileHeader is the JSON line that precedes each file's bytes, which are sent as they are on disk.
type fileHeader struct {
	Agent   string `json:"agent,omitempty"` // "" for a file that is no transcript
	Machine string `json:"machine"`
	Folder  string `json:"folder"`
	Name    string `json:"name"`
	Base    string `json:"base"` // its name on disk, which tells how it is compressed
	Size    int64  `json:"size"`
}

func (s *Service) sendFiles(ctx context.Context, id string, w io.Writer) error {
	files, err := s.filesHere(ctx, id)
	if err != nil {
		return err
	}
	for _, file := range files {
		header := fileHeader{"", file.Machine, file.Folder, file.Name, filepath.Base(file.Path), file.Size}
		if file.Agent != nil {
			header.Agent = file.Agent.Name
		}
		in, err := os.Open(file.Path)
		if err != nil {
			return err
		}
		err = json.NewEncoder(w).Encode(header)
		if err == nil {
			_, err = io.CopyN(w, in, file.Size)
		}
		in.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func receiveFiles(in *bufio.Reader, scratch string) (files []transcript.File, err error) {
	for {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 && len(files) > 0 {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		var header fileHeader
		if err := json.Unmarshal(line, &header); err != nil {
			return nil, err
		}
		if !filepath.IsLocal(header.Name) || header.Base != filepath.Base(header.Base) {
			return nil, fmt.Errorf("%q is not a safe name for a file here", header.Name)
		}
		file := transcript.File{
			Machine: header.Machine, Folder: header.Folder, Name: header.Name, Size: header.Size, Archived: true,
			Path:  filepath.Join(scratch, fmt.Sprint(len(files), "-", header.Base)),
			Agent: transcript.AgentNamed(header.Agent),
		}
		out, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return nil, err
		}
		_, err = io.CopyN(out, in, header.Size)
		if err := errors.Join(err, out.Close()); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
}
