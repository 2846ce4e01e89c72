package gitsync

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// probePatience is how long the remote's host may take to say whether it needs a login.
const probePatience = 8 * time.Second

// sshOnlySetting lists, in git's config, the hosts that the user knows to serve no repository over HTTPS.
const sshOnlySetting = "hubsync.sshOnlyHost"

// hostingServices are known to serve public repositories over HTTPS, even while this machine cannot connect there.
var hostingServices = []string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht", "gitee.com"}

// IsPublic reports whether the hub's remote can be read without logging in. It asks only the remote's own host, and
// sends no credentials. An error means that the host gave no clear answer, and so the hub may be public.
func IsPublic(ctx context.Context, h *hub.Hub) (bool, error) {
	repo := git.Repo{Dir: h.Root}
	// git applies url.*.insteadOf. A hub without a remote gets the remote's name back, which reads as a folder.
	address, err := repo.Run(ctx, "ls-remote", "--get-url", h.Config.Remote)
	if err != nil {
		return false, err
	}
	if strings.HasPrefix(address, "git://") {
		return true, nil // this protocol has no login
	}
	web, isGuess := webAddress(project.ResolveAlias(h.Env, address))
	if web == nil {
		return false, nil
	}
	next := "try again when the remote answers"
	if isGuess && !slices.Contains(hostingServices, web.Host) {
		sshOnly, _ := repo.Run(ctx, "config", "--get-all", sshOnlySetting) // git fails if it is not set
		if slices.Contains(strings.Fields(sshOnly), web.Host) {
			return false, nil
		}
		next += fmt.Sprintf("; if that host serves git only over SSH, run `git config --global --add %s %s`",
			sshOnlySetting, shellquote.Join(web.Host))
	}
	public, err := servesAnyone(ctx, webClient(ctx, repo, web), web)
	if err == nil || isGuess && hasNoWebServer(web.Host, err) {
		return public, nil
	}
	return false, hint.With(fmt.Errorf("cannot tell whether anyone can read the hub: %w", err), "%s", next)
}

// watchReaders starts to ask whether anyone can read the hub, unless the user has accepted that. The answer comes
// while the fetch runs, so it costs a push no time. Without one the hub may be public, so nothing goes.
func (s *Syncer) watchReaders(ctx context.Context) (check func() error, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	var isPublic bool
	var unclear error
	if !s.hub.Membership.Public {
		asking.Go(func() { isPublic, unclear = IsPublic(ctx, s.hub) })
	}
	check = func() error {
		if asking.Wait(); !isPublic {
			return unclear
		}
		return hint.With(errors.New("nothing was published, because anyone can read the hub"),
			"make the repository private, or accept its readers with `hubsync join --public`; "+
				"`hubsync doctor` says how to move the hub")
	}
	return check, func() {
		cancel()
		asking.Wait()
	}
}

// hasNoWebServer reports whether a failed request shows a plain SSH server: it turned the connection down, or only
// ssh knows its name. Silence shows nothing, because a busy hosting service is as silent as a firewall.
func hasNoWebServer(host string, err error) bool {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && failure.Op == "dial" && !failure.Timeout() && !slices.Contains(hostingServices, host)
}

// webAddress returns where the remote's host would serve it without a login, or nil for a folder.
// For an SSH remote that is a guess: hosting services serve the same path over HTTPS.
func webAddress(address string) (web *url.URL, isGuess bool) {
	if parsed, err := url.Parse(address); err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") {
		return &url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}, false
	}
	endpoint, err := transport.NewEndpoint(address)
	if err != nil || !strings.Contains(endpoint.Protocol, "ssh") {
		return nil, false
	}
	// A loopback address is this machine or a tunnel, whose HTTPS port belongs to something else.
	if endpoint.Host == "localhost" || net.ParseIP(strings.Trim(endpoint.Host, "[]")).IsLoopback() {
		return nil, false
	}
	// Some services give SSH a host name of its own.
	host := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(endpoint.Host), "altssh."), "ssh.")
	return &url.URL{Scheme: "https", Host: host, Path: "/" + strings.TrimPrefix(endpoint.Path, "/")}, true
}

// webClient takes the proxy and the certificates from git's settings, and nothing that could log in.
func webClient(ctx context.Context, repo git.Repo, web *url.URL) *http.Client {
	setting := func(key string) string {
		value, _ := repo.Run(ctx, "config", "--path", "--get-urlmatch", key, web.String()) // git fails if it is not set
		return value
	}
	way := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		InsecureSkipVerify: setting("http.sslVerify") == "false" || os.Getenv("GIT_SSL_NO_VERIFY") != "",
	}}
	if proxy, err := url.Parse(setting("http.proxy")); err == nil && proxy.Host != "" {
		way.Proxy = http.ProxyURL(proxy)
	}
	if certificates, err := os.ReadFile(cmp.Or(os.Getenv("GIT_SSL_CAINFO"), setting("http.sslCAInfo"))); err == nil {
		way.TLSClientConfig.RootCAs = x509.NewCertPool()
		way.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates)
	}
	return &http.Client{Transport: way, Timeout: probePatience,
		// A renamed repository redirects within its host. Any other redirect leads to a login.
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if next.URL.Hostname() != web.Hostname() || len(earlier) > 5 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// servesAnyone makes the first request of a clone.
func servesAnyone(ctx context.Context, client *http.Client, web *url.URL) (bool, error) {
	refs := web.JoinPath("info", "refs")
	refs.RawQuery = "service=git-upload-pack"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, refs.String(), http.NoBody)
	if err != nil {
		return false, err
	}
	response, err := client.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return false, fmt.Errorf("%s answered %s", web.Host, response.Status)
	}
	// A page is a login form.
	return response.StatusCode == http.StatusOK && !strings.Contains(response.Header.Get("Content-Type"), "html"), nil
}
