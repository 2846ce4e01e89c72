package lesson

import (
	"maps"
	"slices"
	"strings"

	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
)

// A scope says where a lesson holds: in one project, or everywhere if it is "". It is a project's Key, but equal on
// all machines for every listed project, and unchanged when this machine gets another name.

const (
	remoteScope = "remote:"
	folderScope = "folder:"
	listedScope = "listed:"
	// unknownScope takes the sessions that name no folder.
	unknownScope = "unknown"
)

func scopeOf(p project.Project) string {
	switch {
	case p.IsHub():
		return project.HubName
	case strings.HasPrefix(p.Key, remoteScope):
		return p.Key
	case p.Shared:
		return listedScope + p.Name
	case p.Key == "":
		return unknownScope
	}
	_, folder, _ := strings.Cut(strings.TrimPrefix(p.Key, folderScope), ":")
	return folderScope + folder
}

// ID returns the id under which the user knows a lesson or a finding of a project. The topic is the ID of a Learned,
// or whatever else tells findings apart. For a listed project it is the same on every machine.
func ID(p project.Project, topic string) string { return idIn(scopeOf(p), topic) }

func idIn(scope, topic string) string {
	if scope == "" {
		return topic
	}
	return records.ID(scope, topic)[:8]
}

// scopeNamed returns the scope of the project that the hub lists under a name.
func (b *Book) scopeNamed(name string) (scope string, isListed bool) {
	entry, isListed := b.hub.Requested.Projects[name]
	switch {
	case name == project.HubName:
		return name, b.hasHub()
	case entry.Remote != "":
		return project.KeyOf(entry.Remote), isListed
	}
	return listedScope + name, isListed
}

// sharedAs returns the name of a scope's project if this machine has agreed to share it, and otherwise "".
func (b *Book) sharedAs(scope string) string {
	for _, name := range append(slices.Sorted(maps.Keys(b.hub.Config.Projects)), project.HubName) {
		if named, isListed := b.scopeNamed(name); isListed && named == scope {
			return name
		}
	}
	return ""
}
