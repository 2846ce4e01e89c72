package index

import (
	"context"
	"encoding/binary"
	"hash/crc32"

	"hubsync/internal/hub/records"
	"hubsync/internal/session/transcript"
)

// listing is the files that belong in the index.
type listing struct {
	files  map[string]*transcript.File // by path; a file of records has no Agent
	damage []records.Damage
	titles map[string]string // by session, where an agent keeps them beside the transcripts
	// checksum changes with any file's size or time, and with what is forgotten.
	checksum int64
}

func (l *listing) read(ctx context.Context, x *Index) error {
	roots, damage := x.roots()
	l.damage, l.titles = damage, transcript.Titles(ctx, x.live)
	if x.turns != "" {
		roots = append(roots, transcript.Root{Folder: transcript.HubFolder, Dir: x.turns})
	}
	found, err := transcript.List(ctx, roots)
	if err != nil {
		return err
	}
	l.damage = append(l.damage, found.Damage...)
	l.files = make(map[string]*transcript.File, len(found.Files))

	type source struct{ machine, folder, name string }
	liveSizes := map[source]int64{}
	var spelled []byte
	for _, files := range [][]transcript.File{found.Files, found.Others} {
		for i := range files {
			file := &files[i]
			from := source{file.Machine, file.Folder, file.Name}
			if !file.Archived && file.Profile == "" && x.archive != "" {
				liveSizes[from] = file.Size
			}
			// Live files are listed first. The archive's copy of one adds nothing until that is cleaned up or cut short.
			if file.Archived && !file.Earlier && file.Size <= liveSizes[from] {
				continue
			}
			l.files[file.Path] = file
			spelled = append(spelled[:0], file.Path...)
			spelled = binary.AppendVarint(binary.AppendVarint(spelled, file.Size), file.ModTime)
			l.mix(spelled)
		}
	}
	for _, digest := range x.forgotten.Digests() {
		l.mix([]byte(digest))
	}
	return nil
}

// mix adds to the checksum, in which order does not matter.
func (l *listing) mix(data []byte) {
	sum := int64(crc32.ChecksumIEEE(data))
	l.checksum += sum * (sum<<16 + 1)
}
