package planning

import (
	"slices"
	"strconv"
	"strings"

	"hubsync/internal/base/text"
)

// synthesis is what synthesis.md says of one ensemble run.
type synthesis struct {
	score         *float64
	splits, solos []string // the text of each decision, once
	plan          string
}

var (
	scorePattern    = text.Pattern(`(?i)^\**CONSENSUS_SCORE\**\s*:[\s*]*(\d{1,3}(?:\.\d+)?)(?:$|[\s*%/])`)
	decisionPattern = text.Pattern(`(?i)^(?:[-*] )?\[(SPLIT|SOLO):[^\]]*\]\s*(.*)`)
)

// parseSynthesis reads clean text. Its result is empty for a file that holds only an error.
func parseSynthesis(content string) (parsed synthesis) {
	var plan strings.Builder
	block, splits := "", map[string][]string{} // by block
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if name, starts := strings.CutSuffix(strings.ToUpper(line), "_START"); starts && !strings.Contains(name, " ") {
			block = name
		} else if strings.EqualFold(line, block+"_END") {
			block = ""
		} else if block == "MERGED_PLAN" {
			plan.WriteString(line + "\n")
		} else if match := scorePattern().FindStringSubmatch(line); match != nil {
			if score, err := strconv.ParseFloat(match[1], 64); err == nil && score <= 100 {
				parsed.score = &score
			}
		} else if match := decisionPattern().FindStringSubmatch(line); match != nil && strings.EqualFold(match[1], "SOLO") {
			parsed.solos = addDecision(parsed.solos, match[2])
		} else if match != nil {
			splits[block] = addDecision(splits[block], match[2])
		}
	}
	// Each split is listed in two blocks, and not always in the same words.
	for _, block := range []string{"DECISIONS", "SPLITS", "SYNTHESIS", ""} {
		if len(splits[block]) > len(parsed.splits) {
			parsed.splits = splits[block]
		}
	}
	parsed.plan = plan.String()
	return parsed
}

// maxDecisions is far more of one kind than a plan has.
const maxDecisions = 100

func addDecision(decisions []string, decision string) []string {
	if len(decisions) == maxDecisions ||
		slices.ContainsFunc(decisions, func(known string) bool { return strings.EqualFold(known, decision) }) {
		return decisions
	}
	return append(decisions, decision)
}

// category returns the first word of a decision that says something.
func category(decision string) string {
	for _, word := range text.Words(decision) {
		if !slices.Contains([]string{"a", "an", "the", "whether", "to", "which", "how", "should", "we"}, word) {
			return word
		}
	}
	return ""
}
