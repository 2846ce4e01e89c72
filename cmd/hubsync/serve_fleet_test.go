package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

// itemAbout returns the id of the open item whose title has a word.
func itemAbout(t *testing.T, m *fleettest.Machine, word string) string {
	listed := m.MustRun("wrk", "list", "--json")
	id := gjson.Get(listed, fmt.Sprintf(`items.#(title%%"*%s*").id`, word)).Str
	require.NotEmpty(t, id, listed)
	return id
}

// awaitPrimary reloads a page until it has the primary's part, since a page does not wait long for a connection.
func awaitPrimary(page *rod.Page) {
	for strings.Contains(textOf(page, ".notice"), "did not answer in time") {
		time.Sleep(250 * time.Millisecond)
		reload(page)
	}
}

func TestThePageOfAFleetAfterTwoNights(t *testing.T) {
	fleettest.NeedOpenSSH(t)
	t.Parallel()
	f := storyFleet(t, "desk", "laptop")
	desk, laptop := f.Machines[0], f.Machines[1]
	browser := openBrowser(t, desk)
	toDesk, toLaptop := desk.ServeOpenSSH(), laptop.ServeOpenSSH()
	toDesk.Authorize(laptop)
	toLaptop.Authorize(desk)
	desk.InstallHubsync()
	desk.MustRun("join", "--branch", "hubsync", "--ssh", "desk", "--no-schedule")
	laptop.MustRun("join", "--ssh", "laptop", "--no-schedule")
	page := browser.MustPage()
	visit(page, startPage(t, laptop), "/fleet")
	assert.Regexp(t, "needs you.*sessions of desk have never been archived", textOf(page, "#desk"))

	targets := []string{"check", "format", "doc", "bundle", "image", "chart"}
	for n := range 6 {
		session := newTranscript(t, laptop, sessionID(n), laptop.Dir).Prompt("Check the tide tables")
		for _, target := range targets[:min(len(targets), 8-n)] {
			stumble(session, target)
		}
		for i := range 5 {
			edit := map[string]any{"file_path": fmt.Sprint(laptop.Dir, "/t", n, i, ".py"), "old_string": "a", "new_string": "b"}
			session.Use("Edit", edit, "Edited", 5*time.Second)
		}
		laptop.Now = laptop.Now.Add(2 * time.Hour)
	}
	desk.Now = laptop.Now
	desk.MustRun("nightly")
	visit(page, startPage(t, desk), "/fleet")
	assert.Equal(t, "OK", textOf(page, "#laptop .state"), textOf(page, "#laptop"))

	reopened := itemAbout(t, desk, "check")
	desk.MustRun("wrk", "done", reopened, "--reason", "Installed it")
	for n := range 12 {
		desk.Now = desk.Now.Add(15 * time.Hour) // For a week, a laptop that sends its own sessions may be off.
		stumble(newTranscript(t, desk, sessionID(20+n), desk.Dir).Prompt("Check the moon tables"), "check")
	}
	desk.Now = desk.Now.Add(time.Hour)
	toLaptop.SetLink(fleettest.Link{DropAfter: 1})
	desk.Run("nightly") // Its exit code tells of the failed archive.
	rejected := itemAbout(t, desk, "format")
	desk.MustRun("wrk", "reject", rejected, "--reason", "Not <b>ours</b>")
	desk.InstallHubsync()
	laptop.Now = desk.Now
	laptop.MustRun("pull")
	published := f.Origin().Git("for-each-ref")
	onDesk, onLaptop := startPage(t, desk), startPage(t, laptop)

	t.Run("the report has every finding, as it stands now", func(t *testing.T) {
		visit(page, onLaptop, "/report")
		open := texts(page, "#open .finding")
		for _, target := range slices.Delete(slices.Clone(targets), 1, 2) {
			assert.Regexp(t, target+`.* Fix: Use make \w+ instead.* Evidence: a0`, strings.Join(open, "\n"))
		}
		assert.Regexp(t, reopened+" reopened .*check", strings.Join(open, "\n"))
		assert.NotContains(t, strings.Join(open, "\n"), "format")
		assert.Regexp(t, rejected+" rejected .*format", textOf(page, "#settled .finding"))
		assert.Contains(t, textOf(page, "#verdicts"), "did not help")
		assert.Contains(t, textOf(page, ".needs"), "the archive of laptop")
		assert.Empty(t, texts(page, ".old"))
		assert.Regexp(t, `hubsync lesson apply \w{8}\nhubsync wrk done `+reopened+`\nhubsync wrk reject `+reopened,
			textOf(page, "#open .copy"))
	})
	t.Run("the evidence for a slow hook shows the wait", func(t *testing.T) {
		visit(page, onLaptop, "/report")
		evidence := page.MustElementR(".finding", "slow-hook").MustElement(".evidence a")
		visit(page, onLaptop, *evidence.MustAttribute("href"))
		assert.Equal(t, "took 5s", textOf(page, "#focus .took"))
	})
	t.Run("an item shows its state, the reason and how to close it", func(t *testing.T) {
		visit(page, onLaptop, "/items")
		assert.NotContains(t, textOf(page, ".row"), rejected)
		follow(page, ".tabs a", "all")
		assert.Regexp(t, `(?m)^rejected .*Closed because: Not <b>ours</b>`, textOf(page, ".row"))
		follow(page, ".title", "reopened")
		assert.Regexp(t, `^Reopened because it did not help[^\n]*$`, textOf(page, ".why"))
		assert.Contains(t, texts(page, ".copy"), "hubsync wrk done "+reopened)
		follow(page, "a", "its finding")
		assert.Regexp(t, "^[^\n]*"+reopened+" reopened [^\n]*check[^\n]*$", textOf(page, ".finding:target"))
	})
	t.Run("a lesson leads to the failure", func(t *testing.T) {
		goTo(page, "Lessons")
		assert.Regexp(t, `told .*Use make.*hubsync lesson drop \w{8}`, textOf(page, ".finding"))
		follow(page, ".evidence a", ".")
		assert.Contains(t, textOf(page, "#focus"), "No rule to make target")
	})
	t.Run("a day of the cost leads to its sessions on both machines", func(t *testing.T) {
		goTo(page, "Cost")
		awaitPrimary(page)
		dollars := page.MustElementR("tr", "2031-03-05").MustElement("td:nth-child(3)").MustText()
		follow(page, ".name", "2031-03-05")
		awaitPrimary(page)
		assert.Contains(t, textOf(page, "h1"), dollars)
		assert.Regexp(t, `(?s)a0000005 · \S+ · laptop .* 5 Mar 2031.* · desk `, textOf(page, ".key .facts"))
		follow(page, ".name", "moon")
		assert.Equal(t, "Check the moon tables", textOf(page, "h1"))
		visit(page, onLaptop, "/cost?by=cause&local=on")
		assert.Len(t, texts(page, ".key"), 5)
	})
	t.Run("every page fits a phone", func(t *testing.T) {
		page.MustSetViewport(360, 740, 1, true)
		for _, name := range []string{"Sessions", "Cost", "Findings", "Lessons", "Report", "Items", "Fleet"} {
			goTo(page, name)
			awaitPrimary(page)
			assert.Empty(t, texts(page, "[role=alert]"), name)
			assert.LessOrEqual(t, page.MustEval("() => document.documentElement.scrollWidth").Int(), 360, name)
		}
	})
	t.Run("both machines know of the failed archive", func(t *testing.T) {
		goTo(page, "Fleet")
		assert.Regexp(t, "needs you.*could not archive laptop.*Next: ", textOf(page, "#laptop"))
		visit(page, onDesk, "/fleet")
		assert.Regexp(t, "needs you.*archiving laptop failed.*Next: ", textOf(page, "#laptop"))
		assert.NotContains(t, textOf(page, "#desk"), "laptop")
	})
	t.Run("an archive that is gone is named as doctor names it", func(t *testing.T) {
		archive := filepath.Dir(gjson.Get(desk.MustRun("status", "--json"), "root").Str)
		found, err := filepath.Glob(filepath.Join(archive, "*", "laptop", "transcripts"))
		require.NoError(t, err)
		require.Len(t, found, 1)
		require.NoError(t, os.RemoveAll(filepath.Dir(found[0])))
		visit(page, onDesk, "/fleet")
		said := gjson.Get(desk.Run("doctor", "--json").Stdout, `checks.#(name=="archive").problems.0.message`).Str
		require.Contains(t, said, "shrunk")
		assert.Contains(t, textOf(page, "#laptop"), said)
	})
	t.Run("a slow primary does not hold up this machine's results, and is heard in the end", func(t *testing.T) {
		// If a busy host made an earlier call slow, the laptop would allow for that.
		require.NoError(t, os.RemoveAll(filepath.Join(laptop.Hub().CacheDir(), "primary.json")))
		toDesk.SetLink(fleettest.Link{RoundTrip: 400 * time.Millisecond})
		visit(page, onLaptop, "/?q=tables")
		assert.Len(t, texts(page, ".row"), 6)
		assert.Regexp(t, "could not ask the primary, desk.*did not answer in time", textOf(page, ".notice"))
		toDesk.SetLink(fleettest.Link{})
		awaitPrimary(page)
		assert.Len(t, texts(page, ".row"), 18)
	})
	assert.Equal(t, published, f.Origin().Git("for-each-ref"), "the page publishes nothing")

	t.Run("ten days later the report looks old, and a waiting file is counted", func(t *testing.T) {
		laptop.Now = laptop.Now.AddDate(0, 0, 10)
		root := gjson.Get(laptop.MustRun("status", "--json"), "root").Str
		laptop.Write(filepath.Join(root, ".claude", "state", "candidates", "skill-candidates.md"), "- **tides**: A note\n")
		visit(page, startPage(t, laptop), "/report")
		assert.Contains(t, textOf(page, ".old"), "10 days ago")
		assert.Empty(t, texts(page, "[data-state=new]"))
		goTo(page, "Fleet")
		assert.Regexp(t, "needs you.*the nightly has not run since", textOf(page, "#desk"))
		assert.Equal(t, "1 file with 1 record hubsync push", textOf(page, "#waiting"))
	})
}
