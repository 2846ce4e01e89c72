package hub

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"hubsync/internal/base/files"
)

// Project is a repository or folder, other than the hub, whose sessions may be learned from.
type Project struct {
	Remote string `yaml:"remote,omitempty"` // any clone or worktree of it counts
	// Folders holds globs by the name of the one machine that they apply to.
	Folders map[string][]string `yaml:"folders,omitempty,flow"`
	// Paths holds globs that name no machine. In Hub.Config it holds all that apply to this machine.
	Paths  []string `yaml:"paths,omitempty,flow"`
	Memory bool     `yaml:"memory,omitempty"` // Claude Code's own notes on it follow the user
	// Since is when this project took over the name of a removed one. Older records of that name are the other's.
	Since string `yaml:"since,omitempty"`
}

// FoldersOn returns the globs that the config gives for that machine.
func (p Project) FoldersOn(m Machine) (globs []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Folders)) {
		if m.answersTo(name) {
			globs = append(globs, p.Folders[name]...)
		}
	}
	return globs
}

// WasAnotherAt reports whether a record of that time, which names this project, meant a former one of the same name.
func (p Project) WasAnotherAt(recorded time.Time) bool {
	since, err := time.Parse(time.RFC3339, p.Since)
	return err == nil && !recorded.IsZero() && recorded.Before(since)
}

// StoredAs returns the name under which the hub keeps the notes on the project that is listed as name.
func (p Project) StoredAs(name string) string {
	since, err := time.Parse(time.RFC3339, p.Since)
	if err != nil {
		return name
	}
	return name + since.UTC().Format("@20060102-150405")
}

func (p Project) pathsOn(m Machine) []string { return joined(p.FoldersOn(m), p.Paths) }

func (c Config) validateProjects() error {
	for _, name := range slices.Sorted(maps.Keys(c.Projects)) {
		if err := c.Projects[name].Validate(name); err != nil {
			return err
		}
	}
	return nil
}

// Validate fails for an entry that the config would refuse.
func (p Project) Validate(name string) error {
	if !isPlainName(name) {
		return fmt.Errorf("projects: the name %q may hold only letters, digits, dots, dashes and underscores", name)
	}
	if _, err := time.Parse(time.RFC3339, p.Since); err != nil && p.Since != "" {
		return fmt.Errorf("projects.%s.since is %q, which is not a time such as 2031-03-04T16:15:00Z", name, p.Since)
	}
	for _, machine := range slices.Sorted(maps.Keys(p.Folders)) {
		if err := checkGlobs("projects."+name+".folders."+machine, p.Folders[machine]); err != nil {
			return err
		}
	}
	return checkGlobs("projects."+name+".paths", p.Paths)
}

func checkGlobs(key string, globs []string) error {
	for _, glob := range globs {
		if glob == "" || !doublestar.ValidatePattern(files.CleanPath(glob)) {
			return fmt.Errorf("%s: %q is not a pattern of folders, such as ~/code/webapp/**", key, glob)
		}
	}
	return nil
}
