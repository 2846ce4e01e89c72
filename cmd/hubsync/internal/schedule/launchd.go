package schedule

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
)

// launchd is a launch agent for each job. Unlike cron on macOS, it can use the keychain, and catches up after sleep.
type launchd struct {
	label, home string
	patience    time.Duration // for a job that is stopping
}

// launchdKillsWithin is a little more than the 20 seconds that launchd gives a job to stop.
const launchdKillsWithin = 25 * time.Second

func (l launchd) file(name string) string {
	return filepath.Join(l.home, "Library", "LaunchAgents", name+".plist")
}

// loginSession is launchd's name for the user's desktop session.
func loginSession() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func (l launchd) install(ctx context.Context, jobs []Job) error {
	var failures error
	for i, name := range entryNames(l.label) {
		if files.Exists(l.file(name)) {
			_, _ = run(ctx, "", "launchctl", "bootout", loginSession()+"/"+name) // it fails for an agent that is not loaded
			if err := os.Remove(l.file(name)); err != nil {
				return err
			}
		}
		if i >= len(jobs) {
			continue
		}
		if err := files.Write(l.file(name), []byte(agentFor(name, jobs[i])), 0o644); err != nil {
			return err
		}
		failures = errors.Join(failures, l.load(ctx, name))
	}
	return failures
}

// load has launchd take up an agent. It refuses while the agent's former self is still stopping, so load tries again.
func (l launchd) load(ctx context.Context, name string) error {
	// Over SSH there may be no desktop session. The next login loads the agent, and stopped says so meanwhile.
	if !isLoaded(ctx, loginSession()) {
		return nil
	}
	for deadline := time.Now().Add(l.patience); ; time.Sleep(l.patience / 100) {
		_, err := run(ctx, "", "launchctl", "bootstrap", loginSession(), l.file(name))
		if err == nil || ctx.Err() != nil {
			return err
		}
		if time.Now().After(deadline) {
			return hint.With(fmt.Errorf("load the launch agent %s: %w", name, err),
				"allow hubsync under Login Items in System Settings, and run `hubsync schedule install` again")
		}
	}
}

func isLoaded(ctx context.Context, target string) bool {
	_, err := run(ctx, "", "launchctl", "print", target)
	return err == nil
}

func agentFor(name string, job Job) string {
	var arguments strings.Builder
	for _, word := range job.Command {
		fmt.Fprintf(&arguments, "    <string>%s</string>\n", html.EscapeString(word))
	}
	when := fmt.Sprintf("<key>Minute</key><integer>%d</integer>", job.minute)
	if job.Nightly {
		when = fmt.Sprintf("<key>Hour</key><integer>%d</integer>%s", nightlyHour, when)
	}
	return fmt.Sprintf(xml.Header+`<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>StartCalendarInterval</key><dict>%s</dict>
</dict>
</plist>
`, name, arguments.String(), when)
}

func (l launchd) installed(context.Context) ([]Entry, error) {
	var entries []Entry
	for _, name := range entryNames(l.label) {
		content, err := os.ReadFile(l.file(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		var agent struct {
			Arguments []string `xml:"dict>array>string"`
		}
		_ = xml.Unmarshal(content, &agent) // an agent that cannot be read has no program, which doctor reports
		entries = append(entries, entryOf("launch agent "+name+": "+shellquote.Join(agent.Arguments...), agent.Arguments))
	}
	return entries, nil
}

func (l launchd) stopped(ctx context.Context) error {
	for i, name := range entryNames(l.label) {
		// Only the primary has the second agent.
		if (i == 0 || files.Exists(l.file(name))) && !isLoaded(ctx, loginSession()+"/"+name) {
			return hint.With(fmt.Errorf("the launch agent %s is not loaded", name),
				"log in at this Mac's desktop, and run `hubsync schedule install` there")
		}
	}
	return nil
}

// GuardedFolders has a notice for each of the folders that the system may refuse to a scheduled job,
// though a terminal can read it.
func GuardedFolders(system, home string, folders ...string) (notices []hint.Notice) {
	if system != "darwin" {
		return nil
	}
	guarded := []string{"/Volumes"}
	for _, name := range []string{
		"Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage",
	} {
		guarded = append(guarded, home+"/"+name)
	}
	for _, guard := range guarded {
		if i := slices.IndexFunc(folders, func(folder string) bool { return files.Holds(guard, folder) }); i >= 0 {
			notices = append(notices, hint.Notice{
				Message: fmt.Sprintf("macOS may keep the scheduled jobs out of %s, which holds %s", guard, folders[i]),
				Next:    "give hubsync Full Disk Access under Privacy & Security in System Settings, or move that folder",
			})
		}
	}
	return notices
}
