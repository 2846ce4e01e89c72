package workqueue

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// ErrNoItem means that nothing in the queue has the id.
var ErrNoItem = errors.New("no such work item")

// Named returns the items that go by a name: WRK-042, wrk-42, 42, or the end of a path such as done/WRK-042.md.
func Named(items []Item, name string) ([]Item, error) {
	ending := "/" + strings.ToLower(strings.TrimSuffix(path.Clean(filepath.ToSlash(name)), ".md")) + ".md"
	digits := strings.TrimPrefix(strings.ToUpper(name), IDPrefix)
	number := 0
	if strings.Trim(digits, "0123456789") == "" {
		number = IDNumber(IDPrefix + digits)
	}
	items = slices.DeleteFunc(slices.Clone(items), func(item Item) bool {
		hasID := number > 0 && item.Number == number || strings.EqualFold(item.ID, name)
		return !hasID && !strings.HasSuffix("/"+strings.ToLower(item.Path), ending)
	})
	if len(items) == 0 {
		return nil, hint.With(fmt.Errorf("%w: %s", ErrNoItem, name),
			"see `hubsync wrk list --all`, after `hubsync pull` if it was filed elsewhere")
	}
	return items, nil
}

// OneNamed is Named for a name that has to mean one file.
func OneNamed(items []Item, name string) (Item, error) {
	items, err := Named(items, name)
	if err != nil {
		return Item{}, err
	}
	if len(items) > 1 {
		var paths []string
		for _, item := range items {
			paths = append(paths, strings.TrimPrefix(item.Path, hub.QueueDir+"/"))
		}
		return Item{}, hint.With(fmt.Errorf("%s is in %d files: %s", name, len(items), strings.Join(paths, ", ")),
			"name the file instead of the id, such as %s", paths[0])
	}
	return items[0], nil
}
