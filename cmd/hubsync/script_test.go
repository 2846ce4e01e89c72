package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestMain(m *testing.M) {
	testscript.Main(isolated{m}, map[string]func(){
		"hubsync": main, "crontab": fakeCrontab, "ps": fakePS, "systemctl": fakeSystemctl, "claude": fakeClient,
		"loginctl": fakeLoginctl, "schtasks": fakeSchtasks,
	})
}

type isolated struct{ *testing.M }

func (m isolated) Run() int { return fleettest.Main(m.M) }

// TestStories runs the user stories in testdata/script/AREA/*.txtar.
func TestStories(t *testing.T) {
	areas, err := os.ReadDir("testdata/script")
	require.NoError(t, err)
	for _, area := range areas {
		t.Run(area.Name(), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, storyParams(t, area.Name()))
		})
	}
}

func storyParams(t *testing.T, area string) testscript.Params {
	return testscript.Params{
		Dir:                 forThisSystem(t, filepath.Join("testdata/script", area)),
		RequireExplicitExec: true,
		Cmds:                storyCommands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("WORK", filepath.ToSlash(env.WorkDir)) // so that it can stand in JSON and in a shell's script
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("USERPROFILE", env.Getenv("HOME"))
			// These are hubsync's own folders below a home, which differ from system to system.
			env.Setenv("DATA", filepath.ToSlash(hub.Env{Home: "."}.DataDir()))
			env.Setenv("CACHE", filepath.ToSlash(hub.Env{Home: "."}.CacheDir()))
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			env.Setenv("GIT_CEILING_DIRECTORIES", env.WorkDir)
			env.Setenv("HUBSYNC_MACHINE", "alpha")
			env.Setenv("HUBSYNC_NOW", fleettest.Start.Format(time.RFC3339))
			env.Setenv("TZ", "UTC")
			env.Setenv("MSYSTEM", "MINGW64") // on Windows, the stories' user types in Git Bash
			env.Values[storyKey{}] = &story{servers: map[string]*fleettest.Server{}}
			return nil
		},
	}
}

// forThisSystem returns the folder of stories. On Windows it returns a copy, in which a / in the output that a story
// expects also matches a \.
func forThisSystem(t *testing.T, dir string) string {
	if runtime.GOOS != "windows" {
		return dir
	}
	stories, err := os.ReadDir(dir)
	require.NoError(t, err)
	copies, expectations := t.TempDir(), regexp.MustCompile(`(?m)^(! )?(stdout|stderr) .*`)
	for _, file := range stories {
		story, err := os.ReadFile(filepath.Join(dir, file.Name()))
		require.NoError(t, err)
		story = expectations.ReplaceAllFunc(story, func(line []byte) []byte {
			return bytes.ReplaceAll(line, []byte("/"), []byte(`[/\\]+`))
		})
		require.NoError(t, os.WriteFile(filepath.Join(copies, file.Name()), story, 0o600))
	}
	return copies
}

// storyCommands are the words that stories have beside testscript's own.
var storyCommands = map[string]func(*testscript.TestScript, bool, []string){
	"fleet":   cmdFleet,
	"clone":   cmdClone,
	"on":      cmdOn,
	"clock":   cmdClock,
	"put":     cmdPut,
	"program": cmdProgram,
	"append":  cmdAppend,
	"exits":   cmdExits,
	"json":    cmdJSON,
}

type storyKey struct{}

type story struct {
	fleet   *fleettest.Fleet
	current *fleettest.Machine
	servers map[string]*fleettest.Server
}

func storyOf(ts *testscript.TestScript) *story { return ts.Value(storyKey{}).(*story) }

// scriptT lets a fleet fail a story.
type scriptT struct{ *testscript.TestScript }

func (scriptT) Helper()            {}
func (t scriptT) Cleanup(f func()) { t.Defer(f) }
func (t scriptT) TempDir() string {
	dir, err := os.MkdirTemp(t.Getenv("WORK"), "temp")
	t.Check(err)
	return dir
}

// fleet NAME... creates $WORK/origin.git and a clone $WORK/NAME for each name, and moves to the first.
func cmdFleet(ts *testscript.TestScript, _ bool, names []string) {
	f := fleettest.NewIn(scriptT{ts}, ts.Getenv("WORK"), names...)
	binary, err := exec.LookPath("hubsync")
	ts.Check(err)
	f.Binary, storyOf(ts).fleet = binary, f
	if len(names) > 0 {
		cmdOn(ts, false, names[:1])
	}
}

// clone NAME [OPTION]... adds a machine with a fresh clone, and moves to it.
func cmdClone(ts *testscript.TestScript, _ bool, args []string) {
	storyOf(ts).fleet.Clone(args[0], args[1:]...)
	cmdOn(ts, false, args[:1])
}

// on NAME moves to a machine: its checkout, home, name and clock.
func cmdOn(ts *testscript.TestScript, _ bool, args []string) {
	m := storyOf(ts).fleet.Machine(args[0])
	storyOf(ts).current = m
	for _, variable := range m.Identity() {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
	ts.Check(ts.Chdir(m.Dir))
}

// clock TIME sets the current machine's clock, which also dates its commits.
func cmdClock(ts *testscript.TestScript, _ bool, args []string) {
	now, err := time.Parse(time.RFC3339, args[0])
	ts.Check(err)
	if m := storyOf(ts).current; m != nil {
		m.Now = now
	}
	for _, name := range []string{"HUBSYNC_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"} {
		ts.Setenv(name, args[0])
	}
}

// put FIXTURE PATH copies $WORK/FIXTURE, a file or a folder's contents, to PATH.
func cmdPut(ts *testscript.TestScript, _ bool, args []string) {
	source := filepath.Join(ts.Getenv("WORK"), args[0])
	ts.Check(filepath.Walk(source, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		target := filepath.Join(ts.MkAbs(args[1]), strings.TrimPrefix(path, source))
		ts.Check(os.MkdirAll(filepath.Dir(target), 0o755))
		return os.WriteFile(target, []byte(ts.ReadFile(path)), info.Mode())
	}))
}

// program FIXTURE PATH makes a program of the shell script $WORK/FIXTURE.
func cmdProgram(ts *testscript.TestScript, _ bool, args []string) {
	fleettest.WriteScript(scriptT{ts}, ts.MkAbs(args[1]), ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[0])))
}

// append PATH LINE... adds lines to a file, creating it and its folder.
func cmdAppend(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	ts.Check(err)
	_, err = fmt.Fprintln(file, strings.Join(args[1:], "\n"))
	ts.Check(errors.Join(err, file.Close()))
}

// exits CODE PROGRAM [ARG]... is exec that requires an exit code.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json FILE PATH VALUE [PATH VALUE]... requires FILE, or stdout, to be one JSON document
// with these values at these gjson paths.
func cmdJSON(ts *testscript.TestScript, _ bool, args []string) {
	if len(args)%2 == 0 {
		ts.Fatalf("a path has no value; quote one that holds #, which starts a comment")
	}
	document := ts.ReadFile(args[0])
	if !gjson.Valid(document) {
		ts.Fatalf("%s is not one JSON document", args[0])
	}
	for i := 1; i < len(args); i += 2 {
		got := gjson.Get(document, args[i])
		if got.Type == gjson.JSON {
			got = got.Get("@ugly")
		}
		want := args[i+1]
		if got.String() != want && (!filepath.IsAbs(want) || got.String() != filepath.FromSlash(want)) {
			ts.Fatalf("%s is %s, want %s", args[i], got, want)
		}
	}
}
