package antispam

import "github.com/liverank/liverank/event"

// NoRiseReason begins the reason of a frame that does not raise its streak. The streak's height follows it.
const NoRiseReason = noRiseReason

// Memory is how long after its arrival an event's id or streak can decide a verdict.
func (r Rules) Memory(eventType string) int64 { return max(r.dedup(eventType), StreakIdle) }

// ReplayImported is Replay for an imported row, which uses up its id and raises its streak but draws on no quota.
func (j *Judge) ReplayImported(e *event.Event) {
	uncharged := *e
	uncharged.Verdict = event.Duplicate
	j.Replay(&uncharged)
}
