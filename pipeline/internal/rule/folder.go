package rule

import (
	"io/fs"
	"path"

	"hubsync/pipeline/internal/source"
)

// ReadFolder passes each of a folder's files with an extension to read, which adds its records to the count. It lists
// the folder among the report's sources, and reports the files that cannot be read or that read refuses.
func (in *Input) ReadFolder(
	files fs.FS, dir, extension string, read func(name string, raw []byte, count *Source) error,
) {
	names, err := source.List(files, dir, extension)
	if err != nil {
		in.Unreadable(dir, err)
	}
	count := Source{Files: len(names)}
	for _, name := range names {
		raw, err := ReadFile(files, name)
		if err == nil {
			err = read(name, raw, &count)
		}
		if err != nil {
			count.Damaged++
			in.Unreadable(name, err)
		}
	}
	if count.Files > 0 {
		in.Count(path.Base(dir), count)
	}
}
