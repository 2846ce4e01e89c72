package retention

import (
	"cmp"
	"math"
	"path/filepath"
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
	// DefaultDays is how long a machine is assumed to keep its transcripts until it has told.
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

// Days returns the shortest time for which an agent in use here keeps its transcripts. The hub need have no checkout.
func Days(h *hub.Hub) int {
	days := mostDays
	for _, agent := range transcript.Agents() {
		if files := transcriptsOf(h.Env, agent); agent.Retention.Days > 0 && (agent.Usual || len(files) > 0) {
			days = min(days, periodOf(h, agent, files).days)
		}
	}
	return days
}

// periodOf returns the shortest period in any of an agent's settings, given its transcripts.
func periodOf(h *hub.Hub, agent *transcript.Agent, files []ownFile) period {
	if managed := shortest(agent, period{}, ManagedSettings(agent)); managed.days > 0 {
		return managed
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

// DaysIn returns the period in one of an agent's settings files, or 0 if it has none that is valid.
// It is a number of days, or a text with a unit, such as 2w.
func DaysIn(agent *transcript.Agent, settings []byte) int {
	settings = text.Clean(settings)
	if key := agent.Retention.Switch; key != "" && gjson.GetBytes(settings, key).Type == gjson.False {
		return mostDays
	}
	value := gjson.GetBytes(settings, agent.Retention.Setting)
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
	return DaysIn(agent, settings)
}

func userSettings(env hub.Env, agent *transcript.Agent) string {
	dir := agent.Home.Path(env)
	if moved := MovedFolders(env)[agent.Folders[0].Name]; env.PathIn(agent.Home.Variable) == "" && len(moved) > 0 {
		dir = filepath.Dir(moved[0])
	}
	return filepath.Join(dir, "settings.json")
}

// ManagedSettings returns the files in which an administrator may set up an agent, the strongest first.
func ManagedSettings(agent *transcript.Agent) []string {
	dir := agent.Retention.ManagedDir
	if dir == "" {
		return nil
	}
	parts, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json"))
	slices.Reverse(parts)
	return append(parts, filepath.Join(dir, "managed-settings.json"))
}
