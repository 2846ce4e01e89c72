package settings_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/hooks/internal/settings"
)

func TestEditingRulesKeepsEveryOtherByte(t *testing.T) {
	remove := []settings.Rule{{List: "allow", Text: "Read"}}
	add := []settings.Rule{{List: "deny", Text: `Bash(a && "b" <c>)`}, {List: "deny", Text: "WebFetch"}}
	const rule = `"Bash(a && \"b\" <c>)"`
	for before, after := range map[string]string{
		`{"n":1.50,"permissions":{"allow":["Read","Edit"],"deny":["WebFetch"],"defaultMode":"plan"}}`: `{"n":1.50,` +
			`"permissions":{"allow":["Edit"],"deny":["WebFetch",` + rule + `],"defaultMode":"plan"}}`,
		"{\n\t\"permissions\": {\n\t\t\"allow\": [\n\t\t\t\"Read\"\n\t\t]\n\t},\n\t\"z\":  \"\\u00e9\"\n}": "{\n" +
			"\t\"permissions\": {\n\t\t\"allow\": [],\n\t\t\"deny\": [\n\t\t\t" + rule + ",\n\t\t\t\"WebFetch\"\n\t\t]\n" +
			"\t},\n\t\"z\":  \"\\u00e9\"\n}",
		"": "{\n  \"permissions\": {\n    \"deny\": [\n      " + rule + ",\n      \"WebFetch\"\n    ]\n  }\n}\n",
	} {
		edited, err := settings.Project.EditRules([]byte(before), remove, add)
		require.NoError(t, err)
		require.Equal(t, after, string(edited))
		if before != "" {
			saved := func(content string) string { return "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n") }
			edited, err = settings.Project.EditRules([]byte(saved(before)), remove, add)
			require.NoError(t, err)
			require.Equal(t, saved(after), string(edited))
		}
	}
}

func TestRulesOfAnotherShapeAreReported(t *testing.T) {
	for content, cause := range map[string]string{
		`{"permissions": []}`: "permissions must be an object", `{"permissions": {"deny": "Bash"}}`: "deny must be a list",
		"{\n\"permissions\": {},\n}": "line 3: not valid JSON",
	} {
		_, err := settings.Project.Rules([]byte(content))
		require.ErrorContains(t, err, cause)
	}
}
