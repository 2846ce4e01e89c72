package store

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hubsync/internal/base/files"
)

const (
	indexFile    = "index"
	indexVersion = 1
	indexHeader  = "hubsync archive index "
)

// Entry describes an archived file as it was at the source, whether or not it has been compressed since.
type Entry struct {
	Hash    [sha256.Size]byte
	Size    int64
	ModTime int64
	// Fresh marks a file read so soon after it was written that another write could share its ModTime.
	Fresh bool
}

// index is a machine's entries, by name. Its file is a journal, in which a
// later line replaces an earlier one, so a killed run keeps what it did. It is
// not JSON because file names need not be UTF-8.
type index struct {
	path   string
	dryRun bool

	mu      sync.Mutex
	entries map[string]Entry
	lines   int
	damaged int
	sound   bool // the file can be appended to as it is
	journal *os.File
}

func loadIndex(path string) (*index, error) {
	x := &index{path: path, entries: map[string]Entry{}}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return x, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, 64<<10)
	header, _ := reader.ReadString('\n')
	version, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(header, indexHeader)))
	if err != nil {
		x.damaged++
	} else if err := files.CheckVersion(path, version, indexVersion); err != nil {
		return nil, err
	}
	for {
		line, err := reader.ReadString('\n')
		if errors.Is(err, io.EOF) {
			// An unfinished last line is a write that was cut short, not damage.
			x.sound = line == "" && x.damaged == 0
			return x, nil
		} else if err != nil {
			return nil, err
		}
		x.lines++
		if !x.apply(strings.TrimRight(line, "\r\n")) {
			x.damaged++
		}
	}
}

// apply reads `HASH SIZE TIME[?] "NAME"`, or `- "NAME"` for a name that has no entry any more.
func (x *index) apply(line string) bool {
	facts, _, _ := strings.Cut(line, `"`)
	name, err := strconv.Unquote(line[len(facts):])
	if err != nil || !filepath.IsLocal(name) {
		return false
	}
	fields := strings.Fields(facts)
	if facts == "- " {
		delete(x.entries, name)
		return true
	} else if len(fields) != 3 || len(fields[0]) != hex.EncodedLen(sha256.Size) {
		return false
	}
	var entry Entry
	var badSize, badTime error
	_, badHash := hex.Decode(entry.Hash[:], []byte(fields[0]))
	entry.Size, badSize = strconv.ParseInt(fields[1], 10, 64)
	fields[2], entry.Fresh = strings.CutSuffix(fields[2], "?")
	entry.ModTime, badTime = strconv.ParseInt(fields[2], 10, 64)
	if errors.Join(badHash, badSize, badTime) != nil {
		return false
	}
	x.entries[strings.Clone(name)] = entry // a clone lets go of the rest of the line
	return true
}

func (e Entry) line(name string) string {
	fresh := ""
	if e.Fresh {
		fresh = "?"
	}
	return fmt.Sprintf("%x %d %d%s %q\n", e.Hash, e.Size, e.ModTime, fresh, name)
}

func (x *index) get(name string) (Entry, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	entry, ok := x.entries[name]
	return entry, ok
}

func (x *index) has(name string) bool {
	_, ok := x.get(name)
	return ok
}

func (x *index) names() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Sorted(maps.Keys(x.entries))
}

func (x *index) set(name string, entry Entry) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.entries[name] = entry
	return x.log(entry.line(name))
}

func (x *index) forget(name string) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if _, ok := x.entries[name]; !ok {
		return nil
	}
	delete(x.entries, name)
	return x.log(fmt.Sprintf("- %q\n", name))
}

func (x *index) log(line string) (err error) {
	if x.dryRun {
		return nil
	} else if !x.sound {
		return x.rewrite()
	}
	if x.journal == nil {
		x.journal, err = os.OpenFile(x.path, os.O_WRONLY|os.O_APPEND, fileMode)
		if err != nil {
			return err
		}
	}
	x.lines++
	_, err = x.journal.WriteString(line)
	if err != nil {
		x.sound = false
	}
	return err
}

// rewrite replaces the journal with one line for each entry.
func (x *index) rewrite() error {
	if err := errors.Join(x.closeJournal(), os.MkdirAll(filepath.Dir(x.path), dirMode)); err != nil {
		return err
	}
	temp := x.path + files.TempSuffix
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintf(out, "%s%d\n", indexHeader, indexVersion)
	for name, entry := range x.entries {
		_, _ = out.WriteString(entry.line(name)) // Flush reports it
	}
	err = cmp.Or(out.Flush(), file.Sync(), file.Close())
	if err == nil {
		err = files.Rename(temp, x.path)
	}
	x.lines = len(x.entries)
	x.sound = err == nil
	return err
}

func (x *index) closeJournal() error {
	journal := x.journal
	x.journal = nil
	if journal == nil {
		return nil
	}
	return cmp.Or(journal.Sync(), journal.Close())
}

func (x *index) close() error {
	if x.journal != nil && x.lines > 2*len(x.entries) {
		return x.rewrite()
	}
	return x.closeJournal()
}
