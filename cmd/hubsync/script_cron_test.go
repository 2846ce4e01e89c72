package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"hubsync/internal/base/files"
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

// fakePS shows a cron daemon, unless NO_CRON_DAEMON is set.
func fakePS() {
	fmt.Println("    1 init")
	if os.Getenv("NO_CRON_DAEMON") == "" {
		fmt.Println("  412 cron")
	}
}

// fakeSystemctl fails unless HAS_SYSTEMD is set, and then notes its calls in $HOME/systemctl.
func fakeSystemctl() {
	log := filepath.Join(os.Getenv("HOME"), "systemctl")
	if os.Getenv("HAS_SYSTEMD") == "" || files.AppendLine(log, []byte(strings.Join(os.Args[1:], " ")), 0o600) != nil {
		os.Exit(1)
	}
}

// fakeLoginctl says that the user's timers outlast a logout.
func fakeLoginctl() { fmt.Println("Linger=yes") }

// fakeClient keeps a developer's own Claude Code out of the stories. It tells CLIENT_VERSION.
func fakeClient() { fmt.Println(cmp.Or(os.Getenv("CLIENT_VERSION"), "2.1.358"), "(Claude Code)") }

// cron [WORD] runs hubsync's first scheduled job, or the one with the word. It takes a leading !.
func cmdCron(ts *testscript.TestScript, fails bool, args []string) {
	run := runCronLine
	if runtime.GOOS == "windows" {
		run = runTask
	}
	err := run(ts, ts.ReadFile(filepath.Join(ts.Getenv("HOME"), "crontab")), strings.Join(args, ""))
	if fails != (err != nil) {
		ts.Fatalf("the job ended with %v", err)
	}
}

// runCronLine starts a job as cron would: through sh, from the home folder, in a bare environment.
func runCronLine(ts *testscript.TestScript, crontab, word string) error {
	line := regexp.MustCompile(`(?m)^(?:\S+ ){5}(.*` + word + `.* # hubsync-\w+)$`).FindStringSubmatch(crontab)
	if line == nil || strings.Count(line[1], "%") != strings.Count(line[1], `\%`) {
		ts.Fatalf("the crontab has no hubsync line that cron would run whole")
	}
	return ts.Exec("env", "-i", "HOME="+ts.Getenv("HOME"), "PATH=/usr/bin:/bin", "HUBSYNC_NOW="+ts.Getenv("HUBSYNC_NOW"),
		"/bin/sh", "-c", "cd && "+strings.ReplaceAll(line[1], `\%`, "%"))
}
