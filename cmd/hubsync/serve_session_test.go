package main

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func sessionID(n int) string { return fmt.Sprintf("%08x-0000-4000-8000-000000000000", 0xa0000000+n) }

func TestASessionIsReadInABrowserWithoutAHub(t *testing.T) {
	t.Parallel()
	alpha := storyFleet(t, "alpha").Machine("alpha")
	browser := openBrowser(t, alpha)
	id := sessionID(1)
	long := newTranscript(t, alpha, id, "/srv/tides").Prompt("Mend the buoy feed")
	long.Use("Edit", map[string]any{
		"file_path": "/srv/tides/feed.py", "old_string": "keep = 1\nunit = 'ft'", "new_string": "keep = 1\nunit = '<m>'",
	}, "Edited", 5*time.Second)
	// The second subagent starts first, so only their tasks tell which call is whose.
	asked := long.At
	for _, task := range []string{"List the harbours", "List the lighthouses"} {
		long.Use("Task", map[string]any{"description": "List", "prompt": task}, "Listed", time.Second)
	}
	fleettest.NewTranscript(t, alpha.Home, id+"/agent-a", "/srv/tides", asked).Prompt("List the lighthouses").Reply("Two.")
	fleettest.NewTranscript(t, alpha.Home, id+"/agent-b", "/srv/tides", long.At).Prompt("List the harbours").Reply("One.")
	long.At = long.At.Add(48 * time.Hour)
	long.Prompt("The buoy drifts in a gale").Run("tail log", "buoy lost")

	history, err := os.ReadFile(long.Path)
	require.NoError(t, err)
	hooked := newTranscript(t, alpha, sessionID(3), "/srv/tides").Prompt("Stop here")
	alpha.Append(hooked.Path, fmt.Sprintf(`{"type":"system","subtype":"stop_hook_summary","sessionId":%q,"timestamp":%q,`+
		`"hookInfos":[{"command":"backup.sh","durationMs":4548},{"command":"chime"}]}`+"\n",
		sessionID(3), hooked.At.Format(time.RFC3339)))
	continued := fleettest.NewTranscript(t, alpha.Home, sessionID(2), "/srv/tides", long.At)
	require.NoError(t, os.WriteFile(continued.Path, history, 0o600))
	continued.Run("date", "Thursday")
	for n := range 30 {
		newTranscript(t, alpha, sessionID(10+n), "/srv/charts").Prompt(fmt.Sprint("Draw chart ", n)).Reply("Drawn.")
	}
	address := startPage(t, alpha, "-C", alpha.Home)
	page := browser.MustPage()

	t.Run("an edit is a diff, with its time and duration", func(t *testing.T) {
		visit(page, address, "/session?at="+id+":2")
		assert.Equal(t, []string{"-unit = 'ft'", "+unit = '<m>'"}, texts(page, "#focus :is(.removed, .added)"))
		assert.Equal(t, "Edit feed.py took 5s 16:15", textOf(page, "#focus summary"))
		assert.Equal(t, []string{"Tuesday 4 Mar 2031", "Thursday 6 Mar 2031"}, texts(page, ".day"))
		assert.Equal(t, "2 days later", textOf(page, ".pause"))
	})
	t.Run("a hook's run shows how long it took", func(t *testing.T) {
		visit(page, address, "/session?at="+sessionID(3)+":2")
		assert.Equal(t, "Stop hook backup.sh took 4.5s 16:15", textOf(page, "#focus summary"))
	})
	t.Run("a subagent is reached from its call, and leads back to it", func(t *testing.T) {
		visit(page, address, "/session?at="+id)
		assert.Equal(t, []string{"List the harbours", "List the lighthouses"}, texts(page, ".started a"))
		follow(page, ".started a", "lighthouses")
		assert.Equal(t, "List the lighthouses", textOf(page, "h1"))
		follow(page, "#parent a", "Mend the buoy feed")
		assert.Contains(t, textOf(page, "#focus"), "List the lighthouses")
	})
	t.Run("a continued session counts what it shows", func(t *testing.T) {
		visit(page, address, "/session?at="+sessionID(2))
		assert.Len(t, texts(page, ".call"), 5)
		assert.Contains(t, textOf(page, "#facts"), "5 calls, 4 of them from the session that it continues")
	})
	t.Run("a search keeps to its dates", func(t *testing.T) {
		visit(page, address, "/?q=gale&until=2031-03-05")
		assert.Empty(t, texts(page, ".row"))
		visit(page, address, "/?q=buoy&until=2031-03-05")
		assert.Equal(t, []string{"Mend the buoy feed", "Mend the buoy feed"}, texts(page, ".snippet"))
	})
	t.Run("every match of a session is a key away", func(t *testing.T) {
		visit(page, address, "/session?q=buoy&at="+id+":1")
		assert.Contains(t, textOf(page, ".matches"), "match 1 of 3")
		press(page, input.KeyM)
		press(page, input.KeyM)
		assert.Equal(t, "buoy lost", textOf(page, "#focus .output"))
		assert.Equal(t, "buoy", textOf(page, "#focus mark"))
	})
	t.Run("a mistyped project gets a choice", func(t *testing.T) {
		visit(page, address, "/?q=buoy&project=tieds")
		assert.Equal(t, []string{"tides", "charts"}, texts(page, ".projects a"))
		follow(page, ".projects a", "tides")
		assert.Len(t, texts(page, ".row"), 2)
	})
	t.Run("the keys work on the next page, and Back keeps the place", func(t *testing.T) {
		visit(page, address, "/?q=chart")
		press(page, input.KeyN)
		page.Keyboard.MustType(input.KeyJ, input.KeyJ)
		second, third := texts(page, ".title")[1], texts(page, ".title")[2]
		press(page, input.Enter)
		assert.Equal(t, second, textOf(page, "h1"))
		arrive(page, func() { page.MustEval(`() => history.back()`) })
		page.MustElement(".title:focus")
		// A browser that has not kept the page loads it again, as it does here.
		reload(page)
		page.MustElement(".title:focus")
		page.Keyboard.MustType(input.KeyJ)
		assert.Equal(t, third, textOf(page, ":focus"))
		assert.Equal(t, "chart", page.MustElement("[name=q]").MustProperty("value").Str())
	})
	t.Run("a place is copied and pasted", func(t *testing.T) {
		require.NoError(t, proto.BrowserGrantPermissions{
			Permissions: []proto.BrowserPermissionType{"clipboardReadWrite", "clipboardSanitizedWrite"},
		}.Call(browser))
		visit(page, address, "/session?at="+id+":2")
		page.MustElement("#focus .copy").MustClick()
		waitFor(page, `await navigator.clipboard.readText()`)
		copied := page.MustEval(`() => navigator.clipboard.readText()`).Str()
		assert.Equal(t, "hubsync sessions show "+id+":2", copied)
		for _, pasted := range []string{copied, id[:8] + ":2"} {
			goTo(page, "Sessions")
			page.MustElement("[name=q]").MustInput(pasted)
			page.MustElementR("[role=status]", "the place")
			follow(page, ".title", "buoy")
			assert.Contains(t, textOf(page, "#focus"), "feed.py")
		}
	})
	t.Run("a link to a call has no token, and outlasts the server", func(t *testing.T) {
		// The browser uses a forwarded port, as with ssh -L, so that no other test can take it between the two servers.
		var server atomic.Pointer[url.URL]
		forward := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", server.Load().Host
		}})
		defer forward.Close()
		server.Store(address)
		page.MustNavigate(forward.URL + "/session?at=" + id + "&" + address.RawQuery).MustWaitLoad()
		link := *page.MustElement(".call .place").MustAttribute("href")
		assert.Empty(t, page.MustElements(`a[href*="token"]`))
		assert.NotContains(t, page.MustEval("() => location.href").Str(), "token")

		server.Store(startPage(t, alpha, "-C", alpha.Home))
		page.MustNavigate(forward.URL + link)
		// The old token is tried first, and refused.
		waitFor(page, `location.search.includes("token") && document.querySelector("[role=alert]")`)
		browser.MustPage(forward.URL + "/?" + server.Load().RawQuery).MustWaitLoad()
		waitFor(page.MustActivate(), `document.readyState === "complete" && document.querySelector("#focus")`)
		assert.Contains(t, textOf(page, "#focus"), "feed.py")
	})
}

func TestCostOnThePageIsPagedSortedAndPricedAsTheConfigNowSays(t *testing.T) {
	t.Parallel()
	alpha := storyFleet(t, "alpha").Machine("alpha")
	alpha.MustRun("init")
	private := filepath.Join(alpha.Home, "private")
	for n := range 201 {
		newTranscript(t, alpha, sessionID(n), "/srv/tides").Prompt("Carry on").Reply("Done.")
	}
	for n := range 3 {
		stumble(newTranscript(t, alpha, sessionID(300+n), private).Prompt("Test it"), secretWord)
	}
	alpha.Now = alpha.Now.Add(time.Hour)
	address := startPage(t, alpha)
	body := func(page string) string { return bodyOf(t, address, page) }
	assert.Equal(t, 4, strings.Count(body("/cost?by=session&offset=200"), `class="name"`))
	assert.Regexp(t, `(?s)>private<.*>tides<`, body("/cost?by=project&sort=key"))
	assert.Regexp(t, `(?s)>tides<.*>private<`, body("/cost?by=project&sort=output"))
	for _, page := range []string{"/findings", "/lessons"} {
		assert.Contains(t, body(page), secretWord)
	}

	alpha.Write(hub.LocalConfigFile, fmt.Sprintf(
		"archive: {exclude: [%q]}\nprices: {claude-opus-5: {input: 100, output: 0}}\n", private))
	assert.Equal(t, "<h1>$201.00", regexp.MustCompile(`<h1>\S+`).FindString(body("/cost?project=tides")))
	for _, page := range []string{"/findings", "/lessons"} {
		assert.NotContains(t, body(page), secretWord, "an exclusion holds at once")
	}
}

// stumble has a session ask make for a target that it lacks, and then find the right one.
func stumble(session *fleettest.Transcript, target string) {
	session.Fail("make "+target, "Exit code 2\nmake: *** No rule to make target '"+target+"'.  Stop.")
	session.Run("make "+target+"s", "ok")
}
