package hub

import (
	"errors"
	"slices"
	"strings"
)

// Hooks configures what sessions record.
type Hooks struct {
	// Paused stops recording, background sync and what a session is told at its start. Tutorials and skills go on.
	Paused             bool     `yaml:"paused"`
	Corrections        bool     `yaml:"corrections"` // false in a hub with its own capture script
	AuditKeywords      []string `yaml:"audit_keywords"`
	ProvenanceKeywords []string `yaml:"provenance_keywords"`

	// Retired has no effect. It keeps a stored config that has the key from getting a warning.
	Retired bool `yaml:"outbox_only"`
}

func defaultHooks() Hooks {
	return Hooks{
		Corrections:        true,
		AuditKeywords:      []string{"wall_thickness", "fatigue", "buckling", "corrosion", "safety_factor"},
		ProvenanceKeywords: []string{"provenance", "data_source", "dataset", "lineage"},
	}
}

func (h Hooks) validate() error {
	isBlank := func(keyword string) bool { return strings.TrimSpace(keyword) == "" }
	if slices.ContainsFunc(slices.Concat(h.AuditKeywords, h.ProvenanceKeywords), isBlank) {
		return errors.New("hooks: an empty keyword would tag every turn")
	}
	return nil
}
