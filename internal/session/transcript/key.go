package transcript

import (
	"encoding/binary"
	"hash/crc32"
	"strconv"
)

// The constants of FNV-1a. hash/fnv would allocate for each key.
const (
	fnvOffset = 14695981039346656037
	fnvPrime  = 1099511628211
)

// keyOf returns the key of some ids. Spending is stored by key, so how a request's key is made must not change.
func keyOf(ids ...*value) Key { return Key(fnvOffset).andIDs(ids...) }

func (k Key) andIDs(ids ...*value) Key {
	var room [64]byte
	for _, id := range ids {
		spelled := room[:0]
		if id.isString() {
			spelled = append(append(append(spelled, '"'), id.bytes()...), '"')
		} else if id != nil {
			spelled = strconv.AppendUint(spelled, uint64(id.checksum()), 10)
		}
		k = k.and(spelled)
	}
	return k
}

// and returns the key of what k stands for together with parts.
func (k Key) and(parts ...[]byte) Key {
	for _, part := range parts {
		for _, b := range part {
			k = (k ^ Key(b)) * fnvPrime
		}
		k *= fnvPrime
	}
	return k
}

func (k Key) with(n int64) Key {
	var spelled [8]byte
	binary.LittleEndian.PutUint64(spelled[:], uint64(n))
	return k.and(spelled[:])
}

// withText takes in a text by its checksum, which is quicker for a long one.
func (k Key) withText(text []byte) Key { return k.with(int64(checksum(text))) }

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }
