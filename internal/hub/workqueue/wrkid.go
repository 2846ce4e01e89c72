package workqueue

import (
	"fmt"
	"strconv"
	"strings"
)

// This file reads and spells the ids of work items, such as WRK-007.

// IDPrefix starts every id.
const IDPrefix = "WRK-"

// maxDigits keeps a date or a timestamp from passing for an id.
const maxDigits = 7

// FormatID spells the id with that number. It returns "" for 0.
func FormatID(number int) string {
	if number == 0 {
		return ""
	}
	return fmt.Sprintf("%s%03d", IDPrefix, number)
}

// IDNumber returns N from a name that starts with WRK-N in any case, or else 0.
func IDNumber(name string) int {
	if len(name) < len(IDPrefix) || !strings.EqualFold(name[:len(IDPrefix)], IDPrefix) {
		return 0
	}
	digits := leadingDigits(name[len(IDPrefix):])
	if len(digits) > maxDigits {
		return 0
	}
	// Without digits there is no number, and Atoi returns 0.
	number, _ := strconv.Atoi(digits)
	return number
}

// CanonicalID spells WRK-7 and wrk-0007 alike. A name that holds no id comes back as it is.
func CanonicalID(name string) string {
	if ids := FindIDs(name); len(ids) > 0 && IDNumber(ids[0]) > 0 {
		return FormatID(IDNumber(ids[0]))
	}
	return name
}

// FindIDs returns the ids in text, in order, in upper case and with their digits as written.
func FindIDs(text string) (ids []string) {
	for from := 0; ; {
		// Dashes are rarer than letters, and need no folding of case.
		dash := strings.IndexByte(text[from:], '-')
		if dash < 0 {
			return ids
		}
		from += dash + 1
		start := from - len(IDPrefix)
		if start < 0 || !strings.EqualFold(text[start:from], IDPrefix) || isAlphanumeric(text, start-1) {
			continue
		}
		digits := leadingDigits(text[from:])
		if digits != "" && len(digits) <= maxDigits && !isAlphanumeric(text, from+len(digits)) {
			ids = append(ids, IDPrefix+digits)
		}
	}
}

func leadingDigits(text string) string {
	return text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
}

func isAlphanumeric(text string, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	b := text[at]
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
