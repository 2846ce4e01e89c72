package lesson

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"path"
	"slices"
	"strings"
	"time"
	"unique"

	"hubsync/internal/session/toolcall"
)

// success is something that a call did, and that can be trusted to have worked.
type success struct {
	Op      toolcall.Op      `json:"op,omitempty"`
	Name    string           `json:"name,omitempty"` // the file, skill, agent type or tool
	Command toolcall.Command `json:"command,omitzero"`
	Word    uint32           `json:"word,omitempty"` // a checksum of the command's Word, which may be a secret
	// Prepared and Escalated say that the call had help which the one that failed may have lacked.
	Prepared  bool `json:"prepared,omitempty"`
	Escalated bool `json:"escalated,omitempty"`
	// OnlyRan marks a command that may have failed. All that it proves is that the user let it run.
	OnlyRan bool `json:"only_ran,omitempty"`
}

// Success is what a Worked observation holds until Compact has found the mistakes that it ends. It is as private as
// the transcript.
type Success struct {
	op   toolcall.Op
	name string
	// shell stands for the others in a shell call. A long history has each command many times, so they share memory.
	shell unique.Handle[success]
}

func (s *success) packed() Success {
	if s.Op == toolcall.Shell {
		return Success{shell: unique.Make(*s)}
	}
	return Success{op: s.Op, name: s.Name}
}

func (s Success) unpacked() success {
	if s.shell == (unique.Handle[success]{}) {
		return success{Op: s.op, Name: s.name}
	}
	return s.shell.Value()
}

// MarshalJSON implements json.Marshaler.
func (s Success) MarshalJSON() ([]byte, error) { return json.Marshal(s.unpacked()) }

// UnmarshalJSON implements json.Unmarshaler.
func (s *Success) UnmarshalJSON(raw []byte) error {
	var read success
	err := json.Unmarshal(raw, &read)
	*s = read.packed()
	return err
}

func checksum(word string) uint32 { return crc32.ChecksumIEEE([]byte(word)) }

// repeatAfter is when a success is worth yielding again, since another thread may have failed in between.
const repeatAfter = 10 * time.Minute

// successes returns an observation for each thing that a call proves to work. Compact finds the mistakes they end.
func (l *Learner) successes(call toolcall.Call, at Origin) (seen []Observation) {
	add := func(did success) {
		s := did.packed()
		if last, found := l.yielded[s]; found && at.Time.Sub(last) < repeatAfter {
			return
		}
		if l.yielded == nil {
			l.yielded = map[Success]time.Time{}
		}
		l.yielded[s] = at.Time
		seen = append(seen, Observation{Origin: at, Event: Worked, Did: s})
	}
	ok := worked(call)
	switch {
	case !ok && call.Outcome != toolcall.Failed && call.Outcome != toolcall.Succeeded:
		return nil
	case !ok, call.Op == toolcall.Shell:
	case call.Op == toolcall.Skill, call.Op == toolcall.Subagent:
		add(success{Op: call.Op, Name: call.Skill})
	default:
		add(success{Op: call.Op, Name: cmp.Or(call.File, call.Tool)})
	}
	for _, c := range call.Commands {
		switch {
		case c.Head == "" || c.Head == "echo":
		case ok && c.Cover == toolcall.Open:
			add(l.successOf(c, call))
			if len(l.Programs) < maxPrograms && c.Settings == "" && !l.Prepared {
				l.Programs = with(l.Programs, c.Head)
			}
		case c.Purpose() > toolcall.Look:
			s := l.successOf(c, call)
			s.OnlyRan = true
			add(s)
		}
		l.Prepared = l.Prepared || prepares(c) && !c.Formats()
	}
	return seen
}

func (l *Learner) successOf(c toolcall.Command, call toolcall.Call) success {
	s := success{Op: toolcall.Shell, Name: c.File, Word: checksum(c.Word), Prepared: l.Prepared, Escalated: call.Escalated}
	c.Args, c.Word, c.Spelled, c.Front, c.Script, c.File, c.Cover = 0, "", "", "", "", "", toolcall.Open
	s.Command = c
	return s
}

// clues returns names of which a failure has one among its own clues if the success ends it.
func (s *success) clues() []string {
	return slices.Compact([]string{s.Name, s.Command.Head, s.Command.Program, s.Command.Dir})
}

func cluesOf(failed Observation) []string {
	clues := []string{failed.Mistake.Name, path.Base(failed.Mistake.Name), firstWord(failed.Mistake.Program)}
	for word := range strings.FieldsSeq(failed.Command) {
		clues = append(clues, path.Base(word))
	}
	return slices.DeleteFunc(clues, func(clue string) bool { return clue == "" || clue == "." })
}

// ends reports whether the success is of the very thing that failed, done without the fix.
func (s *success) ends(failed *Observation, fix Fix) bool {
	m, c := failed.Mistake, s.Command
	if s.OnlyRan && m.Kind != toolcall.Refused || s.usesFix(fix) {
		return false
	}
	for _, word := range []string{m.Name, m.Program[strings.LastIndex(m.Program, " ")+1:]} {
		if s.Word != 0 && checksum(word) == s.Word {
			c.Word = word
		}
	}
	switch m.Kind {
	case toolcall.NoFile:
		return s.Name == m.Name && s.Op != toolcall.Skill || c.Dir == m.Name
	case toolcall.IsFolder:
		return s.Op == toolcall.Read && s.Name == m.Name
	case toolcall.NoSkill, toolcall.NoAgent, toolcall.NoTool:
		return s.Name == m.Name && (s.Op == toolcall.Skill) == (m.Kind == toolcall.NoSkill)
	case toolcall.NoTask, toolcall.NoFolder:
		return m.IsRepeatedBy(c) && (folderOf(c) == failed.Dir || failed.Dir == "")
	case toolcall.NoProgram:
		if strings.Contains(c.Settings, "PATH") {
			return false
		}
	case toolcall.WrongFolder:
		return c.Program == m.Program && c.Dir == failed.Dir && c.Typed() == failed.Command
	case toolcall.Sandboxed:
		return !s.Escalated && c.Shape() == m.Program
	}
	if m.IsRepeatedBy(c) {
		return true
	}
	return c.Program != "" && strings.Contains(failed.Command, c.Program) && teachings[m.Kind].ofCommand &&
		c.Typed() == failed.Command
}

func (s *success) usesFix(fix Fix) bool {
	c := s.Command
	switch fix.Way {
	case First:
		return s.Prepared
	case Setting:
		return slices.Contains(strings.Fields(c.Settings), firstWord(fix.Name))
	case Adding:
		flag, _, _ := strings.Cut(firstWord(fix.Name), "=")
		return c.HasFlag(flag)
	case Inside:
		return c.Dir == fix.Name
	case Through:
		return firstWord(c.Launcher) == firstWord(fix.Name)
	}
	return false
}
