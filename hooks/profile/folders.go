package profile

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/hub"
	"hubsync/internal/hub/followed"
	"hubsync/internal/hub/state"
	"hubsync/internal/session/transcript"
)

// markerName is the file that tells an agent's folder which has been followed from one that was made anew.
const markerName = ".hubsync-profile"

const isLink = "it is a link"

var (
	// generated are the names of what programs leave in a skill's folder.
	generated = []string{"node_modules", "__pycache__", "venv", "*.pyc", "*~", "*" + files.TempSuffix}
	// keyStores hold secrets in a form that redaction cannot read.
	keyStores = []string{"*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx"}
	// pluginSigns mark a folder of skills that is installed as a whole.
	pluginSigns = []string{".claude-plugin", ".codex-plugin", "gemini-extension.json"}
)

// allowList is one agent's folder, with what may travel from it.
type allowList struct {
	transcript.ProfileFolder
	dir string
}

func (a allowList) name() string { return strings.TrimPrefix(a.Home.Default, ".") }

// allowLists returns every agent's lists. One that agents share comes once.
func allowLists() (lists []allowList) {
	for _, agent := range slices.Backward(transcript.Agents()) {
		for _, folder := range agent.Profile {
			if !slices.ContainsFunc(lists, func(other allowList) bool { return other.Home == folder.Home }) {
				lists = append(lists, allowList{ProfileFolder: folder})
			}
		}
	}
	return lists
}

func homesIn(env hub.Env) homes {
	found := homes{}
	for _, list := range allowLists() {
		if dir := list.Home.Path(env); dir != "" {
			found[list.name()] = dir
		}
	}
	return found
}

// folders returns what follows the hub, and what is left alone as a whole.
func (known homes) folders(env hub.Env) (folders []followed.Folder, leftAlone []state.Held) {
	for _, list := range allowLists() {
		if list.dir = known[list.name()]; list.dir == "" {
			continue
		}
		if isLinkIntoRepository(env, list.dir) {
			leftAlone = append(leftAlone, state.Held{Path: list.dir, Reason: isLink + " into a repository"})
			continue
		}
		folders = append(folders, list.folder())
		if list.Settings == "" {
			continue
		}
		if rules := list.rulesFolder(); list.leaves(list.Settings) == "" {
			folders = append(folders, rules)
		} else {
			leftAlone = append(leftAlone, state.Held{Path: rules.Dir, Reason: isLink + ", so no permission rule follows"})
		}
	}
	return folders, leftAlone
}

// isLinkIntoRepository tells an agent's folder that lies among dotfiles from one that was only moved to another disk.
func isLinkIntoRepository(env hub.Env, dir string) bool {
	if info, err := os.Lstat(dir); err != nil || info.IsDir() {
		return false
	}
	_, err := hub.Locate(dir, env)
	return err == nil
}

func (a allowList) folder() followed.Folder {
	return followed.Folder{
		Dir: a.dir, HubDir: hub.ProfileDir + "/" + a.name(), KeptAs: "profile/" + a.name(),
		Marker:   filepath.Join(a.dir, markerName),
		Includes: a.includes, Enters: a.enters, Leaves: a.leaves, Accept: a.review, Merge: mergeLines,
	}
}

func (a allowList) includes(name string) bool {
	return matches(a.Files, name) && !hasPart(name, generated) && !hub.Within(strings.ToLower(name), a.Managed...)
}

func (a allowList) enters(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	startsThere := func(pattern string) bool { return strings.HasPrefix(pattern, top+"/") }
	return slices.ContainsFunc(a.Files, startsThere) && !hasPart(name, generated)
}

func (a allowList) leaves(name string) string {
	full := filepath.Join(a.dir, filepath.FromSlash(name))
	holds := func(sign string) bool { return files.Exists(filepath.Join(full, sign)) }
	switch info, err := os.Lstat(full); {
	case err != nil:
	case info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a junction on Windows is irregular
		return isLink
	case hub.Within(strings.ToLower(name), a.Managed...):
		return "the agent's vendor manages it"
	case !info.IsDir():
		if transcript.HoldsLogins(info.Name()) || matches(keyStores, strings.ToLower(info.Name())) {
			return "it is a login or a store of keys"
		}
	case slices.ContainsFunc(pluginSigns, holds):
		return "it is a plugin"
	case holds(".git"):
		return "it is a git repository of its own"
	}
	return ""
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

func hasPart(name string, patterns []string) bool {
	for ; name != "."; name = path.Dir(name) {
		if matches(patterns, path.Base(name)) {
			return true
		}
	}
	return false
}

func mergeLines(ctx context.Context, _, base, ours, theirs string) (merged string, clean bool, err error) {
	content, clean, err := git.Repo{Dir: os.TempDir()}.MergeLines(ctx, []byte(base), []byte(ours), []byte(theirs))
	return string(content), clean, err
}

// Made reports whether an agent's folder holds nothing but what the profile has put there. Such a folder is no
// sign that the agent is installed.
func Made(agent *transcript.Agent, dir string) bool {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has no marker either
	return files.Exists(filepath.Join(dir, markerName)) && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		isFollowed := func(folder transcript.ProfileFolder) bool {
			list := allowList{ProfileFolder: folder}
			return list.enters(entry.Name()) || list.includes(followed.Original(entry.Name()))
		}
		return entry.Name() != markerName && !slices.ContainsFunc(agent.Profile, isFollowed)
	})
}
