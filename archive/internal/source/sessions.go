package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// Sessions is the Source that reads a machine's folders from its files.
type Sessions struct {
	FS      FS
	Machine hub.Machine
	Moved   Moved
	// Hub is the hub of the machine that runs this code. Its gate decides, together with the Rules.
	Hub   *hub.Hub
	Rules Rules
	// TellsProjects adds each session's project and unfinished work to the inventory.
	TellsProjects bool
	KeepDays      func() int
	// Trusted marks a machine whose checkout and home are known to be right, however empty they are.
	Trusted bool

	// Kept is the machine's folder in an archive of its own, or "". It supplies the files that the agents have deleted.
	Kept string
	// Recent are the archive folders that probably still exist, which saves round trips. It may be nil.
	Recent []string
	// Held, if set, reports whether the archive has a file as it is. That saves the round trips to judge it again.
	Held func(Listed) bool

	dirOf    map[string]string // the folder on the machine in which each name was found
	withheld map[string]bool
	bundles  map[string]string // the path of each that was offered, by its name
	filtered map[string]*memoryFile
}

// List implements Source.
func (s *Sessions) List(ctx context.Context) (Inventory, error) {
	type listed struct {
		folder Folder
		dir    string
		found  *walker
		err    error
	}
	var inventory Inventory
	var all []*listed
	var listing sync.WaitGroup
	listing.Go(func() { inventory.Home = s.FS.Home() })
	listing.Go(func() { inventory.KeepDays = s.KeepDays() })
	folders := FoldersOf(s.Machine, s.Moved)
	files := s.prefetch(folders)
	list := func(folder Folder, dir string, allows allowList) {
		one := &listed{folder: folder, dir: dir}
		all = append(all, one)
		listing.Go(func() { one.found, one.err = walk(ctx, files, dir, allows) })
	}
	for _, folder := range folders {
		for _, dir := range folder.Dirs {
			list(folder, dir, folder.allowList(dir))
		}
		if s.Kept != "" {
			list(folder, s.keptDir(folder), func(string, bool) bool { return true })
		}
	}
	listing.Wait()

	s.dirOf = map[string]string{}
	for _, one := range all {
		switch _, unreadable := errors.AsType[Unreadable](one.err); {
		case one.err == nil:
			s.add(&inventory, one.folder, one.found)
		case !unreadable:
			return inventory, one.err
		case strings.HasSuffix(one.dir, hooksDir) && !errors.Is(one.err, fs.ErrPermission):
			// In a linked worktree or a submodule, .git is a file.
		case !errors.Is(one.err, fs.ErrNotExist):
			inventory.Failure = &hint.Notice{
				Message: fmt.Sprintf("read %s: %v", one.dir, one.err),
				Next:    "let the user that hubsync logs in as read that folder on " + s.Machine.Name,
			}
		}
	}
	s.noteMissing(&inventory, folders)
	slices.SortFunc(inventory.Files, func(a, b Listed) int { return strings.Compare(a.Path, b.Path) })
	err := s.applyGate(ctx, &inventory)
	return inventory, err
}

func (s *Sessions) keptDir(folder Folder) string { return path.Join(SFTPPath(s.Kept), folder.Name) }

// add puts what was found in one of a folder's places into the inventory.
func (s *Sessions) add(inventory *Inventory, folder Folder, found *walker) {
	if !slices.Contains(inventory.Folders, folder.Name) {
		inventory.Folders = append(inventory.Folders, folder.Name)
	}
	for _, file := range found.Files {
		file.Path = folder.Name + "/" + file.Path
		file.Kept = s.Kept != "" && found.root == s.keptDir(folder)
		_, taken := s.dirOf[file.Path]
		_, takenPlain := s.dirOf[strings.TrimSuffix(file.Path, ".gz")]
		if !taken && (!file.Kept || !takenPlain) {
			s.dirOf[file.Path] = found.root
			inventory.Files = append(inventory.Files, file)
		}
	}
	for _, skipped := range found.Skipped {
		inventory.Skipped = append(inventory.Skipped, Problem{folder.Name + "/" + skipped.Path, skipped.Reason})
	}
	for _, failed := range found.Unreadable {
		inventory.Unreadable = append(inventory.Unreadable, Problem{folder.Name + "/" + failed.Path, failed.Reason})
	}
	if found.leftOut > 0 && folder.agent == nil {
		inventory.Notes = append(inventory.Notes, fmt.Sprintf("left out %s of %s that could hold a login",
			text.Count(found.leftOut, "item"), folder.Name))
	}
}

// noteMissing tells folders that are merely unused, which is normal, from a registry entry that is probably wrong.
func (s *Sessions) noteMissing(inventory *Inventory, folders []Folder) {
	if inventory.Failure != nil {
		return
	}
	for _, folder := range folders {
		if folder.isExpected() && !slices.Contains(inventory.Folders, folder.Name) {
			inventory.Missing = append(inventory.Missing, folder.Name)
		}
	}
	if s.Trusted {
		return
	}
	name, root := s.Machine.Name, SFTPPath(s.Machine.Root)
	lacks := func(folder string) bool { return slices.Contains(inventory.Missing, folder) }
	next := fmt.Sprintf("correct machines.%s.root or its `sessions` in %s", name, hub.ConfigFile)
	switch byDefault := s.Machine.Sessions == nil; {
	case byDefault && lacks(HubFolder) && lacks(PlanningFolder) && !exists(s.FS, root):
		inventory.Suspect = &hint.Notice{Message: fmt.Sprintf("%s has no folder %s", name, root), Next: next}
	case len(inventory.Folders) == 0:
		inventory.Unused = byDefault
		inventory.Suspect = &hint.Notice{
			Message: name + " has none of its session folders", Next: "if an agent has run there, " + next,
		}
	case byDefault && slices.ContainsFunc(inventory.Files, isCallTrace):
		for _, folder := range folders {
			if agent := folder.agent; agent != nil && lacks(folder.Name) {
				inventory.Warnings = append(inventory.Warnings, hint.Notice{
					Message: fmt.Sprintf("%s has run %s, and its transcripts were not found", name, agent.Title),
					Next: fmt.Sprintf("if it sets %s, install this hubsync there, or name that folder's %s as "+
						"machines.%s.extra_sessions.%s", agent.Home.Variable, path.Base(folder.Dirs[0]), name, folder.Name),
				})
			}
		}
	}
}

func isCallTrace(file Listed) bool { return strings.HasPrefix(file.Path, HubFolder+"/session_") }

func exists(files FS, dir string) bool {
	_, err := files.ReadDir(dir)
	return !errors.Is(err, fs.ErrNotExist)
}

// Open implements Source.
func (s *Sessions) Open(name string) (File, error) {
	if s.withheld[name] {
		return nil, Unreadable{fs.ErrNotExist}
	}
	if bundle, offered := s.bundles[name]; offered {
		return s.FS.Open(SFTPPath(filepath.ToSlash(bundle)))
	}
	if part := s.filtered[name]; part != nil {
		return part, nil
	}
	return s.openFound(name)
}

func (s *Sessions) openFound(name string) (File, error) {
	dir, found := s.dirOf[name]
	if !found {
		return nil, Unreadable{fs.ErrNotExist}
	}
	_, rest, _ := strings.Cut(name, "/")
	return s.FS.Open(path.Join(dir, rest))
}

// Hash implements Source. SFTP cannot hash, so it fails for the files of another machine.
func (s *Sessions) Hash(name string, length int64) (sum [sha256.Size]byte, ok bool) {
	if _, local := s.FS.(*Local); !local {
		return sum, false
	}
	file, err := s.Open(name)
	if err != nil {
		return sum, false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, io.NewSectionReader(file, 0, length))
	return [sha256.Size]byte(hash.Sum(nil)), err == nil
}
