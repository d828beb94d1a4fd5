package event

// The kinds of action that judges obey.
const (
	BanAction  = "ban"
	LiftAction = "lift"
)

// BanDetail is the Detail of a ban or of its lifting.
type BanDetail struct {
	Field  string `json:"field"`
	Value  string `json:"value"`
	Since  int64  `json:"since"` // events from this time on are taken back; 0 for all
	Reason string `json:"reason,omitempty"`
}
