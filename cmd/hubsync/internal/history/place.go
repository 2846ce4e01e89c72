package history

import (
	"fmt"
	"strconv"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

// location is a parsed place.
type location struct {
	id, part string
	line     int // 0 for none
}

// CheckPlace fails for what cannot be a place, whatever sessions there are.
func CheckPlace(typed string) error {
	_, err := parsePlace(typed)
	return err
}

func parsePlace(typed string) (at location, err error) {
	ref, line, hasLine := strings.Cut(strings.TrimSpace(typed), ":")
	at.id, at.part, _ = strings.Cut(ref, "/")
	if !hasLine {
		return at, nil
	}
	at.line, err = strconv.Atoi(line)
	if err != nil || at.line < 1 {
		err = fmt.Errorf("%q is not the number of a line", text.Cut(line, 40))
		return at, hint.With(err, "write the place as ID or ID:LINE, with lines counted from 1")
	}
	return at, nil
}

// place spells a location, as parsePlace reads it.
func place(ref string, line int) string { return fmt.Sprintf("%s:%d", text.Line(ref), line) }
