package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"

	"hubsync/hooks/internal/settings"
	"hubsync/hooks/profile"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// Integration is hubsync's hook, or its MCP server, in the settings that one agent uses in every folder.
// Adding or removing it keeps every other byte of the file.
type Integration struct {
	Agent    *transcript.Agent
	File     string
	IsServer bool

	env hub.Env
}

// UserHooks returns the hook of each agent on this machine, Claude Code's first.
func UserHooks(env hub.Env) (all []Integration) {
	for _, agent := range installedAgents(env) {
		all = append(all, Integration{Agent: agent, File: fileOf(env, agent, agent.Setup.HooksFile), env: env})
	}
	return all
}

// UserServers is UserHooks for the MCP server.
func UserServers(env hub.Env) (all []Integration) {
	for _, agent := range installedAgents(env) {
		file := fileOf(env, agent, agent.Setup.ServersFile)
		if agent == transcript.Claude {
			file = claudeStateFile(env)
		}
		all = append(all, Integration{Agent: agent, File: file, IsServer: true, env: env})
	}
	return all
}

// installedAgents always has Claude Code, and any other agent that has its folder or is on the PATH.
func installedAgents(env hub.Env) []*transcript.Agent {
	installed := []*transcript.Agent{transcript.Claude}
	for _, agent := range transcript.Agents() {
		home := agent.Home.Path(env)
		if agent == transcript.Claude || agent.Setup.HooksFile == "" || home == "" {
			continue
		}
		if _, err := exec.LookPath(agent.Name); err == nil || files.IsDir(home) && !profile.Made(agent, home) {
			installed = append(installed, agent)
		}
	}
	return installed
}

func fileOf(env hub.Env, agent *transcript.Agent, name string) string {
	if agent.Home.Path(env) == "" {
		return ""
	}
	return filepath.Join(agent.Home.Path(env), name)
}

// UserSettingsFile is where Claude Code keeps the settings for all of this user's sessions. It is "" without a home.
func UserSettingsFile(env hub.Env) string {
	return fileOf(env, transcript.Claude, transcript.Claude.Setup.HooksFile)
}

// claudeStateFile holds Claude Code's own state, and the MCP servers that it starts in every folder.
func claudeStateFile(env hub.Env) string {
	// Early versions kept it under this name, and the client goes on using such a file.
	if older := fileOf(env, transcript.Claude, ".config.json"); files.Exists(older) {
		return older
	}
	return filepath.Join(cmp.Or(env.PathIn(transcript.Claude.Home.Variable), env.Home), ".claude.json")
}

// Check says what Install would repair. It fails where Install would, so that a command can stop before it changes
// anything.
func (i Integration) Check() ([]hint.Notice, error) {
	before, err := readUpTo(i.File, i.settings().Limit)
	if err != nil {
		return nil, err
	}
	after, err := i.add(before)
	switch {
	case err != nil || bytes.Equal(before, after):
		return nil, err
	case i.IsServer:
		return []hint.Notice{{
			Message: i.Agent.Title + "'s sessions cannot search past ones, because `hubsync mcp` is not registered",
			Next:    i.settings().Repair,
		}}, nil
	}
	return i.settings().Check(before, i.registrations())
}

// Install adds what is missing.
func (i Integration) Install(ctx context.Context) error {
	if i.File == "" {
		return hint.With(errors.New("this user has no home folder"), "set HOME or %s", i.Agent.Home.Variable)
	}
	return i.edit(ctx, i.add)
}

// Uninstall undoes Install. Its notices say what that costs the user's own entries.
func (i Integration) Uninstall(ctx context.Context) (changed bool, notices []hint.Notice, err error) {
	if !files.Exists(i.File) {
		return false, nil, nil
	}
	file, losesTrust := i.settings(), false
	err = i.edit(ctx, func(before []byte) (after []byte, err error) {
		if i.IsServer {
			after, err = file.RemoveServer(before)
		} else {
			after, err = file.Remove(before, func(entry Entry) bool { return entry.Ours })
			losesTrust = file.LosesTrust(before)
		}
		changed = !bytes.Equal(before, after)
		return after, err
	})
	if losesTrust && err == nil {
		notices = []hint.Notice{{
			Message: "some of your own hooks have moved in " + i.File + ", so " + i.Agent.Title + " no longer trusts them",
			Next:    i.Agent.Setup.HowToTrust,
		}}
	}
	return changed && err == nil, notices, err
}

// Trust returns the step that the user must take before the agent runs the hook, unless it is known to be taken.
// hubsync never takes it for them. Files that cannot be read are left for Check to report.
func (i Integration) Trust() []hint.Notice {
	setup := i.Agent.Setup
	if setup.SwitchFile != "" {
		file := i.settings()
		file.Name = fileOf(i.env, i.Agent, setup.SwitchFile)
		content, _ := readSettings(file.Name)
		if key := file.SwitchedOff(content); key != "" {
			return []hint.Notice{{
				Message: i.Agent.Title + " gets no lessons and no command is refused, because " + key + " turns the hook off",
				Next:    "remove that key from " + file.Name,
			}}
		}
	}
	if setup.TrustFile != "" {
		content, _ := readSettings(i.File)
		approvals, _ := readSettings(fileOf(i.env, i.Agent, setup.TrustFile))
		if lacks, _ := i.settings().LacksTrust(content, approvals); !lacks {
			return nil
		}
	}
	if setup.Trust == "" {
		return nil
	}
	return []hint.Notice{{Message: setup.Trust, Next: setup.HowToTrust}}
}

func (i Integration) add(content []byte) ([]byte, error) {
	if i.IsServer {
		return i.settings().AddServer(content)
	}
	return i.settings().Register(content, i.registrations())
}

// registrations never block: a missing hubsync must not stop calls in the user's other projects.
func (i Integration) registrations() (wanted []settings.Registration) {
	for _, event := range i.Agent.Setup.Events {
		wanted = append(wanted, settings.Registration{Subscription: event})
	}
	if i.Agent != transcript.Claude {
		return wanted
	}
	var config hub.Config
	// Sessions in a subfolder of the user's hub get its tutorials through these entries. A hub that cannot be read
	// has none, and one in the data folder has no sessions.
	h, _ := hub.LocateUserHub(i.env)
	if h != nil && !files.Holds(i.env.DataDir(), h.Root) && loadConfig(h, false) == nil {
		config = h.Config
	}
	return registrations(config, on(transcript.PreToolUse, subagentAndSkillTools+"|"+shellTools))
}

func (i Integration) isClaudesState() bool { return i.IsServer && i.Agent == transcript.Claude }

func (i Integration) settings() settings.File {
	file := settings.File{Name: i.File, Agent: i.Agent, Limit: settings.MaxFileBytes, Repair: "run `hubsync doctor --fix`"}
	if i.isClaudesState() {
		file.Limit = maxStateBytes
	}
	return file
}

func (i Integration) edit(ctx context.Context, edit func([]byte) ([]byte, error)) error {
	if i.isClaudesState() {
		unlock, err := lockAsClient(ctx, i.File)
		if err != nil {
			return err
		}
		defer unlock()
	}
	// Users keep keys in these files, and the agent writes to them too.
	return files.Update(i.File, i.settings().Limit, 0o600, edit)
}

// readSettings takes a missing file for an empty one.
func readSettings(path string) ([]byte, error) { return readUpTo(path, settings.MaxFileBytes) }

func readUpTo(path string, limit int64) ([]byte, error) {
	content, err := files.ReadPath(path, limit)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, hint.With(fmt.Errorf("%s cannot be read: %w", path, err), "repair the file; nothing was changed")
	}
	return content, nil
}
