package records

// CorrectionType says what showed that an edit needed another go.
type CorrectionType string

// The types that hubsync records. Capture scripts write Untyped for everything.
const (
	ReEdit         CorrectionType = "re-edit"
	FailedEdit     CorrectionType = "failed-edit"
	Lint           CorrectionType = "lint"
	Test           CorrectionType = "test"
	UserCorrection CorrectionType = "user-correction"
	Untyped        CorrectionType = "correction"
)

// Correction is one line of corrections/*.jsonl, in the shape that capture
// scripts use, plus the fields from Version on.
type Correction struct {
	Time          Time           `json:"timestamp"`
	File          string         `json:"file"`
	Basename      string         `json:"basename"`
	Tool          string         `json:"tool"`
	GapSeconds    int            `json:"correction_gap_seconds"`
	DiffStat      string         `json:"diff_stat"`
	Type          CorrectionType `json:"type"`
	Extension     string         `json:"file_extension"` // without a dot, or "none"
	ChainID       string         `json:"chain_id,omitempty"`
	ChainPosition int            `json:"chain_position"`
	ChainFiles    []string       `json:"chain_files,omitempty"`
	EditSequence  int            `json:"edit_sequence_id"`

	Version    int    `json:"v,omitempty"`
	ID         string `json:"id,omitempty"`
	SessionID  string `json:"session_id,omitempty"`
	Machine    string `json:"machine,omitempty"`
	Project    string `json:"project,omitempty"` // absent in older records, which are all the hub's
	WRK        string `json:"wrk,omitempty"`
	ErrorClass string `json:"error_class,omitempty"`

	Source Position `json:"-"`
}
