package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/hub"
)

func newChannelCommand(app *app) *cobra.Command {
	options := archive.ServeOptions{Answer: history.Answer, Fetch: fetchBriefly}
	var noQueries bool
	cmd := &cobra.Command{
		Use:   "channel",
		Short: "Answer another machine's hubsync over SSH",
		Long: `Answer another machine's hubsync on standard input and output. That hubsync starts
this command over SSH. Name it in authorized_keys to let a key do nothing else.`,
		Example: `  restrict,command="hubsync channel --machine laptop" ssh-ed25519 AAAA...`,
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			env, err := hub.SystemEnv()
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("machine") && options.Machine == "" {
				return usageError{errors.New("--machine needs a name")}
			}
			if cmd.Flags().Changed("directory") {
				options.Dir = app.dir
			}
			if noQueries {
				options.Answer = nil
			}
			// A caller that hangs up must not end this process before it has recorded that.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return archive.Serve(cmd.Context(), env, app.stdin, os.Stdout, options)
		},
	}
	cmd.Flags().StringVar(&options.Machine, "machine", "", "take the caller for machine `NAME`, whatever it says")
	cmd.Flags().BoolVar(&noQueries, "no-queries", false, "do not let the caller search or read the archive")
	return cmd
}
