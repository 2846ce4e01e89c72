package redact

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestATypeInADeclarationIsNoSecret(t *testing.T) {
	r, err := New(nil)
	require.NoError(t, err)
	for _, code := range []string{
		"private_key: &[u8]", "fn sign(private_key: &[u8], data: &[u8]) -> Vec<u8> {", "pub api_key: Option<String>,",
		"fn open(password: &'a str) {", "secret: [u8; 32],", "def login(password: str):", "token: string;",
		"password: Optional[str] = None", "api_key: str | None = None", "signing_key: &SigningKey,", "token: String?",
	} {
		require.Equal(t, code, r.Text(code))
	}
	for secret, masked := range map[string]string{
		`password: Optional[str] = "hunter2"`:   `password: Optional[str] = "REDACTED"`,
		`const API_KEY: &'static str = "abc1";`: `const API_KEY: &'static str = "REDACTED";`,
		`const API_KEY: &[u8] = b"abc1";`:       `const API_KEY: &[u8] = b"REDACTED";`,
		"password: Tiger":                       "password: REDACTED",
		"password: string123":                   "password: REDACTED",
		"password: str,ong!":                    "password: REDACTED",
		"password: &[u8]x9":                     "password: REDACTED",
	} {
		require.Equal(t, masked, r.Text(secret))
	}
}
