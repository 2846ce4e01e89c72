package store

import (
	"context"

	"hubsync/internal/base/process"
)

// Size counts files, and the bytes that they had at their source. Compressing changes neither.
type Size struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Plus returns the sum.
func (s Size) Plus(other Size) Size { return Size{s.Files + other.Files, s.Bytes + other.Bytes} }

// Minus returns the difference.
func (s Size) Minus(other Size) Size { return Size{s.Files - other.Files, s.Bytes - other.Bytes} }

// Below reports whether either count is the smaller.
func (s Size) Below(other Size) bool { return s.Files < other.Files || s.Bytes < other.Bytes }

// Recorded adds up the index, whether or not the files are there.
func (s *Store) Recorded() Size {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	size := Size{Files: len(s.index.entries)}
	for _, entry := range s.index.entries {
		size.Bytes += entry.Size
	}
	return size
}

// Present is Recorded without the files that are missing or cut short.
func (s *Store) Present() Size {
	// A count that is cut short would pass for a loss, so it cannot be interrupted.
	sizes, _ := process.Map(context.Background(), s.Names(), func(name string) Size {
		entry, _ := s.index.get(name)
		if file, ok := s.locate(name); !ok || !file.gzipped && file.Size() < entry.Size {
			return Size{}
		}
		return Size{1, entry.Size}
	})
	var total Size
	for _, size := range sizes {
		total = total.Plus(size)
	}
	return total
}
