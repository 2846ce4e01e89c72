package merge

import "strings"

// keyTracker follows a private key that was pasted over several units. The
// redactor sees one unit at a time, and cannot tell a key's body from any other text.
type keyTracker struct{ open bool }

// isBody reports whether the next unit is part of a key's body.
func (k *keyTracker) isBody(text string) (body bool) {
	if k.open {
		line := strings.TrimSpace(text)
		rest := strings.TrimLeft(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=")
		encoded := line[:len(line)-len(rest)]
		// A key that was cut short ends where its string does, or in other text.
		body = encoded != "" && (rest == "" || rest[0] == '"' || len(encoded) >= 16)
		k.open = body && rest == "" || isKeyHeader(line)
	}
	if at := strings.LastIndex(text, "-----BEGIN "); at >= 0 {
		k.open = strings.Contains(text[at:], "PRIVATE KEY") && !strings.Contains(text[at:], "-----END ")
	}
	return body
}

func isKeyHeader(line string) bool {
	name, _, _ := strings.Cut(line, ":")
	return name == "Proc-Type" || name == "DEK-Info" || name == "Version" || name == "Comment"
}
