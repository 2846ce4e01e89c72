package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { storyCommands["cron"] = cmdCron }

// fakeCrontab stands in for crontab, which ignores $HOME and would edit the developer's own. It keeps $HOME/crontab.
func fakeCrontab() {
	file := filepath.Join(os.Getenv("HOME"), "crontab")
	content, err := os.ReadFile(file)
	switch {
	case os.Getenv("CRONTAB_DENIED") != "":
		err = os.ErrPermission
	case os.Args[1] == "-":
		content, err = io.ReadAll(os.Stdin)
		if err == nil {
			err = os.WriteFile(file, content, 0o600)
		}
	case err != nil:
		err = fmt.Errorf("no crontab for %s", os.Getenv("HUBSYNC_MACHINE"))
	default:
		_, err = os.Stdout.Write(content)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// cron runs hubsync's crontab line as cron would: through sh, from the home folder, in a bare environment.
func cmdCron(ts *testscript.TestScript, _ bool, _ []string) {
	home := ts.Getenv("HOME")
	line := regexp.MustCompile(
		`(?m)^(?:\S+ ){5}(.* # hubsync-\w+)$`).FindStringSubmatch(ts.ReadFile(filepath.Join(home, "crontab")))
	if line == nil || strings.Count(line[1], "%") != strings.Count(line[1], `\%`) {
		ts.Fatalf("the crontab has no hubsync line that cron would run whole")
	}
	ts.Check(ts.Exec("env", "-i", "HOME="+home, "PATH=/usr/bin:/bin", "HUBSYNC_NOW="+ts.Getenv("HUBSYNC_NOW"),
		"/bin/sh", "-c", "cd && "+strings.ReplaceAll(line[1], `\%`, "%")))
}
