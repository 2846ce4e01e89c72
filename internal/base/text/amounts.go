package text

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Count returns "1 file" or "3 files".
func Count[N int | int64](n N, noun string) string {
	return fmt.Sprint(n, " ", english.PluralWord(int(n), noun, ""))
}

// Bytes returns a size such as "512 B" or "3.4 MB", in powers of 1,000.
func Bytes[N int | int64 | uint64](n N) string { return humanize.Bytes(uint64(max(n, 0))) }

// Thousands returns a count with commas, such as "1,234,567".
func Thousands(n int64) string { return humanize.Comma(n) }

// Ago says roughly how long before now something happened, or "never" for the zero time.
func Ago(now, then time.Time) string {
	switch {
	case then.IsZero():
		return "never"
	case then.After(now):
		then = now // another machine's clock is ahead
	}
	// Days are the largest unit, because the periods that users set are in days.
	return humanize.CustomRelTime(then, now, "", "", []humanize.RelTimeMagnitude{
		{D: time.Minute, Format: "just now"},
		{D: 2 * time.Minute, Format: "1 minute ago"},
		{D: time.Hour, Format: "%d minutes ago", DivBy: time.Minute},
		{D: 2 * time.Hour, Format: "1 hour ago"},
		{D: 2 * humanize.Day, Format: "%d hours ago", DivBy: time.Hour},
		{D: math.MaxInt64, Format: "%d days ago", DivBy: humanize.Day},
	})
}
