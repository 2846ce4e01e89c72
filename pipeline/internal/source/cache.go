package source

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"os"

	"hubsync/internal/atomicfile"
	"hubsync/internal/bounded"
)

// The layout's version is in the name, so a newer cache is never overwritten.
const cacheName = "sessions-v2.cache"

// maxCacheBytes is about a million calls. Files that do not fit are read again.
const maxCacheBytes = 128 << 20

// cache holds the digest of each raw file as the last run left it. It holds
// nothing that cannot be read again, so whatever is wrong with it, it is empty.
type cache struct {
	path string
	// settings covers everything besides a file's bytes that its digest depends on.
	settings string
}

func cacheAt(path string, settings ...any) cache {
	// Another build may make something else of the same row.
	program, _ := os.Executable()
	if info, err := os.Stat(program); err == nil {
		settings = append(settings, info.Size(), info.ModTime().UnixNano())
	}
	return cache{path: path, settings: fmt.Sprintln(settings...)}
}

func (c cache) load() map[string]*digest {
	data, _ := bounded.ReadPath(c.path, 2*maxCacheBytes)
	end := len(data) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil
	}
	in := gob.NewDecoder(bytes.NewReader(data[:end]))
	var settings string
	if in.Decode(&settings) != nil || settings != c.settings {
		return nil
	}
	digests := map[string]*digest{}
	for {
		d := &digest{}
		if in.Decode(d) != nil {
			return digests
		}
		digests[d.Path] = d
	}
}

func (c cache) save(digests []*digest) error {
	size := 0
	for _, d := range digests {
		size += 512
		for _, s := range d.Streams {
			size += 256 + len(s.Packed) + len(s.Requests)
		}
	}
	data := bytes.NewBuffer(make([]byte, 0, min(size, maxCacheBytes)))
	out := gob.NewEncoder(data)
	err := out.Encode(c.settings)
	for i := 0; err == nil && i < len(digests) && data.Len() < maxCacheBytes; i++ {
		err = out.Encode(digests[i])
	}
	if err != nil {
		return err
	}
	sum := crc32.ChecksumIEEE(data.Bytes())
	return atomicfile.Write(c.path, binary.LittleEndian.AppendUint32(data.Bytes(), sum), 0o600)
}
