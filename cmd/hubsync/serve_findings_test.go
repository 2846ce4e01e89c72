package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
)

func TestKeptFindingsGiveWayToEveryDecision(t *testing.T) {
	t.Parallel()
	alpha := storyFleet(t, "alpha").Machine("alpha")
	alpha.MustRun("init")
	for i, target := range []string{"dropped", "forgotten", "excluded", "hushed", "kept"} {
		for n := range 3 {
			stumble(newTranscript(t, alpha, sessionID(10*i+n), filepath.Join(alpha.Home, target)).Prompt("Test it"), target)
		}
	}
	alpha.Now = alpha.Now.Add(time.Hour)
	// Outside its checkout, the hub's settings hold all the same.
	address := startPage(t, alpha, "-C", alpha.Home)
	first := bodyOf(t, address, "/findings")
	assert.Contains(t, first, "5 findings in 15 sessions")
	assert.NotContains(t, first, "They were read at")
	assert.Contains(t, bodyOf(t, address, "/findings"), "They were read at 17:15")
	assert.Contains(t, bodyOf(t, address, "/findings?project=kept"), "1 finding in 3 sessions")

	id := regexp.MustCompile(`(?s)make dropped.*?lesson drop (\w+)`).FindStringSubmatch(first)
	require.NotNil(t, id)
	alpha.MustRun("lesson", "drop", id[1])
	assert.Contains(t, bodyOf(t, address, "/findings"), "4 findings in 15 sessions")

	alpha.MustRun("sessions", "forget", sessionID(10))
	assert.Contains(t, bodyOf(t, address, "/findings"), "3 findings in 14 sessions")

	alpha.Now = alpha.Now.Add(-time.Minute)
	newTranscript(t, alpha, sessionID(99), alpha.Dir).Prompt("Begin")
	assert.Contains(t, bodyOf(t, address, "/findings"), "3 findings in 15 sessions")

	assert.Contains(t, bodyOf(t, address, "/lessons"), "make excluded")
	alpha.Write(hub.LocalConfigFile, "archive: {exclude: ['~/excluded']}\nredact: {patterns: [make hushed]}\n")
	assert.NotContains(t, bodyOf(t, address, "/findings"), "make hushed")
	for _, page := range []string{"/findings", "/lessons"} {
		assert.NotContains(t, bodyOf(t, address, page), "make excluded", page)
	}
}

func TestItemsOnThePageHaveLinksAndCommandsThatWork(t *testing.T) {
	t.Parallel()
	alpha := storyFleet(t, "alpha").Machine("alpha")
	alpha.MustRun("init")
	write := func(file, status, body string) {
		alpha.Write(hub.QueueDir+"/"+file, fmt.Sprintf("---\ntitle: Is <i>%s</i>\nstatus: %[1]s\n%s: helped\n---\n%s\n",
			status, workqueue.KeyEffect, body))
	}
	write("pending/WRK-001.md", "pending", "Seen in "+sessionID(1)+" on 2031-03-04. See WRK-002.\n\n- [ ] Mend <b>it</b>")
	write("WRK-001.md", "pending", "")
	write("done/WRK-003.md", "done", "")
	write("working/WRK-002.md", "working",
		strings.Repeat("|a", 2000)+"\n"+strings.Repeat("|-", 2000)+strings.Repeat("\n|", 4000))
	address := startPage(t, alpha)

	assert.Equal(t, 3, strings.Count(bodyOf(t, address, "/items"), `class="row"`))
	working := bodyOf(t, address, "/items?state=working")
	assert.Equal(t, 1, strings.Count(working, `class="row"`))
	assert.Contains(t, working, "Is &lt;i&gt;working")
	assert.Contains(t, working, "Last verdict: helped")
	assert.Less(t, len(bodyOf(t, address, "/item?id=WRK-002")), 100_000, "a table of millions of cells stays text")

	item := bodyOf(t, address, "/item?id=WRK-001")
	assert.Regexp(t, `(?s)/session\?at=a0000001.*/\?since=2031-03-04.*/item\?id=WRK-002.*checkbox.*&lt;b&gt;`, item)
	// Two files have the id, so each command must name one of them.
	commands := regexp.MustCompile(`hubsync wrk start ([^<]+)`).FindAllStringSubmatch(item, -1)
	require.Len(t, commands, 2)
	for _, command := range commands {
		assert.Equal(t, 1, strings.Count(alpha.MustRun("wrk", "show", command[1]), "Is <i>pending"), command[0])
	}
	alpha.MustRun("wrk", "start", commands[1][1])
}
