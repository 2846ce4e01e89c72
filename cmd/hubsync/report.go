package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"hubsync/internal/atomicfile"
	"hubsync/internal/hint"
	"hubsync/pipeline"
)

func newReportCommand(app *app) *cobra.Command {
	var page string
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show the latest learning report",
		Example: `  hubsync report
  hubsync report --html report.html     one page with charts, for any browser`,
		GroupID: groupDaily,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("html") && page == "" {
				return usageError{errors.New("--html needs the name of a file")}
			}
			h, err := app.openFolder()
			if err != nil {
				return err
			}
			if page != "" {
				return writePage(app, h.WorkingTree(), page)
			}
			return showReport(app, h.WorkingTree())
		},
	}
	cmd.Flags().StringVar(&page, "html", "", "write it to `FILE` as one self-contained page")
	return cmd
}

func showReport(app *app, files fs.FS) error {
	path, markdown, err := pipeline.LatestText(files)
	if err != nil {
		return err
	}
	// Another program's report has no twin.
	var document any = struct {
		Report   string `json:"report"`
		Markdown string `json:"markdown"`
	}{path, markdown}
	if twin, err := pipeline.Latest(files); err != nil {
		app.warn(hint.NoticeOf(err))
	} else if twin != nil && twin.Path == path {
		document = twin
	}
	return app.print(document, func(s screen) {
		showMarkdown(s, markdown)
		s.line("\nreport: %s", path)
	})
}

func writePage(app *app, files fs.FS, page string) error {
	report, err := pipeline.Latest(files)
	if err != nil {
		return err
	}
	if report == nil {
		return hint.With(errors.New("this hub has no report from hubsync yet"),
			"run `hubsync nightly` on the primary, or `hubsync pull` to fetch its report")
	}
	html, err := report.HTML()
	if err == nil {
		err = atomicfile.Write(page, html, 0o644)
	}
	if err != nil {
		return hint.With(fmt.Errorf("write the page: %w", err), "name a file that you can write")
	}
	return app.print(struct {
		Report string `json:"report"`
		HTML   string `json:"html"`
	}{report.Path, page}, func(s screen) { s.line("wrote %s from %s", page, report.Path) })
}
