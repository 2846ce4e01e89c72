package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/interp"
)

func cat(c call) error {
	if len(c.args) == 0 {
		_, err := io.Copy(c.out, c.in)
		return err
	}
	return c.each(func(path string) error {
		content, err := os.ReadFile(path)
		if err == nil {
			_, err = c.out.Write(content)
		}
		return err
	})
}

// lines reads the files that the arguments name, or else the input.
func (c *call) lines() ([]string, error) {
	var all bytes.Buffer
	err := cat(call{dir: c.dir, in: c.in, out: &all, args: c.args})
	return slices.Collect(strings.Lines(all.String())), err
}

func (c *call) print(lines []string) error {
	_, err := io.WriteString(c.out, strings.Join(lines, ""))
	return err
}

// grep takes -c, -l, -o, -q, -r and -v, and a pattern as Go writes it.
func grep(c call) error {
	flags := c.flags()
	pattern, err := regexp.Compile(c.args[0])
	if err != nil {
		return err
	}
	var found []string
	search := func(files ...string) error {
		lines, err := (&call{dir: c.dir, in: c.in, args: files}).lines()
		lines = slices.DeleteFunc(lines, func(line string) bool {
			return pattern.MatchString(strings.TrimSuffix(line, "\n")) == strings.Contains(flags, "v")
		})
		for i, line := range lines {
			if strings.Contains(flags, "o") {
				lines[i] = pattern.FindString(line) + "\n"
			}
		}
		if len(lines) > 0 && strings.Contains(flags, "l") {
			lines = []string{files[0] + "\n"}
		}
		found = append(found, lines...)
		return err
	}
	if c.args = c.args[1:]; len(c.args) == 0 {
		err = search()
	} else {
		err = c.eachFile(func(name string) error { return search(name) })
	}
	if strings.Contains(flags, "c") {
		fmt.Fprintln(c.out, len(found))
	} else if !strings.Contains(flags, "q") {
		err = errors.Join(err, c.print(found))
	}
	if err == nil && len(found) == 0 {
		return interp.ExitStatus(1)
	}
	return err
}

// head takes -n LINES.
func head(c call) error {
	limit, err := strconv.Atoi(c.args[1])
	c.args = c.args[2:]
	lines, readErr := c.lines()
	return errors.Join(err, readErr, c.print(lines[:min(limit, len(lines))]))
}

func sortLines(c call) error {
	lines, err := c.lines()
	slices.Sort(lines)
	return errors.Join(err, c.print(lines))
}

// count is wc -l.
func count(c call) error {
	c.flags()
	lines, err := c.lines()
	fmt.Fprintln(c.out, len(lines))
	return err
}

func seq(c call) error {
	last, err := strconv.Atoi(c.args[0])
	out := bufio.NewWriter(c.out)
	for i := range last {
		fmt.Fprintln(out, i+1)
	}
	return errors.Join(err, out.Flush())
}

// translate is tr with two sets of the same size.
func translate(c call) error {
	from, to := expandRanges(c.args[0]), expandRanges(c.args[1])
	content, err := io.ReadAll(c.in)
	for i, letter := range content {
		if at := strings.IndexByte(from, letter); at >= 0 {
			content[i] = to[at]
		}
	}
	return errors.Join(err, c.print([]string{string(content)}))
}

func expandRanges(set string) string {
	return regexp.MustCompile(`.-.`).ReplaceAllStringFunc(set, func(span string) (letters string) {
		for letter := span[0]; letter <= span[2]; letter++ {
			letters += string(rune(letter))
		}
		return letters
	})
}
