package text

import "time"

// Ago says roughly how long before now something happened, or "never" for the zero time.
func Ago(now, then time.Time) string {
	switch age := now.Sub(then); {
	case then.IsZero():
		return "never"
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return Count(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return Count(int(age.Hours()), "hour") + " ago"
	default:
		return Count(int(age.Hours()/24), "day") + " ago"
	}
}
