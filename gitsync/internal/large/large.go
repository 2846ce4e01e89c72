// Package large keeps the versions of a large file from each taking memory of their own.
//
// A merge looks at a file of records on disk, in three commits and along the remote's
// history. Such a file mostly grows at its end, so most versions are the start of
// another, and can share its bytes. Nobody may write to what this package returns.
package large

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"
	"weak"

	"hubsync/internal/bounded"
)

const (
	// Content below minBytes is not worth sharing.
	minBytes = 4 << 20
	// MaxBytes is the most that is ever read. It leaves a file that has just outgrown publishing room to merge.
	MaxBytes = 64 << 20
)

// ErrTooLarge is the error for content over MaxBytes, of which nothing has been read.
var ErrTooLarge error = bounded.TooLarge{Limit: MaxBytes}

// offer is content that may be shared for as long as something else keeps it in memory.
type offer struct {
	start  weak.Pointer[byte]
	length int
}

var (
	mutex  sync.Mutex
	offers []offer
)

// Share lets later reads use the bytes of content, and returns it.
func Share(content []byte) []byte {
	if len(content) < minBytes {
		return content
	}
	mutex.Lock()
	defer mutex.Unlock()
	offers = slices.DeleteFunc(offers, func(o offer) bool { return o.start.Value() == nil })
	offers = append(offers, offer{weak.Make(&content[0]), len(content)})
	return slices.Clip(content)
}

// offered returns the first size bytes of all shared content that has as many.
func offered(size int) (starts [][]byte) {
	mutex.Lock()
	defer mutex.Unlock()
	for _, o := range offers {
		if start := o.start.Value(); start != nil && o.length >= size {
			starts = append(starts, unsafe.Slice(start, size))
		}
	}
	return starts
}

// Make returns an empty slice with room for size bytes.
func Make(size int) []byte {
	if size >= minBytes {
		// Left to itself, the collector frees the last version only after the next has been allocated.
		runtime.GC()
	}
	return make([]byte, 0, size)
}

// Read returns the next size bytes of r, or all that it has if that is less.
func Read(r io.Reader, size int64) ([]byte, error) {
	if size > MaxBytes {
		return nil, ErrTooLarge
	}
	return read(io.LimitReader(r, size), int(size))
}

func read(r io.Reader, size int) ([]byte, error) {
	var known, differing []byte
	if size >= minBytes {
		var err error
		known, differing, err = follow(r, offered(size))
		if err != nil || len(known) == size {
			return known, err
		}
	}
	content := append(append(Make(size), known...), differing...)
	n, err := fill(r, content[len(content):size])
	return Share(content[:len(content)+n]), err
}

// follow reads r for as long as it agrees with one of the candidates.
// It returns that candidate's part, and what it has read beyond.
func follow(r io.Reader, candidates [][]byte) (known, differing []byte, err error) {
	chunk := make([]byte, 64<<10)
	for len(candidates) > 0 {
		n, err := fill(r, chunk)
		if n == 0 || err != nil {
			return slices.Clip(known), nil, err
		}
		candidates = slices.DeleteFunc(candidates, func(c []byte) bool { return !bytes.HasPrefix(c[len(known):], chunk[:n]) })
		if len(candidates) == 0 {
			return known, chunk[:n], nil
		}
		known = candidates[0][:len(known)+n]
	}
	return nil, nil, nil
}

// fill is io.ReadFull for which an early end is no error.
func fill(r io.Reader, buffer []byte) (int, error) {
	n, err := io.ReadFull(r, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}

// ReadFile returns a regular file, without what is appended to it meanwhile.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return Read(file, info.Size())
}
