package followed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/state"
)

// reconcile decides what becomes of every file of the folder.
func (f *folderPlan) reconcile(ctx context.Context) error {
	inHub := f.hubWas[f.HubDir]
	for _, side := range []listing{f.found, inHub} {
		for _, name := range slices.Sorted(maps.Keys(side.skipped)) {
			if f.Includes(Original(name)) {
				f.hold(f.path(name), side.skipped[name], "make it a regular file of at most 256 KB, here and in the hub")
			}
		}
	}
	for _, name := range removalsFirst(namesIn(f.here, f.there, f.bases), f.here) {
		if f.found.skips(name) || inHub.skips(name) {
			continue
		}
		if err := f.reconcileFile(ctx, name); err != nil {
			return err
		}
	}
	for _, name := range namesIn(f.here) {
		if first := Original(name); first != name {
			f.hold(f.path(name), errors.New("two machines changed "+first+", and no agent loads this second version"),
				"copy what you need into "+path.Base(first)+", then delete it")
		}
	}
	return nil
}

func (f *folderPlan) reconcileFile(ctx context.Context, name string) error {
	here, there, base := f.here[name], f.there[name], f.bases[name]
	switch {
	case slices.Contains(f.agreed, name): // it is a second version that this run has made
	case here == there:
		f.agree(name, here)
	// A change outranks a removal on the other side.
	case here == base, there != base && !here.Exists:
		if f.accepts(name, there) {
			f.agree(name, there)
		}
	case f.way == receiveOnly, !f.mayPublish(name):
	case there == base, !there.Exists:
		f.agree(name, here)
	default:
		return f.merge(ctx, name)
	}
	return nil
}

// agree makes file the version on both sides.
func (f *folderPlan) agree(name string, file File) {
	if old := f.there[name]; old != file {
		f.replacedInHub[name] = old
	}
	set(f.here, name, file)
	set(f.there, name, file)
	f.agreed = append(f.agreed, name)
}

// accepts asks whether the file here may become another version.
func (f *folderPlan) accepts(name string, incoming File) bool {
	here := f.here[name]
	if here == incoming {
		return true
	}
	err := f.Accept(name, here, incoming)
	if why, waits := errors.AsType[Waits](err); waits {
		change := f.change(name, here, incoming)
		change.Reason = string(why)
		f.report.Waiting = append(f.report.Waiting, change)
	} else if err != nil {
		f.hold(f.label(name, here, incoming), err, "")
	}
	return err == nil
}

func (f *folderPlan) mayPublish(name string) bool {
	here := f.here[name]
	var err error
	if here.Exists && !f.there[name].Exists {
		err = f.checkName(name)
	}
	if line := f.secretLine(name, here.Content); err == nil && line > 0 {
		where := ""
		if f.Store == nil {
			where = fmt.Sprintf(" of line %d", line)
		}
		err = hint.With(errors.New("it holds what looks like a secret, so it stays on this machine"),
			"take the secret out%s if it should travel", where)
	}
	if err == nil && f.Holds != nil {
		err = f.Holds(here)
	}
	if err != nil {
		f.hold(f.label(name, File{}, here), err, "rename it")
	}
	return err == nil
}

func (f *folderPlan) checkName(name string) error {
	if problem := state.NameProblem(name); problem != "" {
		return errors.New(problem)
	}
	if f.redactor().Text(name) != name {
		return errors.New("its name holds private text")
	}
	if other := state.NamesOf(maps.Keys(f.there)).Clash(name); other != "" {
		return errors.New("its name clashes with " + other + " where case is ignored")
	}
	return nil
}

// secretLine returns the number of the first line that redaction would change, or 0.
func (f *folderPlan) secretLine(name, content string) int {
	// A second version is published under a name without its extension, so it must pass under both.
	for _, as := range []string{name, Original(name) + conflictMark} {
		if redacted := string(f.redactor().File(as, []byte(content))); redacted != content {
			same := 0
			for same < min(len(content), len(redacted)) && content[same] == redacted[same] {
				same++
			}
			return 1 + strings.Count(content[:same], "\n")
		}
	}
	return 0
}

// merge joins two changed versions. If that fails, the hub's keeps the name and this machine's gets a new one.
func (f *folderPlan) merge(ctx context.Context, name string) error {
	here, there, base := f.here[name], f.there[name], f.bases[name]
	content, clean, err := f.Merge(ctx, name, base.Content, here.Content, there.Content)
	if err != nil {
		return err
	}
	if clean && len(content) <= maxFileBytes && (content == there.Content || f.secretLine(name, content) == 0) {
		merged := File{Exists: true, Content: content, Executable: there.Executable}
		if here.Executable != base.Executable {
			merged.Executable = here.Executable
		}
		// Two harmless changes can add up to one that is not, so it is the result that has to be accepted.
		if f.accepts(name, merged) {
			f.agree(name, merged)
		}
		return nil
	}
	if !f.accepts(name, there) {
		return nil
	}
	stem := Original(name) + conflictMark + strings.ReplaceAll(f.hub.Machine.Name, ".", "-")
	second := stem
	// A run that was killed may have published it already.
	isTaken := func(side map[string]File) bool { return side[second].Exists && side[second] != here }
	for n := 2; isTaken(f.here) || isTaken(f.there); n++ {
		second = fmt.Sprintf("%s-%d", stem, n)
	}
	f.agree(second, here)
	f.agree(name, there)
	return nil
}
