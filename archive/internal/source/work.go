package source

import (
	"hubsync/internal/base/hint"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/work"
)

// BundleName returns the name under which a Source offers a bundle of its Inventory's Work.
func BundleName(bundle string) string { return ".work/" + bundle }

// offerWork adds the work that may leave this machine now, which can be less than when it was captured.
func (s *Sessions) offerWork(inventory *Inventory, f *filter) {
	own := work.Own(s.Hub.Env)
	all, err := own.Read()
	if err != nil {
		inventory.Warnings = append(inventory.Warnings, hint.NoticeOf(err))
		return
	}
	s.bundles = map[string]string{}
	for id, w := range all {
		session := project.Session{ID: id, Dir: w.Dir}
		if !f.allows(session) || !f.gate.Allows(session, project.ToWork) {
			delete(all, id)
		} else if w.Bundle != "" {
			s.bundles[BundleName(w.Bundle)] = own.Path(w.Bundle)
		}
	}
	inventory.Work, inventory.TellsWork = all, true
}
