package pipelinetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline"
	"hubsync/pipeline/internal/rule"
)

// Append adds lines to a file.
func (h *Hub) Append(name string, lines ...string) {
	h.t.Helper()
	require.NoError(h.t, files.AppendLine(path.Join(h.Dir, name), []byte(strings.Join(lines, "\n")), 0o644))
}

// Ago returns the time some days before the clock.
func (h *Hub) Ago(days int) time.Time { return h.Now.Add(-time.Duration(days) * rule.Day) }

// Wait moves the clock on.
func (h *Hub) Wait(days int) { h.Now = h.Ago(-days) }

// Correct records n corrections in the hour before a time. Unless c says otherwise they are untyped, and not noise.
func (h *Hub) Correct(before time.Time, n int, c records.Correction) {
	h.t.Helper()
	c.Tool, c.Type, c.GapSeconds = cmp.Or(c.Tool, "Edit"), cmp.Or(c.Type, records.Untyped), cmp.Or(c.GapSeconds, 120)
	var lines []string
	for i := range n {
		c.Time.Time = before.Add(-time.Hour + time.Duration(i)*time.Second)
		record, err := json.Marshal(c)
		require.NoError(h.t, err)
		lines = append(lines, string(record))
	}
	h.Append(hub.CorrectionsDir+before.Format("/session_20060102.jsonl"), lines...)
}

// CorrectWeekly records the counts in as many weeks, the last of them this week.
func (h *Hub) CorrectWeekly(c records.Correction, counts ...int) {
	h.t.Helper()
	for i, n := range counts {
		h.Correct(h.Ago(7*(len(counts)-1-i)+1), n, c)
	}
}

// Item writes a work item with a title and further frontmatter, and returns its path.
func (h *Hub) Item(folder string, number int, title string, fields map[string]string) string {
	h.t.Helper()
	name := fmt.Sprintf("%s/%s/WRK-%03d.md", hub.QueueDir, folder, number)
	front := fmt.Sprintf("---\nid: WRK-%03d\ntitle: %q\n", number, title)
	for key, value := range rule.InOrder(fields) {
		front += key + ": " + value + "\n"
	}
	h.Write(name, front+"---\n")
	return name
}

// Close gives a filed item its final status, as of now.
func (h *Hub) Close(item workqueue.Created, status string) {
	h.t.Helper()
	closed := "status: " + status + "\ncompleted_at: " + h.Now.Format(time.RFC3339)
	h.Write(item.Path, strings.Replace(h.Read(item.Path), "status: pending", closed, 1))
}

// Titles returns those of the items that a run filed.
func Titles(report *pipeline.Report) []string {
	return pie.Map(report.Created, func(item workqueue.Created) string { return item.Title })
}

// Teach archives sessions that teach the hub one lesson: that lib/tide.py does not exist.
func (h *Hub) Teach() {
	h.t.Helper()
	for name, content := range Transcripts(Times(2, "Read lib/tide.py!File does not exist.")...) {
		h.Write(name, content)
	}
}
