package source

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"

	"hubsync/internal/atomicfile"
	"hubsync/internal/hub"
	"hubsync/internal/records"
)

// The layout's version is in the name, so a newer cache is never overwritten.
const cacheName = "sessions-v1.cache"

// maxCacheBytes is some five million calls within the horizon. Files that do not fit are read again.
const maxCacheBytes = 256 << 20

// cache holds the digest of each raw file as the last run left it. It holds
// nothing that cannot be read again, so whatever is wrong with it, it is empty.
type cache struct {
	path string
	// settings covers everything besides a file's bytes that its digest depends on.
	settings uint64
}

func cacheOf(h *hub.Hub) cache {
	settings := fmt.Sprintln(h.Root, h.Machine.Name, h.Config.Fleet(), h.Config.Hooks.AuditKeywords,
		h.Config.Hooks.ProvenanceKeywords)
	// Another build may make something else of the same row.
	program, _ := os.Executable()
	if info, err := os.Stat(program); err == nil {
		settings += fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return cache{path: h.Private("cache", cacheName), settings: hashOf([]byte(settings))}
}

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func (c cache) load() map[string]*digest {
	data, _ := os.ReadFile(c.path)
	end := len(data) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != checksum(data[:end]) {
		return nil
	}
	return c.decode(data[:end])
}

func (c cache) decode(data []byte) map[string]*digest {
	in := &decoder{rest: data}
	if in.hash() != c.settings {
		return nil
	}
	digests := map[string]*digest{}
	for len(in.rest) > 0 {
		name := in.text()
		digests[name] = decodeDigest(in)
	}
	if in.broken {
		return nil
	}
	return digests
}

func (c cache) save(digests map[string]*digest) error {
	size := 0
	for name, d := range digests {
		size += len(name) + 128
		for _, s := range d.streams {
			size += len(s.packed)
		}
	}
	out := make(encoder, 0, min(size, maxCacheBytes))
	out.hash(c.settings)
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		before := len(out)
		out.text(name)
		if digests[name].encode(&out); len(out) > maxCacheBytes {
			out = out[:before]
		}
	}
	return atomicfile.Write(c.path, binary.LittleEndian.AppendUint32(out, checksum(out)), 0o600)
}

func (d *digest) encode(out *encoder) {
	for _, n := range [...]int64{d.size, d.modTime, d.newest, int64(d.lines), int64(d.records), int64(d.damaged)} {
		out.number(n)
	}
	out.hash(d.seal)
	out.flag(d.resumable)
	out.flag(d.forgotten)
	out.number(int64(len(d.damage)))
	for _, damage := range d.damage {
		out.number(int64(damage.Line))
		out.text(damage.Cause)
	}
	out.number(int64(len(d.streams)))
	for _, s := range d.streams {
		out.text(s.session)
		out.number(int64(s.facts))
		out.bytes(s.packed)
	}
}

func decodeDigest(in *decoder) *digest {
	d := &digest{
		size: in.number(), modTime: in.number(), newest: in.number(),
		lines: int(in.number()), records: int(in.number()), damaged: int(in.number()),
		seal: in.hash(), resumable: in.flag(), forgotten: in.flag(),
	}
	for n := in.number(); n > 0 && !in.broken; n-- {
		d.damage = append(d.damage, records.Damage{Position: records.Position{Line: int(in.number())}, Cause: in.text()})
	}
	for n := in.number(); n > 0 && !in.broken; n-- {
		d.streams = append(d.streams, &stream{session: in.text(), facts: int(in.number()), packed: in.bytes()})
	}
	return d
}
