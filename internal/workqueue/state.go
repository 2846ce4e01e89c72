package workqueue

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"hubsync/internal/bounded"
	"hubsync/internal/change"
	"hubsync/internal/hint"
	"hubsync/internal/text"
	"hubsync/internal/wrkid"
	"hubsync/internal/yamledit"
)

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

// raiseLastID adds state.yaml to the changes, unless its last_id is high enough.
func raiseLastID(set *change.Set, view fs.FS, number int) error {
	state, err := readState(view)
	if err != nil || number <= state.lastID {
		return err
	}
	content, err := state.raisedTo(number)
	set.Files = append(set.Files, change.File{Path: stateFile, Content: content})
	return err
}
