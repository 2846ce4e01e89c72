package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hubsync/internal/session/index"
)

// filterFlags narrow the sessions that a command reads.
type filterFlags struct{ typed index.TypedFilter }

func addFilterFlags(cmd *cobra.Command) *filterFlags {
	f, flags := &filterFlags{}, cmd.Flags()
	flags.StringVar(&f.typed.Since, "since", "", "only from `AGE|DATE` on, such as 7d or 2031-03-04")
	flags.StringVar(&f.typed.Until, "until", "", "only up to the end of `DATE`")
	flags.StringArrayVar(&f.typed.Projects, "project", nil, "only the project `NAME`; may be repeated")
	flags.StringArrayVar(&f.typed.Machines, "machine", nil, "only the machine `NAME`; may be repeated")
	flags.StringArrayVar(&f.typed.Agents, "agent", nil, "only the agent `NAME`: "+strings.Join(index.AgentNames(), ", "))
	flags.BoolVar(&f.typed.Local, "local", false, "only what this machine holds; do not ask the primary")
	return f
}

func (f *filterFlags) parse(now time.Time) (index.Filter, error) {
	parsed, err := f.typed.Parse(now)
	if err != nil {
		return parsed, usageError{err}
	}
	return parsed, nil
}

// namesHint follows an empty result, whose cause may be a misspelled name.
func namesHint(chosen index.Filter) string {
	switch {
	case len(chosen.Projects) > 0:
		return " `hubsync cost --by project` lists the projects."
	case len(chosen.Machines) > 0:
		return " `hubsync cost --by machine` lists the machines."
	}
	return ""
}
