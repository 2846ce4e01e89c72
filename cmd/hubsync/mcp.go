package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/mcp"
	"hubsync/internal/session/transcript"
)

func newMCPCommand(app *app) *cobra.Command {
	var allProjects bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Let an agent search past sessions: an MCP server on stdin and stdout",
		Long: `Serve the Model Context Protocol on stdin and stdout. The agent starts it, and hubsync join
registers it with each agent. Its tools only read: search_sessions, show_session, list_sessions and lessons.
They reach the project that the agent works in and the listed ones, but never an excluded session.`,
		Example: "  claude mcp add --scope user hubsync -- hubsync mcp\n  codex mcp add hubsync -- hubsync mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Nothing but the protocol may reach stdout.
			app.printed = true
			if !cmd.Flags().Changed("directory") {
				app.dir = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), app.dir)
			}
			dir, err := filepath.Abs(app.dir)
			if err != nil {
				return err
			}
			if home := mcp.CodexHome(os.Getenv("PATH")); home != "" && os.Getenv(transcript.Codex.Home.Variable) == "" {
				if err := os.Setenv(transcript.Codex.Home.Variable, home); err != nil {
					return err
				}
			}
			past, err := app.openHistory(nil)
			if err != nil {
				return err
			}
			past.Progress, past.Tell = nil, nil // nobody watches this process
			server := mcp.Server{
				History: past.ForModel(dir, allProjects), AllProjects: allProjects, Env: past.env,
				Dir: dir, Project: past.ProjectAt(dir),
			}
			return server.Run(cmd.Context(), app.stdin, os.Stdout)
		},
	}
	cmd.Flags().BoolVar(&allProjects, "all-projects", false, "also let the agent read other unlisted projects")
	return cmd
}
