package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/spf13/cobra"
)

// version is set by the Makefile, from git describe.
var version string

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func newVersionCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Tell which build this is",
		Example: "  hubsync version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			this := thisBuild()
			return app.print(this, func(s screen) { s.line("hubsync %s (%s, %s)", this.Version, this.Go, this.Platform) })
		},
	}
}

var thisBuild = sync.OnceValue(func() build {
	stamped := ""
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		stamped = info.Main.Version
	}
	return build{
		Version:  cmp.Or(version, stamped, "development"),
		Go:       runtime.Version(),
		Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
})
