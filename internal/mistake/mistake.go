// Package mistake has moved into toolcall. These names remain until their callers have followed.
package mistake

import (
	"encoding/json"

	"hubsync/internal/toolcall"
)

type (
	Mistake = toolcall.Mistake
	Kind    = toolcall.Kind
	Command = toolcall.Command
	Remedy  = toolcall.Remedy
	Way     = toolcall.Way
	Attempt = toolcall.Attempt
	Seen    = toolcall.Call
)

var (
	Shape         = toolcall.Shape
	IsName        = toolcall.IsName
	IsPath        = toolcall.IsPath
	IsPhrase      = toolcall.IsPhrase
	Code          = toolcall.Code
	IsSafeToAllow = toolcall.IsSafeToAllow
	ProgramOf     = toolcall.ProgramOf
	Cure          = toolcall.Cure
	Preparation   = toolcall.Preparation
)

const (
	Build        = toolcall.Build
	Editing      = toolcall.Editing
	First        = toolcall.First
	Inside       = toolcall.Inside
	Instead      = toolcall.Instead
	LargeFile    = toolcall.LargeFile
	Look         = toolcall.Look
	NoAgent      = toolcall.NoAgent
	NoBranch     = toolcall.NoBranch
	NoField      = toolcall.NoField
	NoFile       = toolcall.NoFile
	NoFlag       = toolcall.NoFlag
	NoFolder     = toolcall.NoFolder
	NoModule     = toolcall.NoModule
	NoProgram    = toolcall.NoProgram
	NoSetting    = toolcall.NoSetting
	NoSkill      = toolcall.NoSkill
	NoSubcommand = toolcall.NoSubcommand
	NoTask       = toolcall.NoTask
	NoTool       = toolcall.NoTool
	NotRunnable  = toolcall.NotRunnable
	Prepare      = toolcall.Prepare
	Setting      = toolcall.Setting
	Through      = toolcall.Through
	Unforeseen   = toolcall.Unforeseen
	Without      = toolcall.Without
)

type Call struct {
	Tool, Command, File, Name, Dir, Output string
	Failed                                 bool
}

func Observe(c Call) Seen { return Parse(c).Observe(c.Output, c.Failed) }

type Parsed struct{ call toolcall.Call }

func Parse(c Call) Parsed {
	return Parsed{toolcall.Call{Tool: c.Tool, Command: c.Command, Path: c.File, Skill: c.Name, Dir: c.Dir}}
}

func (p Parsed) Observe(output string, failed bool) Seen {
	outcome := toolcall.Succeeded
	if failed {
		outcome = toolcall.Failed
	}
	return p.call.End(outcome, func() string { return output })
}

func Unpack(packed string) (s Seen) {
	_ = json.Unmarshal([]byte(packed), &s)
	return s
}
