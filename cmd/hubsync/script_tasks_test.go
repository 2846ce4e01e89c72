package main

import (
	"encoding/xml"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"hubsync/internal/base/text"
)

// fakeSchtasks keeps stories out of the real Task Scheduler. It holds each task as a line `DOCUMENT # NAME` of
// $HOME/crontab, so that a story counts a machine's jobs in the same way on every system.
func fakeSchtasks() {
	file, name := filepath.Join(os.Getenv("HOME"), "crontab"), os.Args[3]
	content, _ := os.ReadFile(file) // there need be none yet
	var task, others string
	for line := range strings.Lines(string(content)) {
		if document, isNamed := strings.CutSuffix(line, " # "+name+"\n"); isNamed {
			task, _ = url.QueryUnescape(document)
		} else {
			others += line
		}
	}
	var err error
	switch os.Args[1] {
	case "/Query":
		if fmt.Print(task); task == "" {
			os.Exit(1)
		}
		return
	case "/Create":
		content, err = os.ReadFile(os.Args[5])
		others += url.QueryEscape(string(text.Clean(content))) + " # " + name + "\n"
	}
	if err != nil || os.WriteFile(file, []byte(others), 0o600) != nil {
		os.Exit(1)
	}
}

// runTask starts the first of fakeSchtasks' tasks that has the word among its arguments.
func runTask(ts *testscript.TestScript, tasks, word string) error {
	for line := range strings.Lines(tasks) {
		document, err := url.QueryUnescape(strings.Fields(line)[0])
		ts.Check(err)
		_, document, _ = strings.Cut(document, "?>") // it is no longer the UTF-16 that it declares
		var task struct {
			Command   string `xml:"Actions>Exec>Command"`
			Arguments string `xml:"Actions>Exec>Arguments"`
		}
		ts.Check(xml.Unmarshal([]byte(document), &task))
		if strings.Contains(task.Arguments, word) {
			return ts.Exec(task.Command, strings.Fields(task.Arguments)...)
		}
	}
	ts.Fatalf("there is no such task")
	return nil
}
