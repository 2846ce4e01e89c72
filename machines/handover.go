package machines

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// The built-in client serves a host only if it would do just what ssh does.
// So these lists name the settings that it may meet, and any other goes to ssh.
const (
	implementedSettings = `addressfamily certificatefile ciphers globalknownhostsfile hostkeyalgorithms hostkeyalias
		hostname identitiesonly identityagent identityfile kexalgorithms macs port proxyjump user userknownhostsfile`

	// These concern a person's session, are overridden when ssh is run too, or
	// matter only once a key has been refused, which hands the host to ssh anyway.
	harmlessSettings = `addkeystoagent batchmode challengeresponseauthentication checkhostip clearallforwardings
		connecttimeout controlmaster controlpersist dynamicforward enableescapecommandline escapechar
		exitonforwardfailure fingerprinthash forwardagent forwardx11 forwardx11timeout forwardx11trusted
		gssapiauthentication gssapidelegatecredentials hashknownhosts ignoreunknown kbdinteractiveauthentication
		localcommand localforward loglevel numberofpasswordprompts passwordauthentication permitlocalcommand protocol
		remotecommand remoteforward requesttty serveralivecountmax serveraliveinterval stricthostkeychecking
		tcpkeepalive updatehostkeys usekeychain visualhostkey xauthlocation`

	// Without these a connection would go another way, or trust a host for other reasons.
	essentialSettings = `BindAddress BindInterface CanonicalizeHostname KnownHostsCommand PKCS11Provider ProxyCommand
		RevokedHostKeys VerifyHostKeyDNS`
)

// beyondDirect names the setting, if any, for which the system's ssh must make the connection.
func (c *sshConfig) beyondDirect() string {
	for keyword := range strings.FieldsSeq(essentialSettings) {
		if c.enabled(strings.ToLower(keyword)) {
			return keyword
		}
	}
	if c.undecided != "" {
		return c.undecided
	}
	for _, keyword := range slices.Sorted(maps.Keys(c.values)) {
		// Where there is no ssh to compare with, the built-in client is better than none.
		if !c.sameAsSSH(keyword) && haveSystemSSH() {
			return keyword
		}
	}
	return ""
}

// sameAsSSH reports whether the built-in client does what ssh would with a setting.
func (c *sshConfig) sameAsSSH(keyword string) bool {
	value := strings.ToLower(c.value(keyword))
	switch keyword {
	case "compression":
		return !c.enabled(keyword)
	case "controlpath":
		return !c.hasLiveMaster()
	case "preferredauthentications":
		return strings.HasPrefix(value, "publickey")
	case "pubkeyauthentication":
		return value == "yes"
	case "sendenv":
		// Most systems send the locale by default.
		return !slices.ContainsFunc(c.values[keyword], func(name string) bool {
			return !matchesPatterns(name, []string{"LANG*", "LC_*", "*COLOR*", "XMODIFIERS", "-*"})
		})
	}
	return slices.Contains(strings.Fields(implementedSettings+" "+harmlessSettings), keyword) ||
		slices.Contains(strings.Fields(strings.ToLower(essentialSettings)), keyword)
}

// hasLiveMaster reports whether ssh may find a shared connection, which needs no new login.
func (c *sshConfig) hasLiveMaster() bool {
	if !c.enabled("controlpath") {
		return false
	}
	// How ssh fills in these two depends on its version, so any value counts.
	pattern := strings.NewReplacer("%C", "*", "%j", "*").Replace(c.value("controlpath"))
	sockets, err := filepath.Glob(c.expandPath(pattern))
	return err != nil || len(sockets) > 0
}
