package redact

import "strings"

// KeyTracker follows a private key that was pasted over several records. The
// redactor sees one record at a time, and cannot tell a key's body from any other text.
type KeyTracker struct{ open bool }

// IsBody reports whether the next record is part of a key's body.
func (k *KeyTracker) IsBody(text string) (body bool) {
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
