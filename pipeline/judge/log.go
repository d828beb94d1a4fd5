package judge

import (
	"github.com/liverank/liverank/event"
)

// logVerdict follows a trace id into the debug log, and shows now and then what producers get wrong.
func (s *session) logVerdict(e *event.Event) {
	if s.tracing && e.TraceID != "" {
		s.log.Debug("judged", "entry", e.Entry.String(), "verdict", e.Verdict.String(), "reason", e.Reason, "trace_id", e.TraceID)
	}
	if e.Verdict == event.Invalid {
		s.complaint.Do(func() {
			s.log.Info("an entry is invalid; at most one a minute is logged", "entry", e.Entry.String(), "reason", e.Reason, "trace_id", e.TraceID)
		})
	}
}
