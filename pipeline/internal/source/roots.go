package source

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// maxRoots bounds the checkouts that are inferred, since each file is tried against each.
const maxRoots = 256

// Elsewhere stands for the folders of a file outside the hub, which are not the hub's to publish.
const Elsewhere = "…/"

// Roots returns where the hub is on this machine, and on those whose root the config gives.
func Roots(h *hub.Hub) []string {
	roots := []string{h.Root}
	for _, machine := range h.Config.Fleet() {
		if machine.Root != "" {
			roots = append(roots, machine.Root)
		}
	}
	return roots
}

// relativise makes the corrections' files relative to the hub, so that one
// file is one file on every machine. Capture scripts write absolute paths.
func relativise(all []*records.Correction, options Options) {
	relative := map[string]string{}
	var absolute []string
	for _, c := range all {
		if _, seen := relative[c.File]; !seen {
			relative[c.File] = files.Place{}.Relative(c.File)
			if files.IsAbsolute(relative[c.File]) {
				absolute = append(absolute, relative[c.File])
			}
		}
	}
	place := checkouts(options, absolute)
	for file := range relative {
		name := place.Relative(file)
		if files.IsAbsolute(name) || strings.HasPrefix(name, "~/") || strings.HasPrefix(name, "../") {
			name = Elsewhere + path.Base(name)
		}
		relative[file] = name
	}
	for i := range all {
		all[i].File = relative[all[i].File]
	}
}

// checkouts returns the roots in the config, and those that the files give away:
// by lying in a work queue, or by ending in the path of one of the hub's files.
func checkouts(options Options, list []string) files.Place {
	place := files.Place{Roots: Roots(options.Hub)}
	// Shortest first, so that a hub is found before a repository inside it.
	slices.SortStableFunc(list,
		func(a, b string) int { return strings.Index(a, "/.claude/") - strings.Index(b, "/.claude/") })
	for _, rootOf := range []func(string) string{aboveQueue, aboveTracked(options.Tree)} {
		for _, file := range list {
			if len(place.Roots) < maxRoots && files.IsAbsolute(place.Relative(file)) {
				if root := rootOf(file); root != "" {
					place.Roots = append(place.Roots, root)
				}
			}
		}
	}
	return place
}

func aboveQueue(file string) string {
	if root, _, found := strings.Cut(file, "/"+hub.QueueDir+"/"); found {
		return root
	}
	return ""
}

// aboveTracked needs a folder in the match, as every project has a README.md,
// and not .claude, which every home has too.
func aboveTracked(tree fs.FS) func(file string) string {
	// Most ends of a path start with no folder of the hub's, and need not be looked up.
	folders := map[string]bool{}
	top, _ := fs.ReadDir(tree, ".")
	for _, entry := range top {
		folders[entry.Name()] = entry.Name() != ".claude"
	}
	return func(file string) string {
		for i := 1; i < len(file); i++ {
			if file[i] != '/' {
				continue
			}
			if first, _, nested := strings.Cut(file[i+1:], "/"); nested && folders[first] {
				if info, err := fs.Stat(tree, file[i+1:]); err == nil && !info.IsDir() {
					return file[:i]
				}
			}
		}
		return ""
	}
}
