package activity

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
)

// rawFile is a file of records that git does not carry.
type rawFile struct {
	path          string // for the operating system
	name          string // for people
	machine       string
	roots         []string // that machine's checkout, if it is known
	size, modTime int64
}

// unshared returns the state folder whose records the file holds in its stead, or "".
func (f rawFile) unshared() string {
	folder := path.Dir(f.name)
	if path.Base(path.Dir(folder)) != path.Base(hub.UnsharedDir) {
		return ""
	}
	return hub.StateDir + "/" + path.Base(folder)
}

// finder lists this machine's raw sessions and those in the archive.
type finder struct {
	hub    *hub.Hub
	files  []rawFile
	damage []records.Damage
	linked map[string]bool // the folders entered, by their real path
	// depth is how many folders below a machine's own are searched.
	depth int
}

// anyDepth is far below the deepest transcript of a subagent.
const anyDepth = 16

func findRaw(h *hub.Hub, depth int) ([]rawFile, []records.Damage) {
	f := &finder{hub: h, linked: map[string]bool{}, depth: depth}
	f.enter(h.Path(hub.SessionsDir), f.onMachine(h.Machine), 1)
	archive := h.ArchivePath()
	for _, entry := range f.list(archive) {
		if !strings.HasPrefix(entry.Name(), ".") && !entry.Type().IsRegular() {
			machine, _ := h.Config.Lookup(entry.Name())
			f.enter(filepath.Join(archive, entry.Name()), f.onMachine(machine), 0)
		}
	}
	return f.files, f.damage
}

func (f *finder) onMachine(machine hub.Machine) rawFile {
	file := rawFile{machine: machine.Name}
	if toolcall.IsAbsolute(machine.Root) && !strings.HasPrefix(machine.Root, "~") {
		file.roots = []string{machine.Root}
	}
	if machine.Name == f.hub.Machine.Name {
		file.roots = append(file.roots, f.hub.Root)
	}
	return file
}

// enter walks a folder unless a link has led there before: the primary's part
// of the archive may be a link to its own sessions.
func (f *finder) enter(folder string, like rawFile, depth int) {
	if target, err := filepath.EvalSymlinks(folder); err != nil || !f.linked[target] {
		f.linked[target] = true
		f.walk(folder, like, depth)
	}
}

func (f *finder) walk(folder string, like rawFile, depth int) {
	if depth > f.depth {
		return
	}
	name := f.name(folder)
	entries := f.list(folder)
	for _, entry := range entries {
		// The archive is compressing the file, or was stopped while it did.
		if plain, compressed := strings.CutSuffix(entry.Name(), ".gz"); compressed && listed(entries, plain) {
			continue
		}
		file := like
		file.path, file.name = folder+string(filepath.Separator)+entry.Name(), name+"/"+entry.Name()
		if entry.IsDir() {
			f.walk(file.path, like, depth+1)
			continue
		}
		if !holdsRecords(entry.Name()) && entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		switch info, err := os.Stat(file.path); {
		case err != nil:
			f.damage = append(f.damage, unreadable(file.name, err))
		case info.IsDir():
			f.enter(file.path, like, depth+1)
		case info.Mode().IsRegular() && holdsRecords(entry.Name()):
			file.size, file.modTime = info.Size(), info.ModTime().UnixNano()
			f.files = append(f.files, file)
		}
	}
}

func listed(sorted []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(entry fs.DirEntry, name string) int { return strings.Compare(entry.Name(), name) })
	return found
}

func (f *finder) list(folder string) []fs.DirEntry {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.damage = append(f.damage, unreadable(f.name(folder), err))
	}
	return entries
}

func (f *finder) name(folder string) string {
	if inside, ok := strings.CutPrefix(folder, f.hub.Root+string(filepath.Separator)); ok {
		folder = inside
	}
	return filepath.ToSlash(folder)
}

// holdsRecords also accepts NAME.~1~, the archive's earlier version of a file
// that was rewritten, since it may have calls that the new one lost.
func holdsRecords(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	if kept := strings.LastIndex(name, ".~"); kept > 0 && strings.HasSuffix(name, "~") {
		name = strings.TrimSuffix(name[:kept], ".gz")
	}
	return !strings.HasPrefix(name, ".") &&
		(strings.HasSuffix(name, ".jsonl") || strings.HasPrefix(name, "session_") && strings.HasSuffix(name, ".json"))
}

func unreadable(name string, err error) records.Damage {
	if located, ok := errors.AsType[*fs.PathError](err); ok {
		err = located.Err
	}
	return records.Damage{Position: records.Position{File: name}, Cause: "could not be read to its end: " + err.Error()}
}

// decoded undoes the compression and encoding of a file that is read from its
// start. plain says that there was neither, so offsets in both are the same.
func decoded(raw io.Reader, fromStart bool) (in io.Reader, plain bool, err error) {
	if !fromStart {
		return raw, true, nil
	}
	peeker, plain := bufio.NewReaderSize(raw, 16), true
	if head, _ := peeker.Peek(2); bytes.Equal(head, []byte{0x1f, 0x8b}) {
		expanded, err := gzip.NewReader(bufio.NewReaderSize(peeker, 64<<10))
		if err != nil {
			return nil, false, err
		}
		peeker, plain = bufio.NewReaderSize(expanded, 16), false
	}
	if head, _ := peeker.Peek(4); text.IsUTF16(head) {
		return text.NewReader(peeker, head), false, nil
	}
	return peeker, plain, nil
}

// maxUnsharedBytes is hundreds of times a busy day's records.
const maxUnsharedBytes = 64 << 20

func (f rawFile) content() ([]byte, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in, _, err := decoded(file, true)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(in, maxUnsharedBytes))
	if len(content) == maxUnsharedBytes {
		err = fmt.Errorf("it is larger than the limit of %d MB", maxUnsharedBytes>>20)
	}
	return content, err
}

// Unshared visits the files that machines keep among their raw sessions because
// they do not contribute a state folder. Several files may hold the same record.
func Unshared(h *hub.Hub, folder string, visit func(name, machine string, content []byte)) []records.Damage {
	// Load reports the folders that cannot be listed.
	files, _ := findRaw(h, unsharedDepth)
	var damage []records.Damage
	for _, file := range slices.DeleteFunc(files, func(f rawFile) bool { return f.unshared() != folder }) {
		content, err := file.content()
		if err != nil {
			damage = append(damage, unreadable(file.name, err))
		}
		visit(file.name, file.machine, content)
	}
	return damage
}

// unsharedDepth reaches MACHINE/hub/unshared/corrections.
const unsharedDepth = 3
