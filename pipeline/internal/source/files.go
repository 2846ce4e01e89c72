package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/klauspost/compress/gzip"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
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
func Unshared(
	ctx context.Context,
	h *hub.Hub,
	folder string,
	visit func(name, machine string, content []byte),
) ([]records.Damage, error) {
	// Load reports the folders that cannot be listed.
	files, _, err := finder{h, towardsUnshared}.find(ctx)
	var damage []records.Damage
	for _, file := range slices.DeleteFunc(files, func(f rawFile) bool { return f.unshared() != folder }) {
		content, err := file.content()
		if err != nil {
			damage = append(damage, unreadable(file.name, err))
		}
		visit(file.name, file.machine, content)
	}
	return damage, err
}
