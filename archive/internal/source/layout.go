package source

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// The archive folders that hold what a hub's checkout has.
const (
	HubFolder      = transcript.HubFolder
	PlanningFolder = "planning"
)

// Moved lists, by archive folder, where an agent's variable has put a machine's sessions.
type Moved map[string][]string

// Folder is one folder of a machine's part of the archive.
type Folder struct {
	Name string
	// Dirs are where its files come from. Of two files with one name, the first counts.
	Dirs []string

	agent *transcript.Agent // set for an agent's default folder
}

// FoldersOf returns a machine's folders in the order of their names.
func FoldersOf(machine hub.Machine, moved Moved) []Folder {
	folders := map[string]Folder{}
	if machine.Sessions == nil {
		folders = defaultFolders(machine.Root, moved)
	}
	for _, named := range []map[string]string{machine.Sessions, machine.ExtraSessions} {
		for name, dir := range named {
			delete(folders, name)
			if dir != "" {
				folders[name] = Folder{Name: name, Dirs: []string{SFTPPath(dir)}}
			}
		}
	}
	return slices.SortedFunc(maps.Values(folders), func(a, b Folder) int { return strings.Compare(a.Name, b.Name) })
}

// hooksDir has the hook's log and unshared records. Scripts and earlier releases write to hub.SessionsDir.
const hooksDir = ".git/hubsync/sessions"

func defaultFolders(root string, moved Moved) map[string]Folder {
	folders := map[string]Folder{HubFolder: {Name: HubFolder, Dirs: []string{hub.SessionsDir}}}
	if root != "" {
		below := func(dir string) string { return path.Join(SFTPPath(root), dir) }
		folders[HubFolder] = Folder{Name: HubFolder, Dirs: []string{below(hooksDir), below(hub.SessionsDir)}}
		folders[PlanningFolder] = Folder{Name: PlanningFolder, Dirs: []string{below(hub.PlanningDir)}}
	}
	for _, agent := range transcript.Agents() {
		for _, known := range agent.Folders {
			var dirs []string
			for _, dir := range moved[known.Name] {
				dirs = append(dirs, SFTPPath(filepath.ToSlash(dir)))
			}
			// The usual place may still hold the sessions from before the move.
			folders[known.Name] = Folder{Name: known.Name, Dirs: append(dirs, known.Default), agent: agent}
		}
	}
	return folders
}

// isExpected reports whether a machine that lacks the folder is worth a mention. Few run every agent.
func (f Folder) isExpected() bool { return f.agent == nil || f.agent.Usual }

func (f Folder) allowList(dir string) allowList {
	if f.agent != nil {
		return allowListOf(f.agent)
	}
	if slices.ContainsFunc(strings.Split(dir, "/"), transcript.HoldsLogins) {
		return func(string, bool) bool { return false }
	}
	return allowListAt(dir)
}

// SFTPPath respells a folder as SFTP servers want it: ~/x as x, and C:\x as /C:/x.
func SFTPPath(dir string) string {
	drive := strings.TrimPrefix(dir, "/")
	if len(drive) >= 2 && drive[1] == ':' && (len(drive) == 2 || drive[2] == '/' || drive[2] == '\\') {
		return path.Clean("/" + files.Slashed(drive))
	}
	if strings.HasPrefix(dir, `~\`) || strings.HasPrefix(dir, ".") && strings.Contains(dir, `\`) {
		dir = files.Slashed(dir)
	}
	return path.Clean(strings.TrimPrefix(dir+"/", "~/"))
}
