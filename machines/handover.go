package machines

import (
	"slices"
	"strings"

	"hubsync/internal/base/files"
)

// sshOnlySettings change where a connection goes, whom it trusts or what it sends. The built-in client lacks them.
var sshOnlySettings = []string{
	"BindAddress", "BindInterface", "Compression", "GSSAPIKeyExchange", "HostbasedAuthentication", "KnownHostsCommand",
	"PKCS11Provider", "ProxyCommand", "RevokedHostKeys", "SetEnv", "VerifyHostKeyDNS",
}

// beyondDirect names the setting, if any, for which the system's ssh must make the connection.
func (h *host) beyondDirect() string {
	for _, keyword := range sshOnlySettings {
		if h.enabled(strings.ToLower(keyword)) {
			return keyword
		}
	}
	order := h.value("preferredauthentications")
	switch {
	case h.enabled("controlpath") && files.Exists(h.value("controlpath")):
		return "ControlPath" // a shared connection needs no new login
	case order != "" && !strings.HasPrefix(order, "publickey"):
		return "PreferredAuthentications"
	case h.value("pubkeyauthentication") != "" && !h.enabled("pubkeyauthentication"):
		return "PubkeyAuthentication"
	case h.value("requiredrsasize") != "" && h.value("requiredrsasize") != "1024":
		return "RequiredRSASize"
	case slices.ContainsFunc(h.values["sendenv"], func(name string) bool { return !isDisplayVariable(name) }):
		return "SendEnv"
	case slices.ContainsFunc(h.identityFiles(), func(file string) bool { return strings.Contains(file, "%") }):
		return "IdentityFile" // it has a token that only ssh expands
	}
	return ""
}

// isDisplayVariable knows the variables that most systems send by default, and that no transfer needs.
func isDisplayVariable(name string) bool {
	return strings.HasPrefix(name, "LANG") || strings.HasPrefix(name, "LC_") || strings.Contains(name, "COLOR") ||
		name == "XMODIFIERS"
}
