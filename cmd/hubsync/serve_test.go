package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/utils"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
)

// startPage starts the real binary, and returns the address that it prints.
func startPage(t *testing.T, m *fleettest.Machine, args ...string) *url.URL {
	server := m.Hubsync(append([]string{"serve"}, args...)...)
	stdout, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		if runtime.GOOS == "windows" { // where one program cannot send another Ctrl-C
			assert.NoError(t, server.Process.Kill())
			_ = server.Wait()
			return
		}
		assert.NoError(t, server.Process.Signal(os.Interrupt))
		assert.NoError(t, server.Wait(), "Ctrl-C is the usual way to end it")
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	address, err := url.Parse(strings.TrimSpace(line))
	require.NoError(t, err)
	return address
}

// ask makes a request for a page, with the token unless change takes it away.
func ask(t *testing.T, address *url.URL, page string, change func(*http.Request)) (status int, body string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address.Host+page, nil)
	require.NoError(t, err)
	request.URL.RawQuery += "&" + address.RawQuery
	if change != nil {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(content)
}

// bodyOf returns a page that must be there.
func bodyOf(t *testing.T, address *url.URL, page string) string {
	status, body := ask(t, address, page, nil)
	require.Equal(t, http.StatusOK, status, body)
	return body
}

func TestThePageAnswersOnlyItsOwnerAndNeedsNoHub(t *testing.T) {
	t.Parallel()
	alpha := storyFleet(t, "alpha").Machine("alpha")
	fleettest.NewTranscript(t, alpha.Home, "0a1b2c3d", alpha.Home, alpha.Now).Prompt("Round the tide heights")
	address := startPage(t, alpha, "-C", alpha.Home)
	assert.Equal(t, "127.0.0.1", address.Hostname())
	assert.Contains(t, alpha.Run("serve", "--port", address.Port()).Stderr, "name another --port")

	found := bodyOf(t, address, "/?q=tide")
	assert.Contains(t, found, "<mark>tide</mark>")
	assert.NotContains(t, found, "primary")
	for _, page := range []string{"/findings", "/lessons", "/cost?by=cause"} {
		assert.Contains(t, bodyOf(t, address, page), "</html>", page)
	}

	for name, change := range map[string]func(*http.Request){
		"no token":       func(r *http.Request) { r.URL.RawQuery = "" },
		"a wrong token":  func(r *http.Request) { r.URL.RawQuery += "X" },
		"another's name": func(r *http.Request) { r.Host = "example.com:" + address.Port() },
		"a POST":         func(r *http.Request) { r.Method = http.MethodPost },
	} {
		status, body := ask(t, address, "/", change)
		assert.GreaterOrEqual(t, status, http.StatusBadRequest, name)
		assert.NotContains(t, body, "tide", name)
	}
	for page, says := range map[string]string{
		"/report":             "hubsync join",
		"/?q=(&mode=regex":    "missing closing",
		"/?since=03/04/2031":  "03/04/2031",
		"/session?at=ffff:12": "ffff",
	} {
		status, body := ask(t, address, page, nil)
		assert.Less(t, status, http.StatusInternalServerError, page)
		assert.Regexp(t, `role="alert">.*`+says, body)
	}
}

func openBrowser(t *testing.T, m *fleettest.Machine) *rod.Browser {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	// Chromium's sandbox does not start as root, and the browser is kept off the network.
	launch := launcher.New().Bin(chromium).Leakless(false).NoSandbox(os.Geteuid() == 0).UserDataDir(t.TempDir()).
		Env(append(m.Identity(), "PATH="+os.Getenv("PATH"))...).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update").
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1").
		// These spare it the processes that it would start for its own windows, and for each page.
		Append("disable-features", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI",
			"SpareRendererForSitePerProcess", "RenderDocument").Set("disable-site-isolation-trials")
	browser := rod.New().ControlURL(launch.MustLaunch()).MustConnect().NoDefaultDevice()
	t.Cleanup(func() {
		assert.NoError(t, browser.Close())
		launch.Cleanup()
	})
	// Rod would otherwise look ever more seldom.
	often := func() utils.Sleeper { return utils.BackoffSleeper(20*time.Millisecond, 50*time.Millisecond, nil) }
	return browser.Sleeper(often).Timeout(8 * time.Minute).
		WithPanic(func(cause any) { t.Fatalf("%v\n%s", cause, debug.Stack()) })
}

// arrive does something that leads to another page, and waits until the script has run there.
func arrive(page *rod.Page, act func()) {
	page.MustEval(`() => { window.left = true; onpagehide = () => { window.left = false } }`)
	act()
	waitFor(page, `!window.left && document.readyState === "complete" && document.querySelector("main")`)
}

// waitFor waits until an expression is true. Evaluating it fails while one page replaces another, so it is tried again.
func waitFor(page *rod.Page, expression string) {
	for page.GetContext().Err() == nil {
		if result, err := page.Eval("async () => !!(" + expression + ")"); err == nil && result.Value.Bool() {
			return
		}
		time.Sleep(30 * time.Millisecond)
	}
	page.MustEval("() => " + expression) // The browser's time is up, so this ends the test.
}

// follow clicks the first link whose text matches.
func follow(page *rod.Page, selector, pattern string) {
	link := page.MustElementR(selector, pattern)
	arrive(page, func() { link.MustEval(`() => this.click()`) })
}

func goTo(page *rod.Page, name string) { follow(page, "header a", name) }

// visit opens a page of the server at that address.
func visit(page *rod.Page, address *url.URL, link string) {
	to, err := address.Parse(link)
	utils.E(err)
	to.RawQuery += "&" + address.RawQuery
	arrive(page, func() { page.MustEval(`link => { location = link }`, to.String()) })
}

func reload(page *rod.Page) { arrive(page, func() { page.MustEval(`() => location.reload()`) }) }

func press(page *rod.Page, key input.Key) { arrive(page, func() { page.Keyboard.MustType(key) }) }

// texts returns what each element shows, on one line.
func texts(page *rod.Page, selector string) (shown []string) {
	for _, text := range page.MustEval(`s => [...document.querySelectorAll(s)].map(e => e.textContent)`, selector).Arr() {
		shown = append(shown, strings.Join(strings.Fields(text.Str()), " "))
	}
	return shown
}

func textOf(page *rod.Page, selector string) string { return strings.Join(texts(page, selector), "\n") }

const markupInAReply = `<script>document.title="ran"</script> <img src="/static/icon.svg"> ![x](/static/icon.svg) ` +
	`[click](javascript:alert(1))`

func TestAPersonSearchesReadsAndFollowsEvidenceInABrowser(t *testing.T) {
	t.Parallel()
	alpha := storyFleet(t, "alpha").Machine("alpha")
	browser := openBrowser(t, alpha)
	alpha.MustRun("init")
	for day := range 3 {
		id := fmt.Sprintf("0a1b2c3%d-0000-4000-8000-000000000001", day)
		session := fleettest.NewTranscript(t, alpha.Home, id, alpha.Dir, alpha.Now)
		session.Prompt("Check the tide tables")
		session.Fail("python2.9 -m pytest", "Exit code 127\nbash: python2.9: command not found")
		session.Run("python3 -m pytest", fmt.Sprintf("12 passed in harbour%d", day))
		session.Reply("All **twelve** pass. " + markupInAReply)
		alpha.Now = alpha.Now.Add(24 * time.Hour)
	}
	alpha.MustRun("archive", "pull")
	alpha.MustRun("learn")
	before := alpha.Git("status", "--porcelain", "--ignored")
	address := startPage(t, alpha)
	page := browser.MustPage(address.String()).MustWaitLoad()

	// Results come while typing, and the keyboard alone opens the hit.
	page.MustElement("input[type=search]").MustInput("harbo")
	page.MustElementR("[role=status]", "Found in 3 sessions")
	page.MustElement("input[type=search]").MustInput("ur1")
	page.MustElementR("[role=status]", "Found in 1 session")
	page.Keyboard.MustType(input.ArrowDown)
	press(page, input.Enter)
	assert.Equal(t, "12 passed in harbour1", page.MustElement("#focus .output").MustText())
	assert.Equal(t, "harbour1", page.MustElement("#focus mark").MustText())

	assert.Equal(t, "All twelve pass. "+markupInAReply, page.MustElement(".reply .prose").MustText())
	assert.Empty(t, page.MustElements("main script, main img, .prose a"))

	goTo(page, "Report")
	follow(page, ".evidence a", ".")
	assert.Contains(t, page.MustElement("#focus").MustText(), "python2.9: command not found")

	goTo(page, "Cost")
	assert.Len(t, page.MustElements(".chart rect"), 3)
	assert.Contains(t, page.MustElement("h1").MustText(), "$0.90", "nine requests of ten cents")

	for _, other := range []string{"/findings", "/lessons", "/items", "/fleet"} {
		assert.NotContains(t, bodyOf(t, address, other), `role="alert"`)
	}
	assert.Equal(t, before, alpha.Git("status", "--porcelain", "--ignored"))
}
