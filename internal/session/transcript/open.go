package transcript

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
)

// maxZstdWindow is 16 times what Codex compresses with. It bounds the memory that a file can ask for.
const maxZstdWindow = 32 << 20

// opened is a file's content from some offset on.
type opened struct {
	io.Reader
	file *os.File
	// plain means that nothing had to be undone, so offsets in the content are offsets on disk.
	plain    bool
	decoders []io.Closer
	given    int // bytes so far
}

// Read gives little at first, since a search wants only a few records of each file.
func (in *opened) Read(p []byte) (int, error) {
	n, err := in.Reader.Read(p[:min(len(p), max(in.given, 16<<10))])
	in.given += n
	return n, err
}

// Open returns the file's content as UTF-8, with any compression undone.
func (f File) Open() (io.ReadCloser, error) {
	in, err := f.open(0)
	if err != nil {
		return nil, err
	}
	return in, nil
}

// open stops at the size that was listed, which keeps a cursor true of a file that is still growing.
func (f File) open(offset int64) (*opened, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	in := &opened{Reader: io.NewSectionReader(file, 0, f.Size), file: file, plain: true}
	if err := in.start(filepath.Base(f.Path), offset, f.Size); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

func (in *opened) start(name string, offset, size int64) error {
	for _, ext := range slices.Backward(strings.Split(name[len(plainName(name)):], ".")) {
		if err := in.expand(strings.ToLower(ext)); err != nil {
			return err
		}
	}
	decoded, plain := text.Stream(bufio.NewReaderSize(in.Reader, 16))
	in.Reader, in.plain = decoded, in.plain && plain
	if offset > 0 && in.plain {
		in.Reader = io.NewSectionReader(in.file, offset, max(size-offset, 0))
		return nil
	}
	_, err := io.CopyN(io.Discard, in, offset)
	return err
}

func (in *opened) expand(ext string) error {
	var expanded io.ReadCloser
	switch ext {
	case "gz":
		decoder, err := gzip.NewReader(bufio.NewReaderSize(in.Reader, 64<<10))
		if err != nil {
			return err
		}
		expanded = decoder
	case "zst":
		decoder, err := zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return err
		}
		expanded = decoder.IOReadCloser()
	default:
		return nil
	}
	in.Reader, in.plain = expanded, false
	in.decoders = append(in.decoders, expanded)
	return nil
}

func (in *opened) Close() error {
	for _, decoder := range in.decoders {
		decoder.Close()
	}
	return in.file.Close()
}

// ReadAll returns what Open does, unless that is more than limit bytes.
func (f File) ReadAll(limit int64) ([]byte, error) {
	in, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return files.ReadAll(in, limit)
}
