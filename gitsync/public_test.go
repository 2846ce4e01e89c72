package gitsync

import (
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheRemotesOwnHostIsAsked(t *testing.T) {
	for address, want := range map[string]string{
		"git@forge.example:me/hub.git":               "https://forge.example/me/hub.git",
		"forge.example:me/hub":                       "https://forge.example/me/hub",
		"ssh://git@ssh.forge.example:443/me/hub.git": "https://forge.example/me/hub.git",
		"https://token@forge.example:8443/hub.git":   "https://forge.example:8443/hub.git",
		"ssh://127.0.0.1:2222/hub.git":               "",
		"/srv/hub.git":                               "",
		"file:///srv/hub.git":                        "",
	} {
		got := ""
		if web, _ := webAddress(address); web != nil {
			got = web.String()
		}
		assert.Equal(t, want, got, address)
	}
}

func TestOnlyARefusalShowsAPlainSSHServer(t *testing.T) {
	refused := &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	assert.True(t, hasNoWebServer("nas.example", refused))
	assert.True(t, hasNoWebServer("nas", &net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}))
	assert.False(t, hasNoWebServer("github.com", refused))
	assert.False(t, hasNoWebServer("nas.example", &net.OpError{Op: "dial", Err: os.ErrDeadlineExceeded}))
	assert.False(t, hasNoWebServer("nas.example", &net.OpError{Op: "proxyconnect", Err: refused}))
}
