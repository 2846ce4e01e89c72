package mistake

import (
	"strconv"
	"strings"
)

// A cache holds one Seen for each of millions of calls, so it is kept as one short string.
const (
	fieldEnd      = "\x00"
	mistakeFields = 8
	commandFields = 10
)

// Pack returns s as a string for Unpack. The zero Seen is "".
func (s Seen) Pack() string {
	if len(s.Commands) == 0 && s.Mistake == (Mistake{}) {
		return ""
	}
	quote := strings.ReplaceAll(s.Quote, fieldEnd, "")
	fields := make([]string, 0, mistakeFields+commandFields*len(s.Commands))
	fields = append(fields,
		string(s.Mistake.Kind), s.Mistake.Program, s.Mistake.Name, strconv.Itoa(s.At), s.Path, s.Hint, quote,
		strconv.FormatBool(s.Doubtful))
	for _, c := range s.Commands {
		fields = append(fields, c.Launcher, c.Program, strings.ReplaceAll(c.Path, fieldEnd, ""), c.Sub, c.Flags,
			c.Settings, c.Dir, c.File, c.Branch, strconv.FormatUint(uint64(c.Args), 36))
	}
	return strings.Join(fields, fieldEnd)
}

// Unpack is the reverse of Pack.
func Unpack(packed string) Seen {
	f := strings.Split(packed, fieldEnd)
	if len(f) < mistakeFields {
		return Seen{}
	}
	at, _ := strconv.Atoi(f[3])
	s := Seen{
		Mistake: Mistake{Kind(f[0]), f[1], f[2]}, At: at, Path: f[4], Hint: f[5], Quote: f[6], Doubtful: f[7] == "true",
	}
	for f = f[mistakeFields:]; len(f) >= commandFields; f = f[commandFields:] {
		args, _ := strconv.ParseUint(f[9], 36, 32)
		s.Commands = append(s.Commands, Command{
			Launcher: f[0], Program: f[1], Path: f[2], Sub: f[3], Flags: f[4], Settings: f[5], Dir: f[6], File: f[7],
			Branch: f[8], Args: uint32(args),
		})
	}
	return s
}
