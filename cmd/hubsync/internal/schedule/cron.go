package schedule

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/hint"
)

// cron knows its lines in the user's crontab by a comment at the end.
type cron struct{ label string }

func (c cron) install(ctx context.Context, jobs []Job) error {
	var lines []string
	for _, job := range jobs {
		line, err := cronLine(job)
		if err != nil {
			return err
		}
		lines = append(lines, line+" # "+c.label)
	}
	before, err := ReadCrontab(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(before, c.owns)
	after := slices.DeleteFunc(slices.Clone(before), c.owns)
	if at < 0 {
		at = len(after)
	}
	after = slices.Insert(after, at, lines...)
	if slices.Equal(before, after) {
		return nil
	}
	return WriteCrontab(ctx, after)
}

func (c cron) owns(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasSuffix(line, " # "+c.label) && !strings.HasPrefix(line, "#")
}

func (c cron) installed(ctx context.Context) ([]Entry, error) {
	lines, err := ReadCrontab(ctx)
	var entries []Entry
	for _, line := range lines {
		if c.owns(line) {
			words, _ := shellquote.Split(strings.ReplaceAll(line, `\%`, "%"))
			entries = append(entries, entryOf(line, words))
		}
	}
	return entries, err
}

func (cron) stopped(ctx context.Context) error {
	if _, err := exec.LookPath("crontab"); err != nil {
		return notInstalled("crontab")
	}
	// macOS starts cron by itself once there is a crontab.
	if runtime.GOOS == "darwin" || mayBeRunning(ctx, "cron", "crond", "cronie", "fcron", "dcron", "mcron") {
		return nil
	}
	return hint.With(errors.New("no cron daemon is running, so the crontab's entries never run"),
		"start it, as with `sudo service cron start`; where systemd runs, `hubsync schedule install` uses that instead")
}

func cronLine(job Job) (string, error) {
	words := []string{fmt.Sprintf("%d * * * *", job.minute)}
	if job.Nightly {
		words[0] = fmt.Sprintf("0 %d * * *", nightlyHour)
	}
	for _, variable := range job.env {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, name+"="+cronQuote(value))
	}
	for _, word := range job.Command {
		words = append(words, cronQuote(word))
	}
	for _, word := range slices.Concat(job.env, job.Command) {
		// Cron programs disagree about what a backslash means.
		if strings.ContainsAny(word, "\\\r\n") {
			return "", hint.With(fmt.Errorf("a crontab cannot hold %q", word), "use a path without backslashes and line breaks")
		}
	}
	return strings.Join(words, " "), nil
}

// cronQuote quotes for the shell, and hides % from cron, which would end the command there.
func cronQuote(word string) string {
	parts := strings.Split(word, "%")
	for i, part := range parts {
		if strings.Contains(part, "#") {
			parts[i] = "'" + strings.ReplaceAll(part, "'", `'\''`) + "'"
		} else {
			parts[i] = shellquote.Join(part)
		}
	}
	return strings.Join(parts, `\%`)
}
