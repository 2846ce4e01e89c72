package commits

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

const maxFindings = 3

var (
	troublePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?i)\b((hot|bug)?fix(e[sd])?|revert(ed)?|(un)?block(ed|er)|unblock|work ?around|broken|flaky|retry)\b`)
	})
	waitingPattern = sync.OnceValue(
		func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(?:blocked|waiting) (?:by|on|for)\b(.+)`) })
	// The type and scope of a conventional commit, work items and issue numbers.
	labelPattern = sync.OnceValue(
		func() *regexp.Regexp { return regexp.MustCompile(`(?i)^\w+(\([^)]*\))?!?:|\bWRK-\d+|#\d+`) })
)

// topic is what commits have in common when they are about the same thing.
type topic struct {
	words   string
	trouble bool
}

// topicOf reduces "fix(ci): the login test again (WRK-7)" to trouble with "login test".
func topicOf(subject string) topic {
	subject, _, _ = strings.Cut(subject, "\n")
	found := topic{trouble: troublePattern().MatchString(subject) && !strings.Contains(strings.ToLower(subject), "typo")}
	if cause := waitingPattern().FindStringSubmatch(subject); cause != nil {
		found.trouble, subject = true, cause[1]
	}
	subject = troublePattern().ReplaceAllString(labelPattern().ReplaceAllString(subject, " "), " ")
	found.words = text.Cut(strings.Join(slices.DeleteFunc(text.Words(subject), isFiller), " "), 80)
	return found
}

func isFiller(word string) bool {
	return strings.Trim(word, "0123456789") == "" ||
		slices.Contains(
			[]string{
				"a",
				"an",
				"the",
				"to",
				"in",
				"of",
				"again",
				"still",
				"another",
				"more",
				"yet",
				"once",
				"really",
				"attempt",
			},
			word,
		)
}

// recurrences finds the topics that commits keep returning to.
func recurrences(in *phase.Input, commits []commit, trend phase.Summary, out *phase.Result) {
	reported := trend.Get("recurring_patterns").Array()
	if len(commits) == 0 && len(reported) == 0 {
		out.Unavailable(RuleBlocker, noCommits)
		out.Unavailable(rulePattern, noCommits)
		return
	}
	groups := map[topic]phase.Finding{}
	for _, c := range commits {
		about := topicOf(c.subject)
		group := groups[about]
		if group.Count++; len(group.Evidence) < maxEvidence {
			group.Evidence = append(group.Evidence, c.evidence())
		}
		groups[about] = group
	}
	for _, pattern := range reported {
		// The trends file counted the same commits, so the larger count stands.
		message := pattern.Get("message").String()
		if about, count := topicOf(message), int(pattern.Get("occurrences").Int()); count > groups[about].Count &&
			!isAutomatic(message) {
			groups[about] = phase.Finding{
				Count:    count,
				Evidence: []phase.Evidence{phase.Cite(trend.Path, "%s", text.Cut(message, 80))},
			}
		}
	}
	ranked := slices.SortedFunc(maps.Keys(groups), func(a, b topic) int {
		return cmp.Or(groups[b].Count-groups[a].Count, strings.Compare(a.words, b.words))
	})
	for _, kind := range []struct {
		rule, summary string
		trouble       bool
	}{{RuleBlocker, "%s fixed it, reverted it or waited on it", true}, {rulePattern, "%s did this same thing", false}} {
		out.Checked(kind.rule, "%s", text.Count(len(groups), "commit subject"))
		found := 0
		for _, about := range ranked {
			if finding := groups[about]; about.trouble == kind.trouble && about.words != "" &&
				finding.Count >= in.Config.RecurringCommits &&
				found < maxFindings {
				finding.Rule, finding.Subject, finding.Info = kind.rule, about.words, !kind.trouble
				finding.Summary = fmt.Sprintf(kind.summary, text.Count(finding.Count, "commit"))
				out.AddFindings(finding)
				found++
			}
		}
	}
}
