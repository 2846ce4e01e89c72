// Package store keeps one machine's part of the archive: its files, their
// hashes, their earlier versions and the transfers that are under way.
//
// A name is a slash-separated path below the machine's folder. It stays the
// same when the file is compressed to NAME.gz.
package store

import (
	"crypto/sha256"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"hubsync/internal/base/files"
)

// Bookkeeping is the archive's folder for everything that is not an archived file.
const Bookkeeping = ".hubsync"

const (
	gzSuffix = ".gz"
	dirMode  = 0o700
	fileMode = 0o600
)

// Store is one machine's folder. Different names may be worked on at the same time.
type Store struct {
	dir      string
	partials string
	index    *index

	nameLocks [1024]sync.Mutex
	foldersMu sync.Mutex
	folders   map[string]bool // known to be real folders
}

// Open reads a machine's index. Nothing is written until something changes,
// and in a dry run new entries are kept in memory alone.
func Open(archive, machine string, dryRun bool) (*Store, error) {
	bookkeeping := filepath.Join(archive, Bookkeeping, machine)
	index, err := loadIndex(filepath.Join(bookkeeping, indexFile))
	if err != nil {
		return nil, err
	}
	index.dryRun = dryRun
	return &Store{
		dir:      filepath.Join(archive, machine),
		partials: filepath.Join(bookkeeping, "partial"),
		index:    index,
		folders:  map[string]bool{},
	}, nil
}

// HasIndex reports whether anything was ever recorded for a machine.
func HasIndex(archive, machine string) bool {
	return files.Exists(filepath.Join(archive, Bookkeeping, machine, indexFile))
}

// Close flushes the index.
func (s *Store) Close() error { return s.index.close() }

// DamagedLines counts the lines of the index that could not be read.
func (s *Store) DamagedLines() int { return s.index.damaged }

// Names returns every file that has an entry, in order.
func (s *Store) Names() []string { return s.index.names() }

// RecentFolders returns the folders that had files at the source within
// period of the latest file, and the folders above them, outermost first.
func (s *Store) RecentFolders(period time.Duration) []string {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	var latest int64
	for _, entry := range s.index.entries {
		latest = max(latest, entry.ModTime)
	}
	folders := map[string]bool{".": true}
	for name, entry := range s.index.entries {
		if latest-entry.ModTime <= int64(period.Seconds()) {
			for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
				folders[dir] = true
			}
		}
	}
	delete(folders, ".")
	return slices.SortedFunc(maps.Keys(folders),
		func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
}

// Entry returns what was recorded about a file.
func (s *Store) Entry(name string) (Entry, bool) { return s.index.get(name) }

// Forget drops a file's entry. The file stays.
func (s *Store) Forget(name string) error { return s.index.forget(name) }

// Lock reserves a name, together with the one it has when compressed.
func (s *Store) Lock(name string) (unlock func()) {
	stem := strings.ToLower(strings.ReplaceAll(name, gzSuffix, ""))
	lock := &s.nameLocks[crc32.ChecksumIEEE([]byte(stem))%uint32(len(s.nameLocks))]
	lock.Lock()
	return lock.Unlock
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

// diskFile is a file as it lies on disk.
type diskFile struct {
	fs.FileInfo
	path    string
	gzipped bool
}

// locate finds a file, plain or compressed. NAME.gz does not count if it came from the source under that name.
func (s *Store) locate(name string) (diskFile, bool) {
	file := diskFile{path: s.path(name)}
	var err error
	file.FileInfo, err = os.Lstat(file.path)
	if (err != nil || !file.Mode().IsRegular()) && !s.index.has(name+gzSuffix) {
		file.path += gzSuffix
		file.gzipped = true
		file.FileInfo, err = os.Lstat(file.path)
	}
	return file, err == nil && file.Mode().IsRegular()
}

// fits reports whether the file could be what the entry describes, as far as one can tell without reading it.
func (f diskFile) fits(entry Entry) bool { return f.gzipped || f.Size() == entry.Size }

// Held returns a file's entry if the file is there too. It reads no content.
func (s *Store) Held(name string) (Entry, bool) {
	entry, ok := s.index.get(name)
	if !ok {
		return entry, false
	}
	file, ok := s.locate(name)
	return entry, ok && file.fits(entry)
}

// Touch records that the source has the archived content under a new time.
func (s *Store) Touch(name string, entry Entry) error {
	if file, ok := s.locate(name); ok {
		if err := setModTime(file.path, entry.ModTime); err != nil {
			return err
		}
	}
	return s.index.set(name, entry)
}

func setModTime(path string, seconds int64) error {
	return os.Chtimes(path, time.Time{}, time.Unix(seconds, 0))
}

var copyBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

func copyAll(to io.Writer, from io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*[128 << 10]byte)
	defer copyBuffers.Put(buffer)
	// The wrapper hides a file's WriteTo, which would make a buffer of its own.
	return io.CopyBuffer(to, struct{ io.Reader }{from}, buffer[:])
}

// Content returns what a file held at its source.
func (s *Store) Content(name string) (io.ReadCloser, error) {
	file, ok := s.locate(name)
	if !ok {
		return nil, fs.ErrNotExist
	}
	return file.open()
}

func (f diskFile) open() (io.ReadCloser, error) {
	file, err := os.Open(f.path)
	if err != nil || !f.gzipped {
		return file, err
	}
	content, err := gzip.NewReader(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, nil
}

// copyTo writes the file's original content.
func (f diskFile) copyTo(w io.Writer) (int64, error) {
	content, err := f.open()
	if err != nil {
		return 0, err
	}
	defer content.Close()
	return copyAll(w, content)
}

// describe reads the file and returns the entry it should have. The content also goes to each of also.
func (f diskFile) describe(also ...io.Writer) (Entry, error) {
	hash := sha256.New()
	size, err := f.copyTo(io.MultiWriter(append(also, hash)...))
	return Entry{Hash: [sha256.Size]byte(hash.Sum(nil)), Size: size, ModTime: f.ModTime().Unix()}, err
}

// isBadGzip tells an error in a file's content from one of the file system.
func isBadGzip(err error) bool {
	_, ofFileSystem := errors.AsType[*fs.PathError](err)
	return err != nil && !ofFileSystem
}

// What Verify finds.
var (
	errMissing = errors.New("the file is missing")
	errDamaged = errors.New("the content does not match its stored hash")
)

// Verify reads a file and compares it with its entry.
func (s *Store) Verify(name string) error {
	file, ok := s.locate(name)
	if !ok {
		return errMissing
	}
	return s.verify(name, file)
}

func (s *Store) verify(name string, file diskFile, also ...io.Writer) error {
	want, _ := s.index.get(name)
	got, err := file.describe(also...)
	if isBadGzip(err) || err == nil && got.Hash != want.Hash {
		return errDamaged
	}
	return err
}
