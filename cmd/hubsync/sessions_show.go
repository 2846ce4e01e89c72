package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/hint"
)

const (
	// recordsAround is how much is shown around a line, and recordsAtOnce how much of a whole session is in memory.
	recordsAround, recordsAtOnce = 24, 2000
	// foldedBytes is how much --json keeps of a folded call's input and output.
	foldedBytes = 2000
)

func newSessionsShowCommand(app *app) *cobra.Command {
	var request history.PageRequest
	var markdown, full bool
	cmd := &cobra.Command{
		Use:   "show ID[:LINE]",
		Short: "Read a session, or the part around a line",
		Long: `Print a session as a conversation, with each tool call folded to one line. With a line,
as searches and reports give it, print the part around it and unfold what is there.
ID may be the start of an id. ID/NAME is one of the session's subagents.
Evidence that is a file of the hub, with or without a line, opens too.`,
		Example: `  hubsync sessions show 3f2a9c1b
  hubsync sessions show 3f2a9c1b:120
  hubsync sessions show 3f2a9c1b --markdown --full > session.md`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if markdown && app.json {
				return usageError{errors.New("--markdown and --json cannot be used together")}
			}
			if err := history.CheckPlace(args[0]); err != nil {
				return usageError{err}
			}
			request.Place = args[0]
			if !full {
				request.ToolBytes = foldedBytes
			}
			return app.showSession(cmd.Context(), request, history.Style{Markdown: markdown, Unfold: full})
		},
	}
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print Markdown")
	cmd.Flags().BoolVar(&full, "full", false, "unfold every tool call's input and output")
	cmd.Flags().BoolVar(&request.Local, "local", false, "do not ask the primary")
	return cmd
}

func (a *app) showSession(ctx context.Context, request history.PageRequest, style history.Style) error {
	service, err := a.openHistory(nil)
	if err != nil {
		return err
	}
	whole := !strings.Contains(request.Place, ":")
	request.Count = recordsAround
	if whole {
		request.Count, request.Stepwise = recordsAtOnce, !a.json
	}
	page, err := service.Show(ctx, request)
	if err != nil {
		return err
	}
	a.warn(page.Warnings...)
	// A page that was Midway did not know of damage further on.
	var later []hint.Notice
	defer func() {
		if page.Midway && !slices.Equal(later, page.Warnings) {
			a.warn(later...)
		}
	}()
	// rest visits the entries of the pages that follow.
	rest := func(ctx context.Context, visit func([]history.Entry)) error {
		for whole && page.Next > 0 {
			request.Place, request.From = page.Ref, page.Next
			next, err := service.Show(ctx, request)
			if err != nil {
				return err
			}
			visit(next.Entries)
			page.Next, page.Subagents, later = next.Next, next.Subagents, next.Warnings
		}
		return nil
	}
	if a.json {
		if err := rest(ctx, func(more []history.Entry) { page.Entries = append(page.Entries, more...) }); err != nil {
			return err
		}
		return a.print(page, nil)
	}
	return a.paged(ctx, func(ctx context.Context, s screen) error {
		style.Colour = s.colour
		printer := history.NewPrinter(s.w, style)
		printer.Header(page)
		printer.Entries(page.Entries)
		if err := rest(ctx, printer.Entries); err != nil {
			return err
		}
		if page.From > 1 || page.Next > 0 {
			printer.Note("This is a part. For all of it: hubsync sessions show " + page.Ref)
		}
		if whole {
			printer.Subagents(page.Subagents)
		}
		return printer.Flush()
	})
}
