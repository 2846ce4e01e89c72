package habits

import (
	"context"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/rule"
)

const maxFindings = 3

var (
	troublePattern = text.Pattern(
		`(?i)\b((hot|bug)?fix(e[sd])?|revert(ed)?|(un)?block(ed|er)|unblock|work ?around|broken|flaky|retry)\b`)
	waitingPattern = text.Pattern(`(?i)\b(?:blocked|waiting) (?:by|on|for)\b(.+)`)
	// Answering a review or a linter is part of any change, whatever the subject calls it.
	routinePattern = text.Pattern(
		`(?i)^(style|lint)\b|\b(reviews?|reviewers?|feedback|comments?|suggestions?|nit(pick)?s?|pr|typos?|spelling|` +
			`\w*lint\w*|(go|rust)?fmt|format(ting|ter)|prettier|ruff|clippy|whitespace|` +
			`warnings|merge conflicts?)\b|^\W*fix\W*format$`)
	// The type and scope of a conventional commit, work items and issue numbers.
	labelPattern = text.Pattern(`(?i)^\w+(\([^)]*\))?!?:|\bWRK-\d+|#\d+`)
)

// topic is what commits have in common when they are about the same thing.
type topic struct {
	words   string
	trouble bool
}

// topicOf reduces "fix(ci): the login test again (WRK-7)" to trouble with "login test". Routine commits
// have no topic.
func topicOf(subject string) topic {
	subject, _, _ = strings.Cut(subject, "\n")
	if routinePattern().MatchString(subject) {
		return topic{}
	}
	found := topic{trouble: troublePattern().MatchString(subject)}
	if cause := waitingPattern().FindStringSubmatch(subject); cause != nil {
		found.trouble, subject = true, cause[1]
	}
	subject = troublePattern().ReplaceAllString(labelPattern().ReplaceAllString(subject, " "), " ")
	found.words = text.Cut(strings.Join(slices.DeleteFunc(text.Words(subject), isFiller), " "), 80)
	// Three commits that say "fix tests" may be about different tests.
	if !slices.ContainsFunc(strings.Fields(found.words), isSpecific) {
		return topic{}
	}
	return found
}

func isSpecific(word string) bool {
	const vague = "test failing failure ci build bug issue error it some minor small stuff thing doc type and up wip"
	return !slices.Contains(strings.Fields(vague), strings.TrimSuffix(word, "s"))
}

func isFiller(word string) bool {
	const fillers = "a an the to in of again still another more yet once really attempt"
	return strings.Trim(word, "0123456789") == "" || slices.Contains(strings.Fields(fillers), word)
}

// topics groups the commits by what they are about.
var topics = rule.Shared(func(ctx context.Context, in *rule.Input) map[topic]rule.Finding {
	h := recentHistory(ctx, in)
	groups := map[topic]rule.Finding{}
	pushed := pie.Filter(h.commits, func(c commit) bool { return c.subject != "" })
	for about, commits := range pie.GroupBy(pushed, func(c commit) topic { return topicOf(c.subject) }) {
		evidence := pie.Map(pie.Top(commits, rule.MaxEvidence), commit.evidence)
		groups[about] = rule.Finding{Count: len(commits), Evidence: evidence}
	}
	for _, pattern := range h.trend.Get("recurring_patterns").Array() {
		// The trends file counted the same commits, so the larger count stands.
		message, count := pattern.Get("message").String(), int(pattern.Get("occurrences").Int())
		if about := topicOf(message); count > groups[about].Count && !isAutomatic(message) {
			evidence := rule.Cite(h.trend.Path, "%s", text.Cut(message, 80))
			groups[about] = rule.Finding{Count: count, Evidence: []rule.Evidence{evidence}}
		}
	}
	return groups
})

func subjects(ctx context.Context, in *rule.Input) rule.Signal {
	whyNone := noCommits
	if len(recentHistory(ctx, in).commits) > 0 {
		whyNone = "none of the recent commits has been pushed"
	}
	return rule.Counted(len(topics(ctx, in)), "commit subject", whyNone)
}

// recurringCommits makes a Check for the topics that commits keep returning to: those that are trouble, or the others.
func recurringCommits(trouble bool, did string) rule.Check {
	return func(ctx context.Context, in *rule.Input) rule.Verdict {
		var found []rule.Finding
		for about, finding := range topics(ctx, in) {
			if about.trouble == trouble && about.words != "" && finding.Count >= in.Config.RecurringCommits {
				finding.Subject, finding.Info = about.words, !trouble
				finding.Summary = text.Count(finding.Count, "commit") + " " + did
				found = append(found, finding)
			}
		}
		return rule.Found(pie.Top(rule.Ranked(found), maxFindings)...)
	}
}
