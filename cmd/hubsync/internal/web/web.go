// Package web is the page that `hubsync serve` shows: sessions, costs, findings, lessons, the report, work items and
// the fleet.
//
// Every page is rendered here and works without a script. The one script adds searching as you type, keys,
// copying, and links without the token.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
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
	sessions *history.Service
	dir      string // where the command was started

	listener net.Listener
	token    string
	pages    *template.Template
	analyses analyses
}

// usualPort is tried first, so that links still work after a restart.
const usualPort = 18484

// Listen takes the port. For 0 it takes usualPort, or else any free one.
func Listen(port uint16, dir string, env hub.Env, sessions *history.Service) (*Server, error) {
	s := &Server{env: env, sessions: sessions, dir: dir, token: rand.Text()}
	s.analyses.kept = map[string]analysis{}
	var err error
	s.pages, err = template.New("").Funcs(s.templateFunctions()).ParseFS(files, "pages/*.html")
	if err != nil {
		return nil, err
	}
	s.listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(int(cmp.Or(port, usualPort))))
	if err != nil && port == 0 {
		s.listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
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
	routes.Handle("GET /findings", s.page("findings", s.findingsPage))
	routes.Handle("GET /lessons", s.page("lessons", s.lessonsPage))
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
