package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
)

// systemd is a pair of user units for each job, for Linux systems without a cron daemon.
type systemd struct{ label, home string }

func hasSystemd(ctx context.Context) bool {
	_, err := systemctl(ctx, "show-environment")
	return err == nil
}

func systemctl(ctx context.Context, args ...string) (string, error) {
	return run(ctx, "", "systemctl", append([]string{"--user"}, args...)...)
}

func (s systemd) file(unit string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.home, ".config")), "systemd", "user", unit)
}

func (s systemd) install(ctx context.Context, jobs []Job) error {
	var timers []string
	for i, name := range entryNames(s.label) {
		var err error
		if i < len(jobs) {
			timers = append(timers, name+".timer")
			err = errors.Join(
				files.Write(s.file(name+".service"), []byte(serviceUnit(jobs[i])), 0o644),
				files.Write(s.file(name+".timer"), []byte(timerUnit(jobs[i])), 0o644))
		} else if files.Exists(s.file(name + ".timer")) {
			// If systemd cannot be reached, the timer is not running, and removing its files is enough.
			_, _ = systemctl(ctx, "disable", "--now", name+".timer")
			err = errors.Join(os.Remove(s.file(name+".timer")), os.Remove(s.file(name+".service")))
		}
		if err != nil {
			return err
		}
	}
	_, err := systemctl(ctx, "daemon-reload")
	if len(timers) == 0 {
		return nil
	}
	if err == nil {
		_, err = systemctl(ctx, append([]string{"enable", "--now"}, timers...)...)
	}
	return err
}

func serviceUnit(job Job) string {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "%", "%%")
	var words []string
	for i, word := range job.Command {
		// systemd expands variables in the arguments, and not in the program.
		if i > 0 {
			word = strings.ReplaceAll(word, "$", "$$")
		}
		words = append(words, `"`+quoted.Replace(word)+`"`)
	}
	return "[Unit]\nDescription=hubsync, " + job.When + "\n\n[Service]\nType=oneshot\nSuccessExitStatus=3\n" +
		"ExecStart=" + strings.Join(words, " ") + "\n"
}

func timerUnit(job Job) string {
	calendar := fmt.Sprintf("*-*-* *:%02d:00", job.minute)
	if job.Nightly {
		calendar = fmt.Sprintf("*-*-* %d:00:00", nightlyHour)
	}
	return "[Unit]\nDescription=hubsync, " + job.When + "\n\n[Timer]\nOnCalendar=" + calendar + "\n\n" +
		"[Install]\nWantedBy=timers.target\n"
}

func (s systemd) installed(context.Context) ([]Entry, error) {
	var entries []Entry
	for _, name := range entryNames(s.label) {
		unit, err := os.ReadFile(s.file(name + ".service"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		_, command, _ := strings.Cut(string(unit), "ExecStart=")
		command, _, _ = strings.Cut(command, "\n")
		words, _ := shellquote.Split(strings.ReplaceAll(command, "%%", "%"))
		entries = append(entries, entryOf(name+".timer: "+command, words))
	}
	return entries, nil
}

func (s systemd) stopped(ctx context.Context) error {
	for i, name := range entryNames(s.label) {
		// Only the primary has the second timer.
		if i > 0 && !files.Exists(s.file(name+".timer")) {
			return nil
		}
		if _, err := systemctl(ctx, "is-active", name+".timer"); err != nil {
			return hint.With(fmt.Errorf("the systemd timer %s is not running", name), "run `hubsync schedule install`")
		}
	}
	// The primary has work while its user is away. A system without logind ends nothing at a logout.
	linger, _ := run(ctx, "", "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger")
	if strings.TrimSpace(linger) == "Linger=no" {
		return hint.With(errors.New("the systemd timers stop when you log out, and the nightly with them"),
			"run `loginctl enable-linger`")
	}
	return nil
}
