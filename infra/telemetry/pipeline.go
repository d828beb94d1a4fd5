package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/liverank/liverank/event"
)

var (
	events      = counters("liverank_events_total", "Entries judged, by their first verdict.", "stream", "verdict")
	limitEvents = counters("liverank_limit_events_total", "Events that a limit stopped or held.", "limit", "verdict")

	flushRecords = histograms("liverank_flush_records",
		"Size of each commit that had any: events for the judge, tallies for score, rows for archive and finalize, messages for dispatch, corrections for correct.",
		prometheus.ExponentialBuckets(1, 4, 11), "stage")
	flushSeconds = histograms("liverank_flush_duration_seconds", "How long each of those commits took.", latencyBuckets, "stage")

	stageFailures = counters("liverank_stage_failures_total", "Times that a stage failed, and started again from its last commit.", "stage")
	stageFailing  = gauges("liverank_stage_failing_sessions", "Sessions of a stage that failed, and have not yet worked for three seconds.", "stage")
)

// firstVerdicts are those that the judge gives.
var firstVerdicts = [...]event.Verdict{event.Counted, event.Invalid, event.Duplicate, event.Banned, event.Limited, event.Held, event.Skipped}

// DeclareStream starts a stream's series at zero.
func DeclareStream(stream string) {
	for _, verdict := range firstVerdicts {
		events.WithLabelValues(stream, verdict.String())
	}
}

// DeclareLimit starts a limit's series at zero.
func DeclareLimit(limit string) {
	limitEvents.WithLabelValues(limit, event.Limited.String())
	limitEvents.WithLabelValues(limit, event.Held.String())
}

// Verdicts counts a batch's verdicts in plain memory until the batch is committed.
type Verdicts struct {
	byVerdict [event.Skipped + 1]int
	byLimit   map[stop]int
}

type stop struct {
	limit   string
	verdict event.Verdict
}

// Add counts a judged event.
func (v *Verdicts) Add(e *event.Event) {
	v.byVerdict[e.Verdict]++
	if e.Verdict == event.Limited || e.Verdict == event.Held {
		if v.byLimit == nil {
			v.byLimit = map[stop]int{}
		}
		v.byLimit[stop{e.Rule, e.Verdict}]++
	}
}

// Record adds the counts to the stream's metrics, and returns their sum.
func (v *Verdicts) Record(stream string) (total int) {
	for _, verdict := range firstVerdicts {
		if n := v.byVerdict[verdict]; n > 0 {
			events.WithLabelValues(stream, verdict.String()).Add(float64(n))
			total += n
		}
	}
	for by, n := range v.byLimit {
		limitEvents.WithLabelValues(by.limit, by.verdict.String()).Add(float64(n))
	}
	return total
}

// Flushes measures one stage's commits.
type Flushes struct{ records, seconds prometheus.Observer }

// FlushesOf starts a stage's series at zero.
func FlushesOf(stage string) Flushes {
	return Flushes{flushRecords.WithLabelValues(stage), flushSeconds.WithLabelValues(stage)}
}

// Record notes a commit that has just ended. One that only moved a cursor would hide the others, and is passed over.
func (f Flushes) Record(records int, began time.Time) {
	if records > 0 {
		f.records.Observe(float64(records))
		f.seconds.Observe(time.Since(began).Seconds())
	}
}

// StageHealth is one stage's failures, and how many of its sessions have yet to recover from one.
type StageHealth struct {
	Failures prometheus.Counter
	Failing  prometheus.Gauge
}

// HealthOf starts a stage's series at zero.
func HealthOf(stage string) StageHealth {
	return StageHealth{stageFailures.WithLabelValues(stage), stageFailing.WithLabelValues(stage)}
}
