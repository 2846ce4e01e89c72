package workqueue

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// MaxItemBytes is the size of the largest item that is read.
const MaxItemBytes = 16 << 20

// Read returns the items in a view of the hub, by path. An item that is partly
// unreadable is returned as far as it goes, and reported as damage.
func Read(view fs.FS) ([]Item, []records.Damage, error) {
	names, err := listQueue(view)
	if err != nil {
		return nil, nil, err
	}
	items := make([]Item, 0, len(names.items))
	var damage []records.Damage
	for _, file := range names.items {
		item, problems := readItem(view, file)
		items, damage = append(items, item), append(damage, problems...)
	}
	return items, damage, nil
}

// readFrom returns the items whose number is at least lowest, and those that have no number.
func readFrom(view fs.FS, lowest int) (items []Item, err error) {
	names, err := listQueue(view)
	for _, file := range names.items {
		if number := IDNumber(path.Base(file)); number == 0 || number >= lowest {
			item, _ := readItem(view, file)
			items = append(items, item)
		}
	}
	return items, err
}

func readItem(view fs.FS, file string) (Item, []records.Damage) {
	content, err := files.ReadFile(view, file, MaxItemBytes)
	item, problems := parseItem(file, content)
	item.unread = err
	if err != nil {
		problems = append(problems, err.Error())
	}
	var damage []records.Damage
	for _, problem := range problems {
		damage = append(damage, records.Damage{Position: records.Position{File: file}, Cause: problem})
	}
	return item, damage
}

// listing is the queue by name alone.
type listing struct {
	items   []string
	numbers []int // of every id, also one that has only assets or a log
}

func listQueue(view fs.FS) (listing, error) {
	var names listing
	err := fs.WalkDir(view, hub.QueueDir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if number := IDNumber(entry.Name()); number > 0 {
			names.numbers = append(names.numbers, number)
		}
		attachment := hub.Within(path.Dir(file), hub.QueueDir+"/assets", hub.QueueDir+"/logs")
		switch {
		case attachment && entry.IsDir():
			return fs.SkipDir
		case !attachment && entry.Type().IsRegular() && isItemName(entry.Name()):
			names.items = append(names.items, file)
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return listing{}, fmt.Errorf("read the work queue: %w", err)
	}
	return names, nil
}

// isItemName accepts WRK-007.md, WRK-139-slug.md, WRK-TEST-X.md and reponame-143.md.
func isItemName(name string) bool {
	stem, markdown := strings.CutSuffix(strings.ToUpper(name), ".MD")
	withoutNumber := strings.TrimRight(stem, "0123456789")
	return markdown &&
		(strings.HasPrefix(stem, IDPrefix) || withoutNumber != stem && strings.HasSuffix(withoutNumber, "-"))
}
