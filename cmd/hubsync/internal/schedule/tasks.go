package schedule

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"hubsync/internal/base/text"
)

// tasks is Windows Task Scheduler. Tasks are given as XML, because schtasks cuts a command line at 261 characters.
// A task starts hubsync itself, so that Task Scheduler shows its exit code. A wrapper that hides the window, such as
// `conhost --headless`, would drop that code.
type tasks struct{ label string }

type taskDocument struct {
	XMLName xml.Name `xml:"http://schemas.microsoft.com/windows/2004/02/mit/task Task"`
	Version string   `xml:"version,attr"`
	// Escaped is Command and Args in ASCII, if they are not. schtasks prints in a code page, which loses letters.
	Escaped  string       `xml:"RegistrationInfo>Documentation,omitempty"`
	Trigger  taskTrigger  `xml:"Triggers>CalendarTrigger"`
	Settings taskSettings `xml:"Settings"`
	Command  string       `xml:"Actions>Exec>Command"`
	Args     string       `xml:"Actions>Exec>Arguments"`
}

type taskTrigger struct {
	Repetition *taskRepetition
	Start      string `xml:"StartBoundary"`
	EveryDays  int    `xml:"ScheduleByDay>DaysInterval"`
}

type taskRepetition struct{ Interval, Duration string }

type taskSettings struct {
	DisallowStartIfOnBatteries bool
	StopIfGoingOnBatteries     bool
	StartWhenAvailable         bool
}

func taskFor(job Job) taskDocument {
	task := taskDocument{Version: "1.2", Settings: taskSettings{StartWhenAvailable: true}}
	task.Trigger = taskTrigger{Start: fmt.Sprintf("2020-01-01T%02d:00:00", nightlyHour), EveryDays: 1}
	if !job.Nightly {
		task.Trigger.Start = fmt.Sprintf("2020-01-01T00:%02d:00", job.minute)
		task.Trigger.Repetition = &taskRepetition{Interval: "PT1H", Duration: "P1D"}
	}
	var args []string
	for _, arg := range job.Command[1:] {
		args = append(args, windowsQuote(arg))
	}
	task.Command, task.Args = windowsQuote(job.Command[0]), strings.Join(args, " ")
	if strings.ContainsFunc(task.Command+task.Args, func(r rune) bool { return r >= utf8.RuneSelf }) {
		task.Escaped = url.Values{"command": {task.Command}, "args": {task.Args}}.Encode()
	}
	return task
}

// windowsQuote quotes a path, which cannot hold a quote but may end in a backslash that would escape ours.
func windowsQuote(arg string) string {
	if !strings.ContainsAny(arg, " \t") {
		return arg
	}
	return `"` + arg + arg[len(strings.TrimRight(arg, `\`)):] + `"`
}

func (t tasks) install(ctx context.Context, jobs []Job) error {
	for i, name := range entryNames(t.label) {
		var err error
		if i < len(jobs) {
			err = createTask(ctx, name, jobs[i])
		} else {
			err = deleteTask(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t tasks) installed(ctx context.Context) ([]Entry, error) {
	var entries []Entry
	for _, name := range entryNames(t.label) {
		entry, err := readTask(ctx, name)
		if err != nil {
			return nil, err
		}
		if entry != nil {
			entries = append(entries, *entry)
		}
	}
	return entries, nil
}

// stopped is always nil, since Task Scheduler cannot be turned off.
func (tasks) stopped(context.Context) error { return nil }

func createTask(ctx context.Context, name string, job Job) error {
	document, err := xml.MarshalIndent(taskFor(job), "", "  ")
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "hubsync-*.xml")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Writer(file)
	_, err = fmt.Fprintf(utf16, "<?xml version=\"1.0\" encoding=\"UTF-16\"?>\n%s\n", document)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	_, err = run(ctx, "", "schtasks", "/Create", "/TN", name, "/XML", file.Name(), "/F")
	return err
}

// readTask returns nil if there is no such task.
func readTask(ctx context.Context, name string) (*Entry, error) {
	output, err := run(ctx, "", "schtasks", "/Query", "/TN", name, "/XML")
	// The message for a missing task is translated, so only the exit code can be relied on.
	if _, missing := errors.AsType[*exec.ExitError](err); missing {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var task taskDocument
	// schtasks declares UTF-16, whatever code page it prints in.
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(string(text.Clean([]byte(output))), "?")))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if err := decoder.Decode(&task); err != nil {
		return nil, fmt.Errorf("read the task %s: %w", name, err)
	}
	if exact, _ := url.ParseQuery(task.Escaped); exact.Has("command") {
		task.Command, task.Args = exact.Get("command"), exact.Get("args")
	}
	return &Entry{
		Text:    fmt.Sprintf("task %s: %s %s", name, task.Command, task.Args),
		Program: strings.Trim(task.Command, `"`),
		Nightly: strings.HasSuffix(task.Args, " nightly"),
	}, nil
}

func deleteTask(ctx context.Context, name string) error {
	entry, err := readTask(ctx, name)
	if entry != nil {
		_, err = run(ctx, "", "schtasks", "/Delete", "/TN", name, "/F")
	}
	return err
}
