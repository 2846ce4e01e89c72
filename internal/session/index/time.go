package index

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/records"
)

// parseSpan returns where a typed time begins and ends. A date lasts its whole day; anything else is one moment.
func parseSpan(flag, typed string, now time.Time) (start, end time.Time, err error) {
	if strings.TrimSpace(typed) == "" {
		return start, end, nil
	}
	moment, err := records.ParseTimeIn(typed, now.Location())
	if err == nil {
		if strings.Contains(typed, ":") || moment.Format(time.TimeOnly) != "00:00:00" {
			return moment, moment, nil
		}
		return moment, moment.AddDate(0, 0, 1), nil
	}
	// A long number is a mistyped date, such as 20311304, and not so many days.
	days, _ := strconv.Atoi(typed)
	if age, ok := ParseAge(typed); ok && days < 100_000 {
		return now.Add(-age), now.Add(-age), nil
	}
	return start, end, hint.With(fmt.Errorf("%s is %q, which is neither an age nor a date", flag, typed),
		"write it like 36h, 7d, 12w or 2031-03-04")
}

// ParseAge reads a number with a unit. A bare number is days. Minutes need their seconds, since 6m may mean months.
func ParseAge(typed string) (age time.Duration, ok bool) {
	const day, longest = 24 * time.Hour, 200 * 365 * 24 * time.Hour
	spelled := strings.ToLower(strings.TrimSpace(typed))
	number := strings.TrimRight(spelled, "dwy")
	unit := map[string]time.Duration{"": day, "d": day, "w": 7 * day, "y": 365 * day}[spelled[len(number):]]
	if n, err := strconv.ParseFloat(number, 64); err == nil && unit > 0 && n >= 0 {
		return time.Duration(min(n*float64(unit), float64(longest))), true
	}
	age, err := time.ParseDuration(spelled)
	return age, err == nil && age >= 0 && !strings.HasSuffix(spelled, "m")
}
