package retention

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

const (
	// DefaultDays is how long Claude Code keeps a transcript unless cleanupPeriodDays says otherwise.
	DefaultDays = 30
	// MaxSettingsBytes is far more than a settings file holds.
	MaxSettingsBytes = 1 << 20
	// A longer period is as good as for ever, and would not fit a time.Duration.
	mostDays = 100 * 365
)

// period is how long an agent keeps transcripts.
type period struct {
	days int    // 0 if no setting gives one
	file string // the settings that say so, or else the user's
}

// Days returns this machine's shortest cleanupPeriodDays. The hub need have no checkout.
func Days(h *hub.Hub) int {
	return periodOf(h, transcript.Claude, transcriptsOf(h.Env, transcript.Claude)).days
}

// periodOf returns the shortest period in any of an agent's settings, given its transcripts.
func periodOf(h *hub.Hub, agent *transcript.Agent, files []ownFile) period {
	if agent == transcript.Claude {
		// An administrator's settings overrule all others.
		if managed := shortest(agent, period{}, ManagedSettings()); managed.days > 0 {
			return managed
		}
	}
	own := period{file: userSettings(h.Env, agent)}
	own.days = cmp.Or(daysInFile(agent, own.file), agent.Retention.Days)
	// A session cleans up other projects' transcripts too, so a project's settings can only shorten the period.
	for _, dir := range append(projectFolders(files), h.Root) {
		if filepath.IsAbs(dir) {
			dir = filepath.Join(dir, agent.Home.Default)
			own = shortest(agent, own, []string{filepath.Join(dir, "settings.json"), filepath.Join(dir, "settings.local.json")})
		}
	}
	return own
}

func shortest(agent *transcript.Agent, known period, files []string) period {
	for _, file := range files {
		if days := daysInFile(agent, file); days > 0 && (days < known.days || known.days == 0) {
			known = period{days, file}
		}
	}
	return known
}

// projectFolders returns where the sessions ran. It opens one transcript in each of the agent's folders.
func projectFolders(files []ownFile) (dirs []string) {
	told := map[string]bool{}
	for _, file := range files {
		if folder := filepath.Join(file.dir, filepath.Dir(file.name)); !told[folder] {
			dir := file.opening().Dir
			told[folder] = dir != ""
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// DaysIn returns the cleanupPeriodDays of a settings file, or 0 if it has none that is valid.
func DaysIn(settings []byte) int { return daysIn(transcript.Claude, settings) }

func daysIn(agent *transcript.Agent, settings []byte) int {
	settings, key := text.Clean(settings), agent.Retention.Setting
	// Gemini CLI has a switch beside the period, which it spells with a unit, such as 2w.
	if gjson.GetBytes(settings, strings.TrimSuffix(key, "maxAge")+"enabled").Type == gjson.False {
		return mostDays
	}
	value := gjson.GetBytes(settings, key)
	days := value.Num
	for unit, length := range map[string]float64{"h": 1.0 / 24, "d": 1, "w": 7, "m": 30} {
		if count, err := strconv.Atoi(strings.TrimSuffix(value.Str, unit)); err == nil && strings.HasSuffix(value.Str, unit) {
			days = math.Ceil(float64(count) * length)
		}
	}
	return int(min(max(days, 0), mostDays))
}

func daysInFile(agent *transcript.Agent, path string) int {
	// The client too does without a file that it cannot read.
	settings, _ := files.ReadPath(path, MaxSettingsBytes)
	return daysIn(agent, settings)
}

func userSettings(env hub.Env, agent *transcript.Agent) string {
	dir := agent.Home.Path(env)
	if moved := MovedFolders(env)[agent.Folders[0].Name]; env.PathIn(agent.Home.Variable) == "" && len(moved) > 0 {
		dir = filepath.Dir(moved[0])
	}
	return filepath.Join(dir, "settings.json")
}

// managedDir holds the settings that an administrator gives Claude Code.
var managedDir = cmp.Or(map[string]string{
	"darwin":  "/Library/Application Support/ClaudeCode",
	"windows": filepath.Join(os.Getenv("ProgramFiles"), "ClaudeCode"),
}[runtime.GOOS], "/etc/claude-code")

// ManagedSettings returns the files in which an administrator may set up Claude Code, the strongest first.
func ManagedSettings() []string {
	parts, _ := filepath.Glob(filepath.Join(managedDir, "managed-settings.d", "*.json"))
	slices.Reverse(parts)
	return append(parts, filepath.Join(managedDir, "managed-settings.json"))
}
