package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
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

func TestThePageAnswersOnlyItsOwnerAndNeedsNoHub(t *testing.T) {
	t.Parallel()
	alpha := storyFleet(t, "alpha").Machine("alpha")
	fleettest.NewTranscript(t, alpha.Home, "0a1b2c3d", alpha.Home, alpha.Now).Prompt("Round the tide heights")
	address := startPage(t, alpha, "-C", alpha.Home)
	assert.Equal(t, "127.0.0.1", address.Hostname())

	status, body := ask(t, address, "/?q=tide", nil)
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, body, "<mark>tide</mark>")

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
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	browser := rod.New().ControlURL(launch.MustLaunch()).MustConnect().NoDefaultDevice()
	t.Cleanup(func() {
		assert.NoError(t, browser.Close())
		launch.Cleanup()
	})
	return browser.Timeout(2 * time.Minute).WithPanic(func(cause any) { t.Fatalf("%v\n%s", cause, debug.Stack()) })
}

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
		session.Fail("python -m pytest", "Exit code 127\nbash: python: command not found")
		session.Run("python3 -m pytest", fmt.Sprintf("12 passed in harbour%d", day))
		session.Reply("All **twelve** pass. " + markupInAReply)
		alpha.Now = alpha.Now.Add(24 * time.Hour)
	}
	alpha.MustRun("archive", "pull")
	alpha.MustRun("learn")
	before := alpha.Git("status", "--porcelain", "--ignored")
	page := browser.MustPage(startPage(t, alpha).String()).MustWaitLoad()

	// Results come while typing, and the keyboard alone opens the hit.
	page.MustElement("input[type=search]").MustInput("harbo")
	page.MustElementR("[role=status]", "Found in 3 sessions")
	page.MustElement("input[type=search]").MustInput("ur1")
	page.MustElementR("[role=status]", "Found in 1 session")
	page.Keyboard.MustType(input.ArrowDown, input.Enter)
	assert.Equal(t, "12 passed in harbour1", page.MustElement("#focus .output").MustText())
	assert.Equal(t, "harbour1", page.MustElement("#focus mark").MustText())

	assert.Equal(t, "All twelve pass. "+markupInAReply, page.MustElement(".reply .prose").MustText())
	assert.Empty(t, page.MustElements("main script, main img, .prose a"))

	page.MustElementR("header a", "Report").MustClick()
	page.MustElement(`.card.prose a[href^="/session"]`).MustClick()
	assert.Contains(t, page.MustElement("#focus").MustText(), "python: command not found")

	page.MustElementR("header a", "Cost").MustClick()
	page.MustElement("tbody tr")
	assert.Len(t, page.MustElements(".chart rect"), 3)
	assert.Contains(t, page.MustElement("h1").MustText(), "$0.90", "nine requests of ten cents")

	page.MustSetViewport(360, 740, 1, true)
	for _, name := range []string{"Sessions", "Cost", "Report", "Items", "Fleet"} {
		page.MustNavigate(page.MustElementR("header a", name).MustProperty("href").String()).MustWaitLoad()
		assert.Empty(t, page.MustElements("[role=alert]"), name)
		assert.LessOrEqual(t, page.MustEval("() => document.documentElement.scrollWidth").Int(), 360, name)
	}
	assert.Equal(t, before, alpha.Git("status", "--porcelain", "--ignored"))
}
