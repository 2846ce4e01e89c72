package index

import (
	"context"
	"slices"

	"hubsync/internal/base/process"
	"hubsync/internal/base/text"
	"hubsync/internal/session/transcript"
)

// Scan reads the candidates' files for a query that has no terms. It needs no View.
func Scan(ctx context.Context, candidates []*Match, query Query) ([]*Match, error) {
	matches, err := process.Map(ctx, candidates, func(m *Match) *Match { return scan(ctx, m.Session, query) })
	return slices.DeleteFunc(matches, func(match *Match) bool { return match == nil }), err
}

func scan(ctx context.Context, session *Session, query Query) *Match {
	var leads []Lead
	var best []scoredRow // whose ids are positions in leads
	count := 0
	literal, _ := query.pattern.LiteralPrefix()
	for _, file := range session.Files {
		if file.Spare && count > 0 || !file.MayHold(ctx, literal) {
			continue
		}
		// What cannot be read is among the index's Problems.
		_ = file.Read(ctx, &transcript.Cursor{}, func(e *transcript.Event) {
			if e.Kind == transcript.KindUsage || query.Match(text.Plain(file.WholeText(e))).Quality == 0 {
				return
			}
			count++
			row := scoredRow{int64(len(leads)), 2 * classOf(e).weight()}
			best = keepBest(best, row)
			if slices.Contains(best, row) {
				leads = append(leads, Lead{file, []transcript.Position{e.At}, classOf(e)})
			}
		})
	}
	if count == 0 && session.Named && query.Match(session.Title).Quality > 0 {
		return &Match{Session: session, Score: score(2*classPrompt.weight(), 1)}
	}
	if count == 0 {
		return nil
	}
	match := &Match{Session: session, Score: score(best[0].score, count)}
	for _, row := range best {
		match.Leads = append(match.Leads, leads[row.id])
	}
	return match
}
