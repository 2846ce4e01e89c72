package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"hubsync/internal/cores"
	"hubsync/internal/hubpath"
	"hubsync/internal/project"
	"hubsync/internal/transcript"
)

// sieve decides which files the rules keep out of the archive.
type sieve struct {
	Rules
	home string
	// openings reads how each transcript begins, at most once.
	openings map[string]func() (transcript.Session, error)
	// inProject lists the transcripts in each folder that an agent keeps for one project.
	inProject map[string][]string
}

// withhold takes those files out of the inventory, so that they can be neither seen nor read.
func (s *Sessions) withhold(ctx context.Context, inventory *Inventory, rules Rules) error {
	if len(rules.Exclude)+len(rules.Forgotten) == 0 {
		return nil
	}
	v := s.newSieve(ctx, inventory, rules)
	atOnce := foldersAtOnce
	if _, local := s.FS.(*Local); local {
		atOnce = localAtOnce
	}
	var mu sync.Mutex
	var lost error
	out := map[string]bool{}
	cores.Each(ctx, inventory.Files, atOnce, func(file Listed) {
		if s.Held != nil && s.Held(file) {
			return
		}
		unwanted, err := v.keepsOut(file.Path)
		mu.Lock()
		defer mu.Unlock()
		out[file.Path] = unwanted || err != nil
		switch _, unreachable := errors.AsType[OutOfReach](err); {
		case unreachable:
			lost = err
		case unwanted:
			inventory.Withheld++
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			inventory.Unreadable = append(inventory.Unreadable, Problem{file.Path, err.Error()})
		}
	})
	inventory.Files = slices.DeleteFunc(inventory.Files, func(file Listed) bool { return out[file.Path] })
	for name, isOut := range out {
		if isOut {
			delete(s.dirOf, name)
		}
	}
	return errors.Join(lost, context.Cause(ctx))
}

func (s *Sessions) newSieve(ctx context.Context, inventory *Inventory, rules Rules) *sieve {
	v := &sieve{
		Rules: rules, home: inventory.Home,
		openings: map[string]func() (transcript.Session, error){}, inProject: map[string][]string{},
	}
	for _, file := range inventory.Files {
		if !transcript.IsTranscript(file.Path) {
			continue
		}
		v.openings[file.Path] = sync.OnceValues(func() (transcript.Session, error) {
			return transcript.Opening(ctx, file.Path, s.stream)
		})
		if folder := transcript.GroupOf(file.Path); folder != "" {
			v.inProject[folder] = append(v.inProject[folder], file.Path)
		}
	}
	return v
}

func (s *Sessions) stream(name string) (io.ReadCloser, error) {
	file, err := s.Open(name)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, 0, 1<<62), file}, nil
}

func (v *sieve) keepsOut(name string) (bool, error) {
	if slices.ContainsFunc(v.Forgotten, func(id string) bool { return transcript.NamesSession(name, id) }) {
		return true, nil
	}
	if opening := v.openings[v.ownerOf(name)]; opening != nil {
		session, err := opening()
		switch {
		case err != nil:
			return false, err
		case slices.Contains(v.Forgotten, session.ID):
			return true, nil
		case session.Dir != "":
			return v.excludes(session), nil
		}
	}
	return v.excludesProjectOf(name), nil
}

// ownerOf returns ID.jsonl for what lies in the folder ID beside it, and otherwise the name itself.
func (v *sieve) ownerOf(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if v.openings[dir+".jsonl"] != nil {
			return dir + ".jsonl"
		}
	}
	return name
}

func (v *sieve) excludes(session transcript.Session) bool {
	return project.MatchFolder(v.Exclude, session.Dir, v.home)
}

// excludesProjectOf judges a file that names no folder, such as the project's notes, by the sessions beside it.
func (v *sieve) excludesProjectOf(name string) bool {
	if len(v.Exclude) == 0 {
		return false
	}
	for dir := path.Dir(name); strings.Contains(dir, "/"); dir = path.Dir(dir) {
		placed := false
		for _, beside := range v.inProject[dir] {
			// One that cannot be read is reported under its own name.
			session, _ := v.openings[beside]()
			if v.excludes(session) {
				return true
			}
			placed = placed || session.Dir != ""
		}
		if placed {
			return false
		}
		if v.excludesSpelling(path.Base(dir)) {
			return true
		}
	}
	return false
}

// excludesSpelling judges by Claude Code's name for a project's folder, for when its sessions have expired.
// That name has a dash for every other sign, so it can only be compared with globs that are spelled the same way.
func (v *sieve) excludesSpelling(folder string) bool {
	if !strings.HasPrefix(folder, "-") && strings.Index(folder, "--") != 1 {
		return false
	}
	return slices.ContainsFunc(v.Exclude, func(glob string) bool {
		glob = strings.TrimSuffix(hubpath.Clean(glob), "/**")
		if rest, inHome := strings.CutPrefix(glob, "~"); inHome {
			glob = v.home + rest
		}
		spelled := strings.Map(func(r rune) rune {
			if r == '*' || r == '?' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
				return r
			}
			return '-'
		}, glob)
		matches, _ := path.Match(spelled+"-*", folder+"-")
		return matches
	})
}
