package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func remove(c call) error {
	c.flags()
	return c.each(os.RemoveAll)
}

func mkdir(c call) error {
	create := os.Mkdir
	if c.flags() == "p" {
		create = os.MkdirAll
	}
	return c.each(func(path string) error { return create(path, 0o755) })
}

// touch takes -t CCYYMMDDhhmm, in UTC, or -r FILE.
func touch(c call) (err error) {
	at := time.Now()
	switch c.flags() {
	case "t":
		at, err = time.Parse("200601021504", c.args[0])
		c.args = c.args[1:]
	case "r":
		var model fs.FileInfo
		if model, err = os.Stat(resolve(c.dir, c.args[0])); err == nil {
			at, c.args = model.ModTime(), c.args[1:]
		}
	}
	if err != nil {
		return err
	}
	return c.each(func(path string) error {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o644)
		return errors.Join(err, file.Close(), os.Chtimes(path, at, at))
	})
}

// eachToLast pairs each argument with the last, or with its own name in the last if that is a folder.
func (c *call) eachToLast(do func(from, to string) error) error {
	c.flags()
	last := len(c.args) - 1
	target := resolve(c.dir, c.args[last])
	c.args = c.args[:last]
	return c.each(func(from string) error {
		if info, err := os.Stat(target); err == nil && info.IsDir() {
			return do(from, filepath.Join(target, filepath.Base(from)))
		}
		return do(from, target)
	})
}

func move(c call) error { return c.eachToLast(os.Rename) }

// copyTree is cp -a.
func copyTree(c call) error {
	return c.eachToLast(func(from, to string) error {
		return filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
			target := to + strings.TrimPrefix(path, from)
			if err != nil {
				return err
			}
			if info.IsDir() {
				return os.MkdirAll(target, 0o755)
			}
			content, err := os.ReadFile(path)
			return errors.Join(err, writeLike(info, target, content))
		})
	})
}

// walk visits an argument and all below it, and gives each a name that starts with the argument.
func (c *call) walk(arg string, visit func(name string, entry fs.DirEntry) error) error {
	root := filepath.Clean(resolve(c.dir, arg))
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return visit(arg+filepath.ToSlash(strings.TrimPrefix(path, root)), entry)
	})
}

// eachFile does something with every file that an argument names or holds.
func (c *call) eachFile(do func(name string) error) (err error) {
	for _, arg := range c.args {
		err = errors.Join(err, c.walk(arg, func(name string, entry fs.DirEntry) error {
			if entry.IsDir() {
				return nil
			}
			return do(name)
		}))
	}
	return err
}

// list takes -R.
func list(c call) (err error) {
	deep := c.flags() == "R"
	if len(c.args) == 0 {
		c.args = []string{"."}
	}
	for _, arg := range c.args {
		err = errors.Join(err, c.walk(arg, func(name string, entry fs.DirEntry) error {
			if name != arg {
				fmt.Fprintln(c.out, entry.Name())
			} else if !entry.IsDir() {
				fmt.Fprintln(c.out, arg)
			}
			if name != arg && entry.IsDir() && !deep {
				return fs.SkipDir
			}
			return nil
		}))
	}
	return err
}

// find takes one folder, and then either -type f or -name PATTERN [-o -name PATTERN]...
func find(c call) error {
	return c.walk(c.args[0], func(name string, entry fs.DirEntry) error {
		if slices.ContainsFunc(c.args[1:], func(arg string) bool {
			matches, _ := filepath.Match(arg, entry.Name())
			return matches || arg == "-type" && !entry.IsDir()
		}) {
			fmt.Fprintln(c.out, name)
		}
		return nil
	})
}
