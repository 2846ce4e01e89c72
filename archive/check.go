package archive

import (
	"context"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// HostCheck is whether a machine could be archived now.
type HostCheck struct {
	Machine string
	Status  Outcome
	Problem *hint.Notice // nil if the status is OK
}

// Check logs in to a machine and lists its session folders, without copying. It fails a machine whose
// root, or every folder that its `sessions` names, does not exist. One that has pushed lately need not answer.
func Check(ctx context.Context, h *hub.Hub, machine hub.Machine) HostCheck {
	m := hostOf(h, machine)
	check := HostCheck{Machine: m.name, Status: OK}
	src, inventory, err := m.connectAndList(ctx)
	if err == nil {
		src.close(false)
		check.Problem = inventory.Failure
		if check.Problem == nil && !inventory.Unused {
			check.Problem = inventory.Suspect
		}
	} else if m.leftOut() != nil || !m.pushedLately() {
		check.Problem = new(hint.NoticeOf(err))
	}
	switch {
	case check.Problem == nil:
	case m.cannotPull() != nil:
		check.Status = Skipped
	default:
		check.Status = Failed
	}
	return check
}

func (m host) pushedLately() bool {
	dir, err := locate(m.hub)
	if err != nil {
		return false
	}
	past, err := loadHistory(dir, m.name)
	return err == nil && past.pushedLately(m.hub.Now())
}
