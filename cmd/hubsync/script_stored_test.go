package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"
)

// storedRoot is where the fleets in testdata/stored were made. Never make them again: they are what users have.
const storedRoot = "/tmp/old-fleet"

func init() { storyCommands["restore"] = cmdRestore }

// restore COMMIT replaces the story's remote, checkouts and homes with those that a release wrote. It follows `fleet`.
// Paths in names and in text files move to $WORK, also where Claude Code spells them with dashes.
func cmdRestore(ts *testscript.TestScript, _ bool, args []string) {
	fleet := storyOf(ts).fleet
	ts.Check(errors.Join(os.RemoveAll(fleet.Remote), os.RemoveAll(filepath.Join(fleet.Dir, "home"))))
	for _, m := range fleet.Machines {
		ts.Check(errors.Join(os.RemoveAll(m.Dir), os.Mkdir(m.Dir, 0o755)))
	}
	dashed := func(path string) string { return regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(path, "-") }
	moved := strings.NewReplacer(storedRoot, fleet.Dir, dashed(storedRoot), dashed(fleet.Dir))

	packed, err := os.ReadFile(filepath.Join("testdata", "stored", args[0]+".tar.gz"))
	ts.Check(err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	ts.Check(err)
	for files := tar.NewReader(unpacked); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		ts.Check(err)
		path := filepath.Join(fleet.Dir, moved.Replace(header.Name))
		switch header.Typeflag {
		case tar.TypeDir:
			ts.Check(os.MkdirAll(path, 0o755))
			continue
		case tar.TypeLink:
			ts.Check(os.Link(filepath.Join(fleet.Dir, moved.Replace(header.Linkname)), path))
			continue
		}
		content, err := io.ReadAll(files)
		ts.Check(err)
		if utf8.Valid(content) {
			content = []byte(moved.Replace(string(content)))
		}
		ts.Check(os.WriteFile(path, content, header.FileInfo().Mode()))
		ts.Check(os.Chtimes(path, header.ModTime, header.ModTime))
	}
}
