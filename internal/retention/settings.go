package retention

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tidwall/gjson"

	"hubsync/internal/bounded"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/transcript"
)

const (
	// DefaultDays is how long Claude Code keeps a transcript unless cleanupPeriodDays says otherwise.
	DefaultDays = 30
	// MaxSettingsBytes is far more than a settings file holds.
	MaxSettingsBytes = 1 << 20
	// A longer period is as good as for ever, and would not fit a time.Duration.
	mostDays = 100 * 365
)

// Days returns this machine's cleanupPeriodDays. The hub need have no checkout.
func Days(h *hub.Hub) int {
	if managed := daysInFile(managedSettings()); managed > 0 {
		return managed
	}
	days := cmp.Or(daysInFile(userSettings(h.Env)), DefaultDays)
	if h.Root == "" {
		return days
	}
	// Any session cleans up every project's transcripts, so the hub's settings can only shorten the period.
	inHub := cmp.Or(daysInFile(h.Path(".claude/settings.local.json")), daysInFile(h.Path(hub.SettingsFile)), days)
	return min(days, inHub)
}

// DaysIn returns the cleanupPeriodDays of a settings file, or 0 if it has none that is valid.
func DaysIn(settings []byte) int {
	days := gjson.GetBytes(text.Clean(settings), "cleanupPeriodDays")
	return int(min(max(days.Num, 0), mostDays))
}

func daysInFile(path string) int {
	// The client too does without a file that it cannot read.
	settings, _ := bounded.ReadPath(path, MaxSettingsBytes)
	return DaysIn(settings)
}

func userSettings(env hub.Env) string {
	dir := transcript.Claude.Home.Path(env)
	if moved := MovedFolders(env)[claudeFolder]; env.PathIn(transcript.Claude.Home.Variable) == "" && len(moved) > 0 {
		dir = filepath.Dir(moved[0])
	}
	return filepath.Join(dir, "settings.json")
}

func managedSettings() string {
	dir := "/etc/claude-code"
	switch runtime.GOOS {
	case "darwin":
		dir = "/Library/Application Support/ClaudeCode"
	case "windows":
		dir = filepath.Join(os.Getenv("ProgramFiles"), "ClaudeCode")
	}
	return filepath.Join(dir, "managed-settings.json")
}
