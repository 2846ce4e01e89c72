package projectnotes

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"hubsync/internal/atomicfile"
	"hubsync/internal/change"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/ondisk"
	"hubsync/internal/redact"
)

type direction int

const (
	receiveOnly direction = iota
	bothWays
)

// plan is how this machine's folders and the hub's are to change. Nothing is written while it is made.
type plan struct {
	hub     *hub.Hub
	way     direction
	merges  []*merge
	was     map[string]notes // the hub's notes, by project
	shared  map[string]notes // and what they become
	skipped []hint.Notice
	// redactor is made on first use, since most sessions start with nothing to merge.
	redactor func() *redact.Redactor
}

func newPlan(h *hub.Hub, known folders, remote fs.FS, way direction) (*plan, error) {
	p := &plan{hub: h, way: way, was: map[string]notes{}, shared: map[string]notes{}}
	p.redactor = sync.OnceValue(func() *redact.Redactor {
		// The patterns were checked when the config was loaded.
		redactor, _ := redact.New(h.Config.Redact.Patterns)
		return redactor
	})
	for _, dir := range slices.Sorted(maps.Keys(known)) {
		if !h.Config.Projects[known[dir].Project].Memory {
			continue
		}
		if err := p.add(dir, known[dir], remote); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *plan) add(dir string, before folder, remote fs.FS) error {
	project := before.Project
	shared, sharedLeftOut, err := readNotes(remote, Dir+"/"+project)
	if err != nil {
		return hint.With(err, "tidy %s/%s in the hub", Dir, project)
	}
	// Two clones of a project on one machine take turns on the same notes.
	if p.shared[project] == nil {
		p.was[project], p.shared[project] = shared, maps.Clone(shared)
	}
	local, leftOut, err := readNotes(os.DirFS(dir), ".")
	if err != nil {
		return hint.With(err, "tidy %s", dir)
	}
	// A whole folder that is gone, here or in the hub, was lost or moved. Nobody meant to remove its notes everywhere.
	if !ondisk.IsDir(dir) || len(shared) == 0 {
		before = folder{Project: project}
	}
	for name := range local {
		if p.way == bothWays && p.redactor().Text(name) != name {
			leftOut[name] = errors.New("its name holds private text")
		}
	}
	maps.Copy(leftOut, sharedLeftOut)
	for _, name := range slices.Sorted(maps.Keys(leftOut)) {
		p.skipped = append(p.skipped, hint.Notice{
			Message: fmt.Sprintf("the note %s of %s stays where it is: %v", name, project, leftOut[name]),
			Next:    "rename, shorten or remove it in " + dir,
		})
	}
	m := &merge{plan: p, dir: dir, read: local, local: maps.Clone(local), shared: p.shared[project], before: before}
	m.run(leftOut)
	p.merges = append(p.merges, m)
	return nil
}

// public returns a note's text as it may enter git.
func (p *plan) public(name, content string) string {
	if home := p.hub.Home; home != filepath.Dir(home) && home != "" {
		content = withoutHome(withoutHome(content, home), hubpath.Slashed(home))
	}
	return string(p.redactor().File(name, []byte(content)))
}

// withoutHome writes ~ for the home folder, and leaves alone a longer name that only starts like it.
func withoutHome(content, home string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(content, home)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if after == "" || strings.ContainsRune("/\\ \t\n`'\".,;:)]", rune(after[0])) {
			out.WriteString("~")
		} else {
			out.WriteString(home)
		}
		content = after
	}
}

// set returns the hub's side of the plan.
func (p *plan) set() change.Set {
	set := change.Set{Subject: "chore: project notes from " + p.hub.Machine.Name, Depends: []string{Dir}}
	for _, project := range slices.Sorted(maps.Keys(p.shared)) {
		for _, name := range changed(p.was[project], p.shared[project]) {
			content, kept := p.shared[project][name]
			file := change.File{Path: Dir + "/" + project + "/" + name, Content: []byte(content), Remove: !kept}
			set.Files = append(set.Files, file)
		}
	}
	return set
}

// apply writes this machine's side of the plan, once the hub has its own.
func (p *plan) apply(known folders) error {
	for _, m := range p.merges {
		names := changed(m.read, m.local)
		if len(names) > 0 {
			// A session may have saved a note meanwhile. The next run then merges that too.
			if now, _, err := readNotes(os.DirFS(m.dir), "."); err != nil || !maps.Equal(now, m.read) {
				continue
			}
		}
		for _, name := range names {
			if err := m.write(name); err != nil {
				return err
			}
		}
		known[m.dir] = m.after
	}
	return nil
}

func (m *merge) write(name string) error {
	file := filepath.Join(m.dir, filepath.FromSlash(name))
	if content, kept := m.local[name]; kept {
		return atomicfile.Write(file, []byte(content), 0o600)
	}
	return os.Remove(file)
}

// changed lists the notes that were added, edited or removed. New ones come first, as one may save another's text.
func changed(before, after notes) []string {
	var added, others []string
	for _, name := range namesIn(before, after) {
		old, had := before[name]
		content, has := after[name]
		switch {
		case !had:
			added = append(added, name)
		case !has || old != content:
			others = append(others, name)
		}
	}
	return append(added, others...)
}

func namesIn(a, b notes) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}
