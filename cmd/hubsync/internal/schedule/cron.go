package schedule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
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

// mayBeRunning is false only if the system shows its processes, and none has one of the names.
func mayBeRunning(ctx context.Context, names ...string) bool {
	listing, err := run(ctx, "", "ps", "-A", "-o", "pid=", "-o", "comm=")
	if err != nil {
		listing = processesInProc() // small containers have no ps
	}
	seesOthers := false
	for line := range strings.Lines(listing) {
		id, program, _ := strings.Cut(strings.TrimSpace(line), " ")
		if slices.Contains(names, path.Base(strings.TrimSpace(program))) {
			return true
		}
		seesOthers = seesOthers || id == "1"
	}
	return !seesOthers
}

func processesInProc() string {
	var listing strings.Builder
	files, _ := filepath.Glob("/proc/[0-9]*/comm")
	for _, file := range files {
		if name, err := os.ReadFile(file); err == nil {
			fmt.Fprintf(&listing, "%s %s", filepath.Base(filepath.Dir(file)), name)
		}
	}
	return listing.String()
}

// Handwritten reports whether a cron line of the user's own runs this machine's job on the hub.
func Handwritten(ctx context.Context, h *hub.Hub) bool {
	command := "push"
	if h.IsPrimary() {
		command = "nightly"
	}
	lines, _ := ReadCrontab(ctx) // A crontab that cannot be read shows no such line.
	return slices.ContainsFunc(lines, func(line string) bool {
		words := Words(line, h.Home)
		return !strings.HasPrefix(strings.TrimSpace(line), "#") && slices.Contains(words, command) &&
			slices.ContainsFunc(words, func(word string) bool { return path.Base(word) == "hubsync" }) &&
			slices.ContainsFunc(words, func(word string) bool { return path.Clean(word) == h.Root })
	})
}

// Words cuts a command line roughly, which is enough to find the programs and folders that it names.
func Words(command, home string) []string {
	words := strings.FieldsFunc(hubpath.Slashed(command),
		func(r rune) bool { return strings.ContainsRune(" \t\n\"';&|()<>", r) })
	for i, word := range words {
		for _, spelling := range []string{"~/", "$HOME/", "${HOME}/"} {
			if rest, found := strings.CutPrefix(word, spelling); found {
				words[i] = path.Join(home, rest)
			}
		}
	}
	return words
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

// ReadCrontab returns the lines of the user's crontab.
func ReadCrontab(ctx context.Context) ([]string, error) {
	output, err := run(ctx, "", "crontab", "-l")
	if err != nil {
		// Any other failure must not pass for an empty crontab, which the next write would make true.
		if message := strings.ToLower(err.Error()); strings.Contains(message, "no crontab") ||
			strings.Contains(message, "no such file") {
			return nil, nil
		}
		return nil, err
	}
	if output == "" {
		return nil, nil
	}
	return strings.Split(strings.TrimSuffix(output, "\n"), "\n"), nil
}

// WriteCrontab replaces the user's crontab.
func WriteCrontab(ctx context.Context, lines []string) error {
	content := ""
	if len(lines) > 0 {
		content = strings.Join(lines, "\n") + "\n"
	}
	_, err := run(ctx, content, "crontab", "-")
	return err
}
