package work

import (
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/internal/session/transcript"
)

// hasLoginsName reports whether a path is that of a file which holds credentials.
func hasLoginsName(name string) bool {
	name = strings.ToLower(name)
	// A file such as .env.example only shows which settings there are.
	if text.OneOf(path.Ext(name), ".example", ".sample", ".template", ".dist") {
		name = path.Dir(name)
	}
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return transcript.HoldsLogins(part) ||
			text.OneOf(part, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".pypirc", ".pgpass", "_netrc")
	})
}

var (
	privateKey = text.Pattern(`\A\s*(-----BEGIN [A-Z ]*PRIVATE KEY|\{\s*"type":\s*"service_account")`)
	npmToken   = text.Pattern(`(?m)(_authToken|_auth|_password)\s*=\s*[^\s$]`)
)

// isLogin also knows a private key under any name, and an .npmrc with a token.
func isLogin(name string, content []byte) bool {
	return hasLoginsName(name) || privateKey().Match(content) || path.Base(name) == ".npmrc" && npmToken().Match(content)
}
