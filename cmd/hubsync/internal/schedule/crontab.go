package schedule

import (
	"context"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// ReadCrontab returns the lines of the user's crontab.
func ReadCrontab(ctx context.Context) ([]string, error) {
	output, err := run(ctx, "", "crontab", "-l")
	if err != nil {
		// Any other failure must not pass for an empty crontab, which the next write would make true.
		message := strings.ToLower(err.Error())
		if strings.Contains(message, "no crontab") || strings.Contains(message, "no such file") {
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
	words := strings.FieldsFunc(files.Slashed(command),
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
