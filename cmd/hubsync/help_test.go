package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	require.NoError(t, err)
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		assert.NotEmpty(t, cmd.Example, cmd.CommandPath())
		if !cmd.HasSubCommands() {
			name := "`" + strings.TrimPrefix(cmd.CommandPath(), "hubsync ")
			assert.True(t, strings.Contains(string(manual), name), "docs/commands.md lacks %s`", name)
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			assert.True(t, flag.Hidden || strings.Contains(string(manual), "--"+flag.Name), "docs/commands.md lacks --%s",
				flag.Name)
		})
		for _, child := range cmd.Commands() {
			if !child.Hidden {
				visit(child)
			}
		}
	}
	visit(newRootCommand(&app{}))
}
