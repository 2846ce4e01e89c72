package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/web"
)

func newServeCommand(app *app) *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Search and read sessions, costs and the report in a browser",
		Long: `Serve a page for this machine alone, until Ctrl-C. Open the address that is printed:
it holds a token, without which the page shows nothing. The page changes nothing.`,
		Example: "  hubsync serve\n  hubsync serve --port 8484",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			past, err := app.openHistory(nil)
			if err != nil {
				return err
			}
			dir, err := filepath.Abs(app.dir)
			if err != nil {
				return err
			}
			server, err := web.Listen(port, dir, past.env, past.Service)
			if err != nil {
				return err
			}
			address := struct {
				Address string `json:"address"`
			}{server.Address()}
			if err := app.print(address, func(s screen) { s.line("%s", address.Address) }); err != nil {
				return err
			}
			return server.Serve(cmd.Context())
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on port `N`, rather than on 18484 or any free one")
	return cmd
}
