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
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
)

// launchd is a launch agent for each job. Unlike cron on macOS, it can use the keychain, and catches up after sleep.
type launchd struct{ label, home string }

func (l launchd) file(name string) string {
	return filepath.Join(l.home, "Library", "LaunchAgents", name+".plist")
}

// loginSession is launchd's name for the user's desktop session.
func loginSession() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func (l launchd) install(ctx context.Context, jobs []Job) error {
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
		// Over SSH there may be no desktop session. The next login loads the agent, and stopped says so meanwhile.
		_, _ = run(ctx, "", "launchctl", "bootstrap", loginSession(), l.file(name))
	}
	return nil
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
	if _, err := run(ctx, "", "launchctl", "print", loginSession()+"/"+l.label); err != nil {
		return hint.With(fmt.Errorf("the launch agent %s is not loaded", l.label),
			"log in at this Mac's desktop, and run `hubsync schedule install` there")
	}
	return nil
}
