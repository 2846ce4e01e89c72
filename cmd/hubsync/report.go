package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/pipeline"
)

func newReportCommand(app *app) *cobra.Command {
	var page string
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show the latest learning report",
		Example: `  hubsync report
  hubsync report --html report.html     one page with charts, for any browser`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("html") && page == "" {
				return usageError{errors.New("--html needs the name of a file")}
			}
			h, err := app.open(hub.OpenFolder)
			if err != nil {
				return err
			}
			state := fleet.OpenNewest(cmd.Context(), h)
			report, notices, err := state.ReportToRead()
			app.warn(notices...)
			switch {
			case page != "" && (err == nil || report.Learned != nil):
				return writePage(app, report.Learned, page)
			case err != nil:
				return err
			}
			return showReport(app, report)
		},
	}
	cmd.Flags().StringVar(&page, "html", "", "write it to `FILE` as one self-contained page")
	return cmd
}

func showReport(app *app, report fleet.Report) error {
	if report.IsHubsyncs() {
		return app.print(report.Learned, func(s screen) {
			showReportText(s, report.Learned)
			s.line("\nreport: %s", report.Path)
		})
	}
	return app.print(struct {
		Report   string `json:"report"`
		Markdown string `json:"markdown"`
	}{report.Path, report.Markdown}, func(s screen) {
		s.line("%s\n\nreport: %s", strings.TrimRight(report.Markdown, "\n"), report.Path)
	})
}

func writePage(app *app, report *pipeline.Report, page string) error {
	if report == nil {
		return hint.With(errors.New("this hub has no report from hubsync yet"),
			"run `hubsync nightly` on the primary, or `hubsync pull` to fetch its report")
	}
	html, err := report.HTML()
	if err == nil {
		err = files.Write(app.typedPath(page), html, 0o644)
	}
	if err != nil {
		return hint.With(fmt.Errorf("write the page: %w", err), "name a file that you can write")
	}
	return app.print(struct {
		Report string `json:"report"`
		HTML   string `json:"html"`
	}{report.Path, page}, func(s screen) { s.line("wrote %s from %s", page, report.Path) })
}
