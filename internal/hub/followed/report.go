package followed

import (
	"maps"
	"slices"

	"hubsync/internal/hub/state"
)

// Change is one file's step from one version to another.
type Change struct {
	HubDir, Name string
	Path         string // what the file is called on this machine
	From, To     File
	Reason       string // why it waits
}

// Report is how this machine's folders and the hub's differ. It may name private files, and is not for git.
type Report struct {
	Outgoing, Incoming []Change
	Waiting            []Change     // incoming too, once a person has accepted them
	Held               []state.Held // what cannot travel until someone mends it
	LeftAlone          []state.Held // what is not hubsync's to carry

	// InHub has the hub's versions, and Bases those that this machine's files descend from. Both are in To.
	InHub, Bases []Change
}

// Waits is Accept's answer for a version that is in order, and needs only a person's consent.
type Waits string

func (w Waits) Error() string { return string(w) }

func (f *folderPlan) change(name string, from, to File) Change {
	return Change{HubDir: f.HubDir, Name: name, Path: f.label(name, from, to), From: from, To: to}
}

// label names a file for a person.
func (f *folderPlan) label(name string, from, to File) string {
	if f.Store == nil {
		return f.path(name)
	}
	if !to.Exists {
		to = from
	}
	return f.redactor().Text(f.Store.Describe(name, to))
}

// describe completes the report, which so far has what stays behind.
func (p *plan) describe() Report {
	r := p.report
	for _, f := range p.folders {
		inHub := p.hubWas[f.HubDir].files
		for _, name := range namesIn(f.found.files, inHub, f.bases, f.here) {
			if from, to := inHub[name], f.there[name]; from != to {
				r.Outgoing = append(r.Outgoing, f.change(name, from, to))
			}
			if from, to := f.found.files[name], f.here[name]; from != to {
				r.Incoming = append(r.Incoming, f.change(name, from, to))
			}
			if file := inHub[name]; file.Exists {
				r.InHub = append(r.InHub, f.change(name, File{}, file))
			}
			if file := f.bases[name]; file.Exists {
				r.Bases = append(r.Bases, f.change(name, File{}, file))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(f.found.leftAlone)) {
			r.LeftAlone = append(r.LeftAlone, state.Held{Path: f.path(name), Reason: f.found.leftAlone[name]})
		}
	}
	return r
}
