package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	storyCommands["events"] = cmdEvents
	storyCommands["eventually"] = cmdEventually
}

// events FIXTURE gives each line of $WORK/FIXTURE to `hubsync hook` on the current machine,
// and collects the replies in stdout. Prompts and calls also go into the session's transcript.
func cmdEvents(ts *testscript.TestScript, _ bool, args []string) {
	m := storyOf(ts).current
	for line := range strings.Lines(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[0]))) {
		fmt.Fprint(ts.Stdout(), m.Hook([]byte(line)))
	}
}

// eventually PROGRAM [ARG]... waits for a background push by running the program until it succeeds.
func cmdEventually(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); ts.Exec(args[0], args[1:]...) != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("%s did not succeed within a minute", args[0])
		}
	}
}
