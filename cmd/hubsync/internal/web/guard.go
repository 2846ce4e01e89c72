package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
)

// This file decides who gets an answer.
//
// Every request needs the token in its address. A cookie would be simpler, but a browser sends that to every other
// port of this machine too. So that links can be passed on and outlast the server, the page's script takes the token
// out of them and keeps it in the browser's storage, which only this very port can read.

// unlockScript asks again with the token that the browser has kept, now or as soon as another tab brings a new one.
const unlockScript = `function retry() {
  const address = new URL(location), token = localStorage.getItem("token");
  if (token && token !== address.searchParams.get("token")) {
    address.searchParams.set("token", token);
    sessionStorage.setItem("returning", "yes");
    document.documentElement.hidden = true;
    location.replace(address);
  }
}
retry();
addEventListener("storage", retry);`

const lockedPage = `<!doctype html><html lang="en"><meta charset="utf-8"><title>hubsync</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<script>` + unlockScript + `</script>
<p role="alert">Open the whole address that <code>hubsync serve</code> printed, with its token, in another tab.
This link will then work.</p>`

// contentPolicy has the browser load nothing but the page's own files, whatever text finds its way into the page.
func contentPolicy() string {
	sum := sha256.Sum256([]byte(unlockScript))
	return "default-src 'none'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
		"script-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
}

func (s *Server) guard(next http.Handler) http.Handler {
	policy := contentPolicy()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !isLoopbackName(r.Host):
			http.Error(w, "This page answers only to 127.0.0.1 and localhost.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(s.token)) != 1:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.WriteHeader(http.StatusForbidden)
			_, _ = fmt.Fprint(w, lockedPage) // A browser that has gone needs no answer.
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isLoopbackName stops another site that points its own name at this machine. Any port will do, as through ssh -L.
func isLoopbackName(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return host == "127.0.0.1" || host == "localhost" || host == "::1"
}
