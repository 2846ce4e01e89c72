package transport

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlainAddressesAreUnderstood(t *testing.T) {
	for address, want := range map[string]endpoint{
		"git@forge.example:team/hub.git":     {"git@forge.example", "team/hub.git"},
		"ssh://git@forge.example:2222/a%20b": {"git@forge.example:2222", "/a b"},
		"ssh://alpha/~/hub.git":              {"alpha", "~/hub.git"},
		"../odd:name.git":                    {"", "../odd:name.git"},
	} {
		got, ok := parseEndpoint(address)
		require.True(t, ok, address)
		require.Equal(t, want, got)
	}
	require.Equal(t, `git-upload-pack 'it'\''s $HOME'`, endpoint{"alpha", "it's $HOME"}.command("upload-pack"))
}

func TestOtherAddressesAreLeftToGit(t *testing.T) {
	for _, address := range []string{
		"https://forge.example/hub.git", "git://alpha/hub", "helper::address", "[::1]:hub", "alpha:", "alpha:-x", "-x:hub",
	} {
		_, ok := parseEndpoint(address)
		require.False(t, ok, address)
	}
}
