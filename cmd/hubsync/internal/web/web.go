// Package web is the page that `hubsync serve` shows: sessions, costs, the report, work items and the fleet.
//
// Every page is rendered here and works without a script. The one script adds searching as you type, and keys.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"strconv"
	"time"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

//go:embed pages static
var files embed.FS

// Server serves the page on the loopback address.
type Server struct {
	env      hub.Env
	hub      *hub.Hub // nil without one
	sessions *history.Service

	listener net.Listener
	// token is in every link rather than in a cookie, which a browser would send to every other port of this machine.
	token string
	pages *template.Template
}

// Listen takes the port, or any free one for 0.
func Listen(port uint16, env hub.Env, h *hub.Hub, sessions *history.Service) (*Server, error) {
	s := &Server{env: env, hub: h, sessions: sessions, token: rand.Text()}
	var err error
	s.pages, err = template.New("").Funcs(s.templateFunctions()).ParseFS(files, "pages/*.html")
	if err != nil {
		return nil, err
	}
	s.listener, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return nil, hint.With(fmt.Errorf("cannot serve the page: %w", err), "name another --port, or leave it out")
	}
	return s, nil
}

// Address is what to open in a browser.
func (s *Server) Address() string { return "http://" + s.listener.Addr().String() + s.link("/") }

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	defer s.listener.Close()
	// The first run may be long, and its progress belongs on the terminal. A search meanwhile says what it lacks.
	first := *s.sessions
	s.sessions.Progress, s.sessions.Tell = nil, nil
	go func() { _ = first.Refresh(ctx) }() // each page reports such an error

	routes := http.NewServeMux()
	routes.Handle("GET /{$}", s.page("sessions", s.sessionsPage))
	routes.Handle("GET /session", s.page("session", s.sessionPage))
	routes.Handle("GET /cost", s.page("cost", s.costPage))
	routes.Handle("GET /report", s.page("report", s.reportPage))
	routes.Handle("GET /items", s.page("items", s.itemsPage))
	routes.Handle("GET /item", s.page("item", s.itemPage))
	routes.Handle("GET /fleet", s.page("fleet", s.fleetPage))
	routes.Handle("GET /static/{file}", http.FileServerFS(files))
	server := &http.Server{
		Handler:           s.guard(routes),
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	// Nothing is being written, so there is no request worth waiting for.
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// contentPolicy has the browser load nothing but the page's own files, whatever text finds its way into the page.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !isLoopbackName(r.Host):
			http.Error(w, "This page answers only to 127.0.0.1 and localhost.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(s.token)) != 1:
			http.Error(w, "Open the whole address that `hubsync serve` printed, with its token.", http.StatusForbidden)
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
