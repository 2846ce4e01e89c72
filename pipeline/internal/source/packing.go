package source

import "encoding/binary"

// encoder and decoder pack the cache. encoding/gob would do, but every hook
// call would pay for its start-up, and it copies what these can slice.
type encoder []byte

func (e *encoder) number(n int64) { *e = binary.AppendVarint(*e, n) }

func (e *encoder) hash(h uint64) { *e = binary.LittleEndian.AppendUint64(*e, h) }

func (e *encoder) flag(set bool) {
	if set {
		*e = append(*e, 1)
	} else {
		*e = append(*e, 0)
	}
}

func (e *encoder) bytes(b []byte) {
	e.number(int64(len(b)))
	*e = append(*e, b...)
}

func (e *encoder) text(s string) {
	e.number(int64(len(s)))
	*e = append(*e, s...)
}

// decoder returns zero values from the first thing it cannot read.
type decoder struct {
	rest   []byte
	broken bool
}

func (d *decoder) take(n int64) []byte {
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.broken = nil, true
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.rest, d.broken = nil, true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) hash() uint64 {
	if b := d.take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (d *decoder) byte() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) flag() bool { return d.byte() == 1 }

func (d *decoder) bytes() []byte { return d.take(d.number()) }

func (d *decoder) text() string { return string(d.bytes()) }
