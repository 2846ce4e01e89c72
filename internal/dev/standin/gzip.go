package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
)

// zip is gzip, with -c, -d, -k and -r.
func zip(c call) error {
	flags := c.flags()
	unzip := strings.Contains(flags, "d")
	convert := compress
	if unzip {
		convert = decompress
	}
	if len(c.args) == 0 {
		return convert(c.out, c.in)
	}
	return c.eachFile(func(name string) error {
		path := resolve(c.dir, name)
		target, isZipped := strings.CutSuffix(path, ".gz")
		if isZipped != unzip {
			return nil
		}
		if !unzip {
			target += ".gz"
		}
		info, statErr := os.Stat(path)
		content, readErr := os.ReadFile(path)
		var converted bytes.Buffer
		if err := errors.Join(statErr, readErr, convert(&converted, bytes.NewReader(content))); err != nil {
			return err
		}
		if strings.Contains(flags, "c") {
			return c.print([]string{converted.String()})
		}
		if err := writeLike(info, target, converted.Bytes()); err != nil || strings.Contains(flags, "k") {
			return err
		}
		return os.Remove(path)
	})
}

func gunzip(c call) error {
	c.args = append([]string{"-d"}, c.args...)
	return zip(c)
}

func compress(out io.Writer, in io.Reader) error {
	zipped := gzip.NewWriter(out)
	_, err := io.Copy(zipped, in)
	return errors.Join(err, zipped.Close())
}

func decompress(out io.Writer, in io.Reader) error {
	plain, err := gzip.NewReader(in)
	if err == nil {
		_, err = io.Copy(out, plain)
	}
	return err
}

// writeLike writes a file with the mode and the time of another.
func writeLike(model fs.FileInfo, path string, content []byte) error {
	return errors.Join(os.WriteFile(path, content, model.Mode()), os.Chtimes(path, model.ModTime(), model.ModTime()))
}
