package workqueue

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/state"
)

// counter is the queue's state.yaml.
type counter struct {
	content []byte
	lastID  int
}

func readState(view fs.FS) (counter, error) {
	content, err := files.ReadFile(view, stateFile, maxSettingsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return counter{}, nil
	}
	if err != nil {
		return counter{}, brokenState(err)
	}
	return parseState(content)
}

func parseState(content []byte) (counter, error) {
	if text.HasConflict(text.Clean(content)) {
		return counter{}, hint.With(errors.New(stateFile+" has conflict markers from a merge that was not finished"),
			"in that file, keep the higher last_id and delete the marker lines; then `git add` it")
	}
	root, err := text.ParseYAML(content)
	if err != nil {
		return counter{}, brokenState(err)
	}
	value := text.FindYAML(root, "last_id")
	if value == nil || value.Tag == "!!null" {
		return counter{content: content}, nil
	}
	// Not decoded as YAML, which takes a padded 042 for octal.
	lastID, err := strconv.Atoi(value.Value)
	if err != nil {
		lastID = IDNumber(value.Value)
		if lastID == 0 {
			return counter{}, brokenState(fmt.Errorf("line %d: last_id is %q, not a number", value.Line, value.Value))
		}
	}
	return counter{content, lastID}, nil
}

// raisedTo returns the file with a last_id of at least number.
func (s counter) raisedTo(number int) ([]byte, error) {
	if number <= s.lastID {
		return s.content, nil
	}
	content, err := text.SetYAML(s.content, []string{"last_id"}, number)
	if err != nil {
		return nil, brokenState(err)
	}
	return content, nil
}

func brokenState(err error) error {
	return hint.With(fmt.Errorf("%s: %w", stateFile, err), "correct the file, so that no id is given out twice")
}

// raiseLastID adds state.yaml to the changes, unless its last_id is high enough.
func raiseLastID(set *state.Changes, view fs.FS, number int) error {
	current, err := readState(view)
	if err != nil || number <= current.lastID {
		return err
	}
	content, err := current.raisedTo(number)
	set.Files = append(set.Files, state.Change{Path: stateFile, Content: content})
	return err
}
