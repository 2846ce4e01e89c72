package rework

import (
	"io/fs"
	"slices"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/pipeline/internal/phase"
)

// maxRoots bounds the checkouts that are inferred, since each file is tried against each.
const maxRoots = 256

// relativise makes the files of in.Corrections relative to the hub, so that one
// file is one file on every machine. Capture scripts write absolute paths.
func relativise(in *phase.Input) {
	relative := map[string]string{}
	var absolute []string
	for _, c := range in.Corrections {
		if _, seen := relative[c.File]; !seen {
			relative[c.File] = hubpath.Place{}.Relative(c.File)
			if hubpath.IsAbsolute(relative[c.File]) {
				absolute = append(absolute, relative[c.File])
			}
		}
	}
	place := checkouts(in, absolute)
	for file := range relative {
		relative[file] = place.Relative(file)
	}
	for i, c := range in.Corrections {
		in.Corrections[i].File = relative[c.File]
	}
}

// checkouts returns the roots in the config, and those that the files give away:
// by lying in a work queue, or by ending in the path of one of the hub's files.
func checkouts(in *phase.Input, files []string) hubpath.Place {
	place := hubpath.Place{Roots: []string{in.Hub.Root}}
	for _, machine := range in.Hub.Config.Fleet() {
		if machine.Root != "" {
			place.Roots = append(place.Roots, machine.Root)
		}
	}
	// Shortest first, so that a hub is found before a repository inside it.
	slices.SortStableFunc(files,
		func(a, b string) int { return strings.Index(a, "/.claude/") - strings.Index(b, "/.claude/") })
	for _, rootOf := range []func(string) string{aboveQueue, aboveTracked(in.Files)} {
		for _, file := range files {
			if len(place.Roots) < maxRoots && hubpath.IsAbsolute(place.Relative(file)) {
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
