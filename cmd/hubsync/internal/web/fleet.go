package web

import (
	"net/http"

	"hubsync/cmd/hubsync/internal/doctor"
	"hubsync/internal/base/hint"
)

type fleetData struct {
	doctor.Status
	Needs map[string][]hint.Notice // by machine
}

func (s *Server) fleetPage(r *http.Request, v *view) error {
	h, err := s.ownHub(r.Context())
	if err != nil {
		return err
	}
	status := doctor.GatherStatus(r.Context(), h)
	v.Data = fleetData{status, doctor.ByMachine(r.Context(), h, status)}
	return nil
}
