package workqueue

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"gopkg.in/yaml.v3"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const (
	stateFile  = hub.QueueDir + "/state.yaml"
	rangesFile = "config/work-queue/machine-ranges.yaml"
)

// allocator hands out ids above every one that it has seen in use.
type allocator struct {
	used   []int
	own    *idRange
	others []idRange
}

type idRange struct {
	Hostname string `yaml:"hostname"`
	Floor    int    `yaml:"floor"`
	Ceiling  int    `yaml:"ceiling"`
}

func (r idRange) holds(number int) bool { return r.Floor <= number && number <= r.Ceiling }

// newAllocator looks at the views and at the working tree, which may hold ids that are not published yet.
func newAllocator(h *hub.Hub, views ...fs.FS) (*allocator, error) {
	ids := &allocator{}
	views = slices.Insert(views, 0, h.WorkingTree())
	for _, view := range views {
		used, err := idsInUse(view)
		if err != nil {
			return nil, err
		}
		ids.used = append(ids.used, used...)
	}
	ranges, err := readRanges(views...)
	for _, r := range ranges {
		if owner, _ := h.Config.Lookup(r.Hostname); owner.Name == h.Machine.Name && ids.own == nil {
			ids.own = &r
		} else {
			ids.others = append(ids.others, r)
		}
	}
	return ids, err
}

func idsInUse(view fs.FS) ([]int, error) {
	names, err := listQueue(view)
	if err != nil {
		return nil, err
	}
	state, err := readState(view)
	if state.lastID > 0 {
		names.numbers = append(names.numbers, state.lastID)
	}
	return names.numbers, err
}

// above returns the number that follows those of the used ids that count for this machine.
func (a *allocator) above(used []int) int {
	next := 1
	if a.own != nil {
		next = max(next, a.own.Floor)
	}
	for _, number := range used {
		if a.own == nil || a.own.holds(number) {
			next = max(next, number+1)
		}
	}
	return next
}

// mayHave reports whether the ranges leave a number to this machine.
func (a *allocator) mayHave(number int) bool {
	if a.own != nil {
		return a.own.holds(number)
	}
	return !slices.ContainsFunc(a.others, func(r idRange) bool { return r.holds(number) })
}

func (a *allocator) next() (int, error) {
	next := a.above(a.used)
	if a.own != nil && next > a.own.Ceiling {
		return 0, hint.With(fmt.Errorf("this machine has used all its ids, %d to %d", a.own.Floor, a.own.Ceiling),
			"give %s a new range in %s", a.own.Hostname, rangesFile)
	}
	// A machine without a range must stay out of the others'.
	for _, r := range a.others {
		if a.own == nil && r.holds(next) {
			next = r.Ceiling + 1
		}
	}
	a.used = append(a.used, next)
	return next, nil
}

// maxSettingsBytes bounds state.yaml and the file of ranges.
const maxSettingsBytes = 1 << 20

// readRanges returns the ranges by floor, from the last view that has the file.
func readRanges(views ...fs.FS) ([]idRange, error) {
	var file struct {
		Machines []idRange `yaml:"machines"`
	}
	for _, view := range slices.Backward(views) {
		raw, err := files.ReadFile(view, rangesFile, maxSettingsBytes)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = yaml.Unmarshal(text.Clean(raw), &file)
		}
		for _, r := range file.Machines {
			if err == nil && (r.Hostname == "" || r.Ceiling < max(1, r.Floor)) {
				err = fmt.Errorf("%q has the range %d to %d", r.Hostname, r.Floor, r.Ceiling)
			}
		}
		if err != nil {
			return nil, hint.With(fmt.Errorf("%s: %w", rangesFile, err),
				"write it as `machines: [{hostname: NAME, floor: 1, ceiling: 4999}]`")
		}
		break
	}
	slices.SortFunc(file.Machines, func(a, b idRange) int { return a.Floor - b.Floor })
	return file.Machines, nil
}
