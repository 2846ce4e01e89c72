package history

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

const thread = "01900000-0000-7000-8000-000000000001"

// rollout appends to a file as Codex 0.177 does.
type rollout struct {
	desk
	path    string
	ordinal int
}

// rollout begins a file of the thread. Its header has the fields in more too.
func (d desk) rollout(suffix string, ordinal int, more string) *rollout {
	name := ".codex/sessions/2031/03/04/rollout-2031-03-04T16-15-00-" + thread + suffix + ".jsonl"
	r := &rollout{d, filepath.Join(d.hub.Home, name), ordinal}
	return r.row("session_meta", `{"id":%q,"cwd":"/srv/tides"%s}`, thread, more)
}

func (r *rollout) row(kind, payload string, args ...any) *rollout {
	at := fleettest.Start.Add(time.Duration(r.ordinal) * time.Second).Format(time.RFC3339)
	r.append(r.path, fmt.Sprintf(`{"timestamp":%q,"ordinal":%d,"type":%q,"payload":%s}`+"\n",
		at, r.ordinal, kind, fmt.Sprintf(payload, args...)))
	r.ordinal++
	return r
}

func (r *rollout) prompt(words string) *rollout {
	return r.row("event_msg", `{"type":"item_completed","item":{"type":"UserMessage","id":%q,"content":%[1]q}}`, words)
}

// base returns the header's field for a file that continues this one from where it is now.
func (r *rollout) base(id string) string {
	return fmt.Sprintf(`,"history_base":{"thread_id":%q,"end_ordinal_exclusive":%d,"end_byte_offset":%d}`,
		id, r.ordinal, len(r.read(r.path)))
}

func (d desk) read(path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(d.t, err)
	return content
}

func (d desk) append(path, content string) {
	earlier, _ := os.ReadFile(path)
	require.NoError(d.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(d.t, os.WriteFile(path, append(earlier, content...), 0o600))
}

// said returns the texts of a conversation, read so many records at a time.
func (d desk) said(place string, count int) (texts []string) {
	for from := 1; from > 0; {
		page, err := d.Show(d.t.Context(), PageRequest{Place: place, From: from, Count: count})
		require.NoError(d.t, err)
		for _, entry := range page.Entries {
			texts = append(texts, entry.Text)
		}
		from = page.Next
	}
	return texts
}

// opens returns the text at the best hit of a query.
func (d desk) opens(query string) string {
	page, err := d.Show(d.t.Context(), PageRequest{Place: d.search(query).Sessions[0].Hits[0].At, Count: 1})
	require.NoError(d.t, err)
	return page.Entries[0].Text
}

func (d desk) list() []Session {
	results, err := d.List(d.t.Context(), Request{})
	require.NoError(d.t, err)
	return results.Sessions
}

func (d desk) files(id string) []transcript.File {
	files, err := d.Files(d.t.Context(), Session{ID: id}, "")
	require.NoError(d.t, err)
	return files
}

func TestAThreadWhosePromptsWereEditedReadsAsCodexReadsIt(t *testing.T) {
	d := newDesk(t)
	first := d.rollout("", 0, "").prompt("neap")
	second := d.rollout("_b", first.ordinal, first.base(thread))
	first.prompt("discarded ebb").prompt("discarded flood").prompt("discarded surge")
	require.Equal(t, []string{"neap"}, d.said(thread, 9))

	second.prompt("spring")
	third := d.rollout("_c", second.ordinal, second.base("b")).prompt("slack")
	second.prompt("discarded bore")
	for _, count := range []int{1, 2, 9} {
		require.Equal(t, []string{"neap", "spring", "slack"}, d.said(thread, count))
	}
	for _, words := range []string{"neap", "spring", "slack", "discarded ebb", "discarded bore"} {
		require.Equal(t, words, d.opens(words))
	}
	require.Len(t, d.list(), 1)
	require.Equal(t, "neap", d.list()[0].Title)
	require.Len(t, d.files(thread), 3)
	require.Equal(t, third.path, d.files(thread)[0].Path)

	// An edit of the first prompt keeps nothing.
	d.rollout("_d", 0, "").prompt("afresh")
	require.Equal(t, []string{"afresh"}, d.said(thread, 9))
	require.Equal(t, "afresh", d.list()[0].Title)
}

func TestTheTrueCopyOfASessionThatItsAgentMovedIsTheLiveOne(t *testing.T) {
	d := newDesk(t)
	codex := d.rollout("", 0, "").prompt("neap")
	name := filepath.Base(codex.path)
	d.append(filepath.Join(d.hub.ArchivePath(), "alpha/codex/2031/03/04", name), string(d.read(codex.path)))
	archived := filepath.Join(d.hub.Home, ".codex/archived_sessions", name)
	d.append(archived, string(d.read(codex.path)))
	require.NoError(t, os.Remove(codex.path))
	require.Len(t, d.files(thread), 1)
	require.Equal(t, archived, d.files(thread)[0].Path)

	claude := d.session("s1").Prompt("spring")
	d.archive(claude, "alpha", "")
	moved := filepath.Join(d.hub.Home, ".claude/projects/-srv-Acme/s1.jsonl")
	d.append(moved, string(d.read(claude.Path))+`{"type":"relocated","sessionId":"s1","relocatedCwd":"/srv/Acme"}`+"\n")
	require.NoError(t, os.Remove(claude.Path))
	require.Equal(t, moved, d.files("s1")[0].Path)
	found, err := d.Find(t.Context(), "s1", true)
	require.NoError(t, err)
	require.Equal(t, "/srv/Acme", found.Folder, "masking is only for display")
}

func TestACopyFetchedToBeResumedYieldsToTheOriginalOrIsSaidToBeOne(t *testing.T) {
	d := newDesk(t)
	session := d.session("s1").Prompt("neap")
	fetched := d.read(session.Path)
	require.NoError(t, transcript.MarkFetched(session.Path, "beta"))
	page, err := d.Show(t.Context(), PageRequest{Place: "s1"})
	require.NoError(t, err)
	require.Contains(t, page.Warnings[0].Message, "may have gone on at beta")

	d.archive(session.Prompt("spring"), "beta", "")
	require.NoError(t, os.WriteFile(session.Path, fetched, 0o600))
	require.Equal(t, []string{"neap", "spring"}, d.said("s1", 9))
}

func TestRowsThatCompactingRepeatsAreShownOnce(t *testing.T) {
	d := newDesk(t)
	session := d.session("s1").Prompt("neap").Run("date", "noon").Reply("high")
	history := string(d.read(session.Path))
	// So much lies between that the repeats are on a page which is read without the file's start.
	for range 30 {
		session.Reply(strings.Repeat("wave ", rereadBytes/40))
	}
	require.NoError(t, d.Refresh(t.Context()))
	d.append(session.Path, history)
	session.Prompt("neap")

	said := d.said("s1", 11)
	require.Len(t, said, 34)
	require.Equal(t, "neap", said[33], "what is typed again is no repeat")
	require.Len(t, d.search("noon").Sessions[0].Hits, 1)
	require.Equal(t, 1, d.list()[0].Calls)
}

func TestAChatThatCodexImportedIsListedOnlyWhenItIsMoreThanACopy(t *testing.T) {
	d := newDesk(t)
	original := d.session("s1").Prompt("neap")
	imported := d.rollout("", 0, "").row("event_msg", `{"type":"task_started","turn_id":"external-import-turn-1"}`).
		row("event_msg", `{"type":"user_message","message":"neap"}`)
	require.Len(t, d.list(), 1)
	require.Equal(t, 1, d.search("neap").Total)
	require.Equal(t, "s1", d.search("neap").Sessions[0].ID)

	require.NoError(t, os.Remove(original.Path))
	require.Equal(t, thread, d.search("neap").Sessions[0].ID)

	original.Prompt("neap")
	imported.row("event_msg", `{"type":"task_started","turn_id":"t2"}`).prompt("spring")
	require.Len(t, d.list(), 2)
}

func TestAGivenTitleIsShownAndSearched(t *testing.T) {
	d := newDesk(t)
	d.append(d.session("s1").Prompt("neap").Path, `{"type":"custom-title","customTitle":"Harbour for Acme"}`+"\n")
	d.rollout("", 0, "").prompt("spring")
	require.Zero(t, d.search("lighthouse").Total)
	for _, title := range []string{"Buoy", "Lighthouse"} {
		row := fmt.Sprintf(`{"id":%q,"thread_name":%q}`+"\r\n", thread, title)
		d.append(filepath.Join(d.hub.Home, ".codex/session_index.jsonl"), row)
	}
	require.Zero(t, d.search("buoy").Total)
	require.Equal(t, "Lighthouse", d.search("lighthouse spring").Sessions[0].Title)
	require.Equal(t, "Harbour for REDACTED", d.search("harbour").Sessions[0].Hits[0].Text)
	require.Equal(t, "neap", d.opens("harbour"))
	exact, err := d.Search(t.Context(), Request{Query: "ghthou", Mode: index.ByExactText})
	require.NoError(t, err)
	require.Equal(t, "Lighthouse", exact.Sessions[0].Hits[0].Text)
}

func TestSessionsThatHaveTheVeryTextComeFirst(t *testing.T) {
	d := newDesk(t)
	late := d.session("signs").Prompt("plan c: go home by force")
	late.Run("ls", strings.Repeat("c home force ", 3000)).Run("make", `in C++17, "$HOME/x" --force .env`)
	for i := range 3 {
		d.session(fmt.Sprint("plain", i)).Prompt("c home force env").Prompt("a.env, brute-force, c + +")
	}
	for _, query := range []string{"c++", "$HOME", "--force", ".env", "home --force"} {
		found := d.search(query)
		require.Equal(t, 4, found.Total, query)
		require.Equal(t, "signs", found.Sessions[0].ID, query)
		require.Empty(t, found.Sessions[0].Lacks, query)
		require.Len(t, found.Sessions[1].Lacks, 1, query)
		if !strings.Contains(query, " ") {
			require.Equal(t, strings.ToLower(query), strings.ToLower(found.Sessions[0].Hits[0].Parts()[1]))
		}
	}
}

func TestASecretThatIsOverwrittenWithAsManyBytesIsNoLongerFound(t *testing.T) {
	d := newDesk(t)
	filler := strings.Repeat("water ", 5000)
	session := d.session("s1").Run("cat", filler+"herring mackerel "+filler)
	for _, fish := range []string{"herring", "mackerel"} {
		require.Equal(t, 1, d.search(fish).Total)
		blanked := bytes.Replace(d.read(session.Path), []byte(fish), bytes.Repeat([]byte("x"), len(fish)), 1)
		require.NoError(t, os.WriteFile(session.Path, blanked, 0o600))
		require.NoError(t, os.Chtimes(session.Path, fleettest.Start, fleettest.Start))
		if fish == "mackerel" {
			session.Prompt("and the session goes on")
		}
		require.Zero(t, d.search(fish).Total)
	}
}

func TestTwoUnlistedRepositoriesOfOneNameAreTwoProjects(t *testing.T) {
	d := newDesk(t)
	for id, dir := range map[string]string{"a": "/srv/work/app", "b": "/srv/home/app", "c": "/srv/work/shop"} {
		fleettest.NewTranscript(t, d.hub.Home, id, dir, fleettest.Start).Reply("tide")
	}
	projects := func(filter ...string) (names []string) {
		results, err := d.List(t.Context(), Request{Filter: index.Filter{Projects: filter}})
		require.NoError(t, err)
		for _, session := range results.Sessions {
			names = append(names, session.Project)
		}
		cost, err := d.Cost(t.Context(), "project", index.Filter{Projects: filter})
		require.NoError(t, err)
		require.Len(t, cost.Rows, len(names))
		for _, row := range cost.Rows {
			require.Contains(t, names, row.Key)
		}
		return names
	}
	require.Equal(t, []string{"work/app", "home/app", "shop"}, projects())
	require.Equal(t, []string{"work/app", "home/app"}, projects("app"))
	require.Equal(t, []string{"home/app"}, projects("home/app"))
}

func TestOtherProfilesAreReadForTheUserOfThisMachineAlone(t *testing.T) {
	d := newDesk(t)
	d.session("usual").Reply("tide")
	homes := []string{".claude-work", ".config/claude", ".config/Claude/local-agent-mode-sessions/a/b/local_c/.claude"}
	for i, home := range homes {
		session := d.session(fmt.Sprint("other", i))
		session.Path = filepath.Join(d.hub.Home, home, "projects/-srv-tides", filepath.Base(session.Path))
		session.Reply("tide")
		require.Equal(t, filepath.Join(d.hub.Home, home), d.files(fmt.Sprint("other", i))[0].Profile)
	}
	require.Equal(t, 4, d.search("tide").Total)
	require.EqualValues(t, 8000, d.outputTokens())

	forMachine := *d.Service
	forMachine.audience.machine = "alpha"
	for _, other := range []*Service{d.ForModel("/srv/tides", true), &forMachine} {
		require.Equal(t, 1, desk{other, t}.search("tide").Total)
		require.EqualValues(t, 2000, desk{other, t}.outputTokens())
	}
	d.hub.Variables = map[string]string{"CLAUDE_CONFIG_DIR": filepath.Join(d.hub.Home, homes[0])}
	require.Len(t, d.list(), 1)
	require.Equal(t, "other0", desk{d.ForModel("/srv/tides", false), t}.search("tide").Sessions[0].ID)
}

func TestAQuestionInAHurrySaysWhatIsUnreadAndTotalsNeverHurry(t *testing.T) {
	d := newDesk(t)
	for i := range 5 {
		d.session(fmt.Sprint("session", i)).Prompt("neap").Run("cat", strings.Repeat(" ", 9<<20))
	}
	started := 0
	d.CatchUpLater = func() error { started++; return nil }
	late := *d.Service
	late.hurry = index.Hurry{Until: time.Now(), Session: "session2"}
	found, err := late.selectAll(t.Context(), Request{Query: "neap"})
	require.NoError(t, err)
	require.Equal(t, "session2", found.Sessions[0].ID)
	require.Equal(t, 1, found.Total)
	require.Greater(t, found.Unread, int64(36<<20))
	require.Contains(t, found.Warnings[0].Message, "still being read")
	require.Equal(t, 1, started)

	require.EqualValues(t, 10_000, d.outputTokens())
	found = d.search("neap")
	require.Equal(t, 5, found.Total)
	require.Zero(t, found.Unread)
	require.Empty(t, found.Warnings)
}

func TestCodexsForkedSubagentsAreNamedAfterTheirTasksAndLeadToTheirCalls(t *testing.T) {
	d := newDesk(t)
	parent := d.rollout("", 0, "").prompt("review the tides")
	for i, task := range []string{"spec_review", "style_review"} {
		parent.row("response_item", `{"type":"function_call","name":"spawn_agent","call_id":%q,"arguments":%q}`,
			task, `{"task_name":"`+task+`"}`)
		id := fmt.Sprint(thread[:len(thread)-1], 8+i)
		// The second one starts first, and each begins with a copy of its parent's history.
		child := &rollout{d, strings.Replace(parent.path, thread, id, 1), 20 - 10*i}
		child.row("session_meta", `{"id":%q,"session_id":%q,"cwd":"/srv/tides","agent_path":"/root/%s"}`, id, thread, task)
		child.prompt("review the tides")
	}

	page, err := d.Show(t.Context(), PageRequest{Place: thread, Detailed: true})
	require.NoError(t, err)
	require.Len(t, page.Subagents, 2)
	require.Equal(t, []string{"spec_review", thread + ":3", "style_review", thread + ":4"}, []string{
		page.Subagents[0].Title, page.Subagents[0].CalledAt, page.Subagents[1].Title, page.Subagents[1].CalledAt,
	})
}
