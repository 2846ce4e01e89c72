package schedule

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// A scheduler starts a job with next to no environment. So `schedule install` saves what git, ssh and hubsync
// depend on, and the job takes it up again. It is kept in a private file, because a proxy's address
// may hold a password, and cron writes each line that it runs to the system's log.

const environmentVersion = 1

func environmentFile(log string) string { return filepath.Join(filepath.Dir(log), "schedule-env.json") }

// lastingVariables returns the settings that are the same in each of the user's shells.
func lastingVariables(env hub.Env) map[string]string {
	variables := map[string]string{
		"HUBSYNC_SSH_CONFIG": env.SSHConfig, "XDG_CACHE_HOME": env.CacheHome, "XDG_DATA_HOME": env.DataHome,
	}
	for _, agent := range transcript.Agents() {
		variables[agent.Home.Variable] = env.PathIn(agent.Home.Variable)
	}
	for name := range strings.FieldsSeq(`HUBSYNC_MACHINE XDG_CONFIG_HOME XDG_STATE_HOME GNUPGHOME GH_CONFIG_DIR
		http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY GIT_PROXY_COMMAND
		GIT_SSH GIT_SSH_COMMAND GIT_SSH_VARIANT GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM
		GIT_SSL_CAINFO GIT_SSL_CAPATH GIT_SSL_CERT GIT_SSL_KEY SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE
		GCM_CREDENTIAL_STORE`) {
		variables[name] = os.Getenv(name)
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	return variables
}

func saveEnvironment(h *hub.Hub) error {
	variables := lastingVariables(h.Env)
	// These may differ from one login to the next, and are often the only way to the user's keys.
	for name := range strings.FieldsSeq(`GIT_ASKPASS SSH_ASKPASS SSH_ASKPASS_REQUIRE SSH_AUTH_SOCK
		DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR`) {
		if value := os.Getenv(name); value != "" {
			variables[name] = value
		}
	}
	// The whole PATH, since git may start any program: git-lfs, a credential helper, gpg, a hook's tools.
	folders := filepath.SplitList(os.Getenv("PATH"))
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
	variables["PATH"] = strings.Join(folders, string(os.PathListSeparator))
	return files.SavePrivate(environmentFile(LogFile(h)), environmentVersion, variables)
}

// RestoreEnvironment gives a scheduled run the variables saved beside its log. What the scheduler set stands.
func RestoreEnvironment(log string) error {
	saved, err := files.Load[map[string]string](environmentFile(log), environmentVersion)
	for name, value := range saved {
		switch given := os.Getenv(name); {
		case name == "PATH" && given != "":
			value += string(os.PathListSeparator) + given
		case given != "":
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return err
}

// MissingVariables has a notice if the user has set variables that the scheduled jobs lack.
func MissingVariables(h *hub.Hub) []hint.Notice {
	// A file that cannot be read gives the jobs nothing either.
	saved, _ := files.Load[map[string]string](environmentFile(LogFile(h)), environmentVersion)
	var missing []string
	for name, value := range lastingVariables(h.Env) {
		if saved[name] != value && !strings.HasPrefix(name, "HUBSYNC_") {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	return []hint.Notice{{
		Message: "the scheduled jobs do not have your present " + strings.Join(missing, ", "),
		Next:    "run `hubsync schedule install`",
	}}
}

// leastEnvironment is enough for a cron line to work without the saved file.
func leastEnvironment(h *hub.Hub, program string) []string {
	folders := []string{filepath.Dir(program)}
	for _, name := range append([]string{"git", "git-lfs", "ssh"}, h.Config.Programs()...) {
		if path, err := exec.LookPath(name); err == nil && filepath.IsAbs(path) {
			folders = append(folders, filepath.Dir(path))
		}
	}
	var path []string
	for _, folder := range append(folders, "/usr/local/bin", "/usr/bin", "/bin") {
		if !slices.Contains(path, folder) {
			path = append(path, folder)
		}
	}
	env := []string{"PATH=" + strings.Join(path, string(os.PathListSeparator))}
	if hostname, _ := os.Hostname(); h.Hostname != hostname {
		env = append(env, "HUBSYNC_MACHINE="+h.Hostname)
	}
	if h.SSHConfig != "" {
		env = append(env, "HUBSYNC_SSH_CONFIG="+h.SSHConfig)
	}
	return env
}
