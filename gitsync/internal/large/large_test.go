package large

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"
)

func mustRead(t *testing.T, content []byte, size int) []byte {
	t.Helper()
	source := bytes.NewReader(content)
	got, err := Read(iotest.HalfReader(source), int64(size))
	want := content[:min(size, len(content))]
	if err != nil || !bytes.Equal(got, want) || source.Len() != len(content)-len(want) {
		t.Fatalf("read %d bytes of %d and left %d, error %v", len(got), len(want), source.Len(), err)
	}
	return got
}

func TestAnEarlierVersionSharesTheBytesOfALaterOne(t *testing.T) {
	file := bytes.Repeat([]byte("a record\n"), minBytes/8)
	later := mustRead(t, file, len(file))
	earlier := mustRead(t, file, len(file)-9)
	if &earlier[0] != &later[0] {
		t.Error("the earlier version is a copy")
	}
	if cap(earlier) > len(earlier) {
		t.Error("appending to one version writes into the other")
	}
}

func TestVersionsThatDifferAreReadAsTheyAre(t *testing.T) {
	file := bytes.Repeat([]byte("a record\n"), minBytes/8)
	kept := [][]byte{mustRead(t, file, len(file))}
	for _, at := range []int{0, 64 << 10, len(file) / 2, len(file) - 1} {
		edited := slices.Clone(file)
		edited[at] = '!'
		kept = append(kept, mustRead(t, edited, len(edited)))
	}
	mustRead(t, file, len(file))
	mustRead(t, file[:len(file)-9], len(file))
	mustRead(t, file, len(file)+9)

	broken := errors.New("broken")
	_, err := Read(io.MultiReader(bytes.NewReader(file[:99]), iotest.ErrReader(broken)), int64(len(file)))
	if !errors.Is(err, broken) {
		t.Errorf("a read that breaks off gave %v", err)
	}
	runtime.KeepAlive(kept)
}

func TestSharingKeepsNothingInMemory(t *testing.T) {
	Share(make([]byte, 2*minBytes))
	runtime.GC()
	if left := offered(2 * minBytes); len(left) > 0 {
		t.Errorf("%d versions that nobody uses are still there", len(left))
	}
}
