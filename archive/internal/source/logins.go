package source

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"hubsync/internal/session/transcript"
)

// allowList says whether a path below some folder may be archived. For a folder, it says whether to look inside.
// Nil stands for a folder that belongs to no agent.
type allowList func(name string, isDir bool) bool

// below returns the list for paths that start with prefix, which leads to the list's folder.
func (a allowList) below(prefix string) allowList {
	if a == nil {
		return nil
	}
	return func(name string, isDir bool) bool { return a(strings.TrimPrefix(name, prefix), isDir) }
}

func allowListOf(agent *transcript.Agent) allowList {
	return func(name string, isDir bool) bool { return isDir || agent.Archives(name) }
}

// allowListAt returns the list for a folder that the user named, if it lies in one of the agents' session folders.
func allowListAt(dir string) allowList {
	for _, agent := range transcript.Agents() {
		for _, folder := range agent.Folders {
			if _, inside, found := strings.Cut("/"+dir+"/", "/"+folder.Default+"/"); found {
				return func(name string, isDir bool) bool { return allowListOf(agent)(inside+name, isDir) }
			}
		}
	}
	return nil
}

// allowListOfHome returns the list for an agent's own folder, or nil for any other folder.
// Such a folder can have any name, so it is also known by what it holds.
func allowListOfHome(dir string, entries []fs.FileInfo) allowList {
	holds := func(names ...string) bool {
		return slices.ContainsFunc(entries, func(entry fs.FileInfo) bool { return slices.Contains(names, entry.Name()) })
	}
	agents := transcript.Agents()
	at := slices.IndexFunc(agents, func(a *transcript.Agent) bool { return a.IsHome(path.Base(dir), holds) })
	if at < 0 {
		return nil
	}
	agent := agents[at]
	return func(name string, isDir bool) bool {
		first, rest, _ := strings.Cut(name, "/")
		isSessions := slices.ContainsFunc(agent.Folders, func(f transcript.Folder) bool {
			return path.Base(f.Default) == first
		})
		return isSessions && allowListOf(agent)(rest, isDir) || slices.Contains(agent.History, first)
	}
}
