package main

import (
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
)

func newCostCommand(app *app) *cobra.Command {
	var by string
	cmd := &cobra.Command{
		Use:     "cost",
		Short:   "Sum the tokens of all machines' sessions, at list prices",
		Example: "  hubsync cost --since 7d\n  hubsync cost --by project --since 2031-03-01 --until 2031-03-31",
		Args:    cobra.NoArgs,
	}
	flags := addFilterFlags(cmd)
	cmd.Flags().StringVar(&by, "by", "day", "sum by `KEY`: "+strings.Join(history.CostKeys(), ", "))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := history.CheckCostKey(by); err != nil {
			return usageError{err}
		}
		past, err := app.openHistory(flags)
		if err != nil {
			return err
		}
		cost, err := past.Cost(cmd.Context(), by, past.filter)
		if err != nil {
			return err
		}
		defer app.warn(cost.Warnings...)
		return app.print(cost, func(s screen) { showCost(s, cost, past.filter) })
	}
	return cmd
}

func showCost(s screen, cost history.Cost, chosen index.Filter) {
	if len(cost.Rows) == 0 {
		s.line("No session used any tokens.%s", namesHint(chosen))
		return
	}
	key := strings.ToUpper(cost.By[:1]) + cost.By[1:]
	table := [][]string{{key, "Input", "Output", "Cache write", "Cache read", "USD"}}
	for _, row := range cost.Rows {
		table = append(table, append(costCells(row.Key, row.Spending), text.Cut(row.Title, 40)))
	}
	table = append(table, costCells("Total", cost.Total))
	s.columns(table, 2, 3, 4, 5, 6)
	s.line("\nThese are list prices of %s, not what a subscription costs.", cost.PricesOf)
	if cost.Total.Unpriced > 0 {
		s.labelled(toneWarning, "unpriced:", "%s tokens of %s are not in the dollars",
			text.Thousands(cost.Total.Unpriced), text.List(cost.UnpricedModels, 5))
		s.line("  next: give their prices under `prices` in the config")
	}
}

func costCells(key string, spent index.Spending) []string {
	cells := []string{key}
	for _, tokens := range []int64{spent.Input, spent.Output, spent.CacheWrite, spent.CacheRead} {
		cells = append(cells, text.Thousands(tokens))
	}
	return append(cells, spent.Dollars())
}
