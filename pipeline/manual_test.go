package pipeline_test

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	pt "hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

func TestTheManualListsEveryRuleAndConfigKey(t *testing.T) {
	manual, err := os.ReadFile("../docs/pipeline.md")
	require.NoError(t, err)
	keys := map[string]bool{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[hub.Pipeline]()) {
		if key := field.Tag.Get("yaml"); !field.Anonymous {
			keys[key] = true
			assert.True(t, strings.Contains(string(manual), "`"+key+"`") || strings.Contains(string(manual), key+":"),
				"the manual lacks the key %s", key)
		}
	}

	var documented []string
	names := regexp.MustCompile("`([a-z_-]+)`")
	for _, row := range regexp.MustCompile(`(?m)^\| (\d) \|([^|]+)\|`).FindAllStringSubmatch(string(manual), -1) {
		for _, name := range names.FindAllStringSubmatch(row[2], -1) {
			documented = append(documented, row[1]+" "+name[1])
		}
	}
	for _, key := range regexp.MustCompile("\\(`([a-z_]+)`\\)").FindAllStringSubmatch(string(manual), -1) {
		assert.True(t, keys[key[1]], "there is no key %s", key[1])
	}
	var rules []string
	for _, outcome := range pt.New(t, nil).Learn(1, 2, 3, 4, 5, 6, 7, 8, 9).Phases {
		for _, rule := range outcome.Rules {
			rules = append(rules, fmt.Sprint(outcome.Phase, " ", rule.Name))
		}
	}
	assert.ElementsMatch(t, rules, documented)
}

func TestNoPhaseIsDoneOnAnEmptyHub(t *testing.T) {
	report := pt.New(t, nil).Learn(1, 2, 3, 4, 5, 6, 7, 8, 9)
	for _, outcome := range report.Phases[:9] {
		assert.Equal(t, rule.Skipped, outcome.Status, outcome.Name)
		assert.NotContains(t, []string{"", "signal not available"}, outcome.Notes, "%s does not say why", outcome.Name)
	}
}
