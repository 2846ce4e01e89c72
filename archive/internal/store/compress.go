package store

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"hubsync/internal/base/files"
)

// Compressible reports whether a file is stored plain, and its compressed name is free and short enough.
func (s *Store) Compressible(name string) bool {
	file, ok := s.locate(name)
	return ok && !file.gzipped && !strings.HasSuffix(name, gzSuffix) && !s.index.has(name+gzSuffix) &&
		len(file.Name()+gzSuffix) <= longestName
}

// UnzipBookkeeping undoes what a `gzip -r` of the whole archive did to each machine's hashes and status.
func UnzipBookkeeping(archive string) error {
	bookkeeping := filepath.Join(archive, Bookkeeping)
	zipped, err := fs.Glob(os.DirFS(bookkeeping), "*/*"+gzSuffix)
	if files.Exists(filepath.Join(bookkeeping, forgottenFile+gzSuffix)) {
		zipped = append(zipped, forgottenFile+gzSuffix)
	}
	for _, name := range zipped {
		file := diskFile{path: filepath.Join(bookkeeping, name), gzipped: true}
		plain := strings.TrimSuffix(file.path, gzSuffix)
		if files.Exists(plain) {
			continue
		}
		// What is left of a damaged file is for its reader to use or report.
		var content bytes.Buffer
		if _, err := file.copyTo(&content); err != nil && !isBadGzip(err) {
			return err
		}
		if err := files.Write(plain, content.Bytes(), fileMode); err != nil {
			return err
		}
		err = cmp.Or(err, os.Remove(file.path))
	}
	return err
}

// Compress replaces a file with NAME.gz, and returns the size of that. It
// checks the file against its hash first, and the result again afterwards.
func (s *Store) Compress(name string) (int64, error) {
	plain, ok := s.locate(name)
	if !ok {
		return 0, errMissing
	}
	if err := s.makeFolder("."); err != nil {
		return 0, err
	}
	packed := diskFile{path: s.partialPath(name, "compress"), gzipped: true}
	defer os.Remove(packed.path)
	err := s.pack(name, plain, packed.path)
	if err == nil {
		packed.FileInfo, err = os.Stat(packed.path)
	}
	if err == nil {
		err = s.verify(name, packed)
	}
	if err == nil {
		err = s.install(name, packed)
	}
	if err != nil {
		return 0, err
	}
	return packed.Size(), os.Remove(plain.path)
}

func (s *Store) pack(name string, plain diskFile, to string) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	entry, _ := s.index.get(name)
	packer := gzip.NewWriter(file)
	packer.ModTime = time.Unix(entry.ModTime, 0)
	return cmp.Or(s.verify(name, plain, packer), packer.Close(), file.Sync(), file.Close(), setModTime(to, entry.ModTime))
}

// install moves the compressed file into place. A NAME.gz that is there
// already, from `gzip -k` or an interrupted run, is kept if it differs.
func (s *Store) install(name string, packed diskFile) error {
	target := s.path(name + gzSuffix)
	if info, err := os.Lstat(target); err == nil {
		earlier := diskFile{FileInfo: info, path: target, gzipped: true}
		if !info.Mode().IsRegular() || s.verify(name, earlier) != nil {
			if err := s.clear(target); err != nil {
				return err
			}
		}
	}
	return files.Rename(packed.path, target)
}
