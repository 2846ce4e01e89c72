package hooks

import "encoding/json"

// reply is what a hook can tell Claude Code.
type reply struct {
	Message string // for the user
	Block   string // why a typed command must not run
	specific
}

type specific struct {
	Event    string          `json:"hookEventName"`
	Context  string          `json:"additionalContext,omitempty"` // for the model
	Input    json.RawMessage `json:"updatedInput,omitempty"`
	Decision string          `json:"permissionDecision,omitempty"`
	Reason   string          `json:"permissionDecisionReason,omitempty"`
}

func (r reply) encode(eventName string) []byte {
	if r.Context != "" || r.Input != nil || r.Decision != "" {
		r.Event = eventName
	} else if r.Message == "" && r.Block == "" {
		return nil
	}
	decision := ""
	if r.Block != "" {
		decision = "block"
	}
	// Only Input could fail to encode, and it was made from valid JSON.
	encoded, _ := json.Marshal(struct {
		Message  string   `json:"systemMessage,omitempty"`
		Decision string   `json:"decision,omitempty"`
		Reason   string   `json:"reason,omitempty"`
		Specific specific `json:"hookSpecificOutput,omitzero"`
	}{r.Message, decision, r.Block, r.specific})
	return append(encoded, '\n')
}
