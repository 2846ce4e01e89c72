package workqueue

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"hubsync/internal/bounded"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/wrkid"
	"hubsync/internal/yamledit"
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

// newAllocator looks at the view and at the working tree, which may hold ids that are not published yet.
func newAllocator(h *hub.Hub, view fs.FS) (*allocator, error) {
	ids := &allocator{}
	for _, files := range []fs.FS{view, h.WorkingTree()} {
		used, err := idsInUse(files)
		if err != nil {
			return nil, err
		}
		ids.used = append(ids.used, used...)
	}
	ranges, err := readRanges(h.WorkingTree(), view)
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
		raw, err := bounded.ReadFile(view, rangesFile, maxSettingsBytes)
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

// state is the queue's state.yaml.
type state struct {
	content []byte
	lastID  int
}

func readState(view fs.FS) (state, error) {
	content, err := bounded.ReadFile(view, stateFile, maxSettingsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return state{}, nil
	}
	if err != nil {
		return state{}, brokenState(err)
	}
	return parseState(content)
}

func parseState(content []byte) (state, error) {
	if text.HasConflict(text.Clean(content)) {
		return state{}, hint.With(errors.New(stateFile+" has conflict markers from a merge that was not finished"),
			"in that file, keep the higher last_id and delete the marker lines; then `git add` it")
	}
	root, err := yamledit.Parse(content)
	if err != nil {
		return state{}, brokenState(err)
	}
	value := yamledit.Find(root, "last_id")
	if value == nil || value.Tag == "!!null" {
		return state{content: content}, nil
	}
	// Not decoded as YAML, which takes a padded 042 for octal.
	lastID, err := strconv.Atoi(value.Value)
	if err != nil {
		lastID = wrkid.Number(value.Value)
		if lastID == 0 {
			return state{}, brokenState(fmt.Errorf("line %d: last_id is %q, not a number", value.Line, value.Value))
		}
	}
	return state{content, lastID}, nil
}

// raisedTo returns the file with a last_id of at least number.
func (s state) raisedTo(number int) ([]byte, error) {
	if number <= s.lastID {
		return s.content, nil
	}
	content, err := yamledit.Set(s.content, []string{"last_id"}, number)
	if err != nil {
		return nil, brokenState(err)
	}
	return content, nil
}

func brokenState(err error) error {
	return hint.With(fmt.Errorf("%s: %w", stateFile, err), "correct the file, so that no id is given out twice")
}
