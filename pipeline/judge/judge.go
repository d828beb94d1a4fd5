// Package judge is the stage that gives each entry of an input stream its verdict, once.
//
// A batch's verdicts, what the antispam memory gained from it and the new position are one commit,
// so whoever opens the ledger next decides exactly as this judge would have. Judge.Handle does no I/O; Stage adds what does.
package judge

import (
	"context"
	"log/slog"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"golang.org/x/time/rate"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/event/inputs"
	"github.com/liverank/liverank/infra/telemetry"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/source"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// clockSlack keeps expired memory a little longer, in case Redis's clock steps back, as it may in a failover.
const clockSlack = event.MaxSkew

// unscoredKept is how long a count of events on no board outlives the last of them.
const unscoredKept = calendar.Day

// Events are judged this many at a time, while they are still in the processor's cache.
const groupSize = 32

// Judge turns batches of one stream's entries into batches of judged events.
type Judge struct {
	stream   string
	state    ledger.State
	decoder  *inputs.Decoder
	antispam *antispam.Judge
	unscored *windows.UnscoredCounter
	arrival  int64          // of the last entry decoded
	group    []*event.Event // room for the events being judged

	log       *slog.Logger
	tracing   bool // the log takes debug lines
	complaint rate.Sometimes

	// What the metrics will say of the last batch, once it is committed.
	verdicts telemetry.Verdicts
	began    time.Time
}

// New makes a judge that goes on from a ledger's state, and remembers no id, streak or quota yet.
func New(o Options, stream string, state ledger.State, bans *antispam.Bans, unscored []windows.Unscored) *Judge {
	state.Relayed = o.Regions.Have(stream)
	group := make([]*event.Event, groupSize)
	for i := range group {
		group[i] = new(event.Event)
	}
	return &Judge{
		stream: stream, state: state, decoder: inputs.NewDecoder(o.Inputs, o.Zone), group: group,
		antispam: antispam.NewJudge(o.Rules, bans), unscored: windows.NewUnscoredCounter(o.Boards, unscored),
		log: o.Log.With("stream", stream), tracing: o.Log.Enabled(context.Background(), slog.LevelDebug), complaint: rate.Sometimes{Interval: time.Minute},
	}
}

// Handle judges a source.Batch, and returns the ledger.Judged to publish. If that is not committed, the judge must be dropped.
func (j *Judge) Handle(msg *message.Message) ([]*message.Message, error) {
	j.verdicts, j.began = telemetry.Verdicts{}, time.Now()
	batch, err := source.BatchOf(msg)
	if err != nil {
		return nil, err
	}
	now := batch.Probe.Present(j.state.At)
	result, err := j.judgeAll(&batch, now)
	if err != nil {
		return nil, err
	}
	newSecond := now/1000 != j.state.At/1000
	j.count(&batch, result.probed)
	j.advance(&batch, now)
	j.antispam.Forget(j.state.Horizon)

	judged := ledger.Judged{Body: result.events.Body(), Deltas: j.antispam.TakeDeltas(), State: j.state, Behind: !batch.Drained}
	if newSecond && j.unscored.Forget(j.state.Horizon-unscoredKept) || result.unscored {
		judged.Unscored = append([]windows.Unscored{}, j.unscored.Counts()...)
	}
	return []*message.Message{judged.Message(msg.Context())}, nil
}

// result is what came of a batch's entries.
type result struct {
	events   *ledger.Batch
	probed   int64 // how many were in the stream when it was probed
	unscored bool  // some are counted, and on no board
}

func (j *Judge) judgeAll(batch *source.Batch, now int64) (r result, err error) {
	r.events = ledger.NewBatch(batch.Len)
	decoded := 0
	err = batch.Each(func(id event.EntryID, fields []event.Field) {
		if id.Compare(batch.Probe.Last) <= 0 {
			r.probed++
		}
		j.arrival = j.arrivalOf(id, now, batch.Took)
		j.decoder.Decode(j.group[decoded%groupSize], j.stream, id, j.arrival, fields)
		if decoded++; decoded%groupSize == 0 {
			j.judgeGroup(j.group, &r)
		}
	})
	j.judgeGroup(j.group[:decoded%groupSize], &r)
	return r, err
}

// arrivalOf is the time in an entry's id, unless that cannot be. The entry was read less than took after now.
func (j *Judge) arrivalOf(id event.EntryID, now, took int64) int64 {
	switch {
	case id.Arrival() > now+took: // its time has not come, so it arrives now
		return min(id.Arrival(), max(now, j.state.Position.Clock, j.arrival))
	case j.state.Relayed: // windows may have become final by the clock, as when the region was abandoned
		return max(id.Arrival(), j.state.Position.Clock)
	default:
		return id.Arrival()
	}
}

func (j *Judge) judgeGroup(group []*event.Event, r *result) {
	j.antispam.Judge(group...)
	for _, e := range group {
		r.events.Add(e)
		j.verdicts.Add(e)
		if e.Verdict == event.Counted && j.unscored.Add(e) {
			r.unscored = true
		}
		if j.tracing || e.Verdict == event.Invalid {
			j.logVerdict(e)
		}
	}
}

// count notices entries that were removed unread.
func (j *Judge) count(batch *source.Batch, probed int64) {
	count := &j.state.Count
	if count.Unsure && j.state.Position.Entry == (event.EntryID{}) {
		count.Begin(batch.Probe)
	}
	if j.state.Relayed && batch.Probe.Last.Compare(j.state.Position.Entry) < 0 { // relays are bringing back what is judged already
		count.Unsure = true
		return
	}
	j.logLosses(count.Advance(batch.Probe, int64(batch.Len), probed, batch.Drained))
}

// advance moves the position, its clock and the memory's horizon past a batch.
func (j *Judge) advance(batch *source.Batch, now int64) {
	state, position, reached := &j.state, &j.state.Position, now
	if state.Relayed {
		reached = batch.Probe.Relayed.Reached(now)
	}
	if batch.Len > 0 {
		arrival := min(j.arrival, now)
		position.Entry, position.Clock, state.Horizon = batch.Last, max(position.Clock, arrival), arrival-clockSlack
	} else if state.At > 0 {
		// Idle time passes for the memory too, but from the last arrival: a replay of old entries may only have paused.
		// None passes while a region is cut off.
		state.Horizon = min(state.Horizon+now-state.At, max(reached, min(position.Clock, now))-clockSlack)
	}
	if batch.Drained {
		position.Clock = max(position.Clock, reached)
		if batch.Probe.Last.Compare(position.Entry) > 0 {
			position.Entry = batch.Probe.Last // the entries up to it were deleted
		}
	}
	state.At, state.Bounded = now, true
}
