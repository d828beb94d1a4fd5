package antispam

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/liverank/liverank/windows/calendar"
)

// Delta is a part of a judge's memory. No event that arrives at Expires or later needs it.
// The Data of several deltas may be joined.
type Delta struct {
	Expires int64
	Data    []byte
}

// Data is a sequence of records, each beginning with its kind. Numbers are unsigned varints.
const (
	expiryRecord byte = iota + 1 // the delta's Expires; the records after it say how much earlier they expire
	// The first version wrote these three, with keys of 16 bytes that begin with today's.
	wideIDRecord     // key, how much earlier
	wideStreakRecord // key, how much earlier, highest frame
	wideChargeRecord // key, how much earlier, worth
	streakRecord
	chargeRecord
	calendarChargeRecord

	// idRun plus a count is that many ids which expire together: how much earlier, then their keys.
	idRun byte = 0x80

	wideKey = 16
)

// bucketFor is what the expiry of something with this lifetime is rounded up to. All the records of
// a streak or a quota use one size, so the order of expiry and commit is the order of their events.
func bucketFor(lifetime int64) int64 {
	switch {
	case lifetime <= 10*calendar.Minute:
		return 10 * calendar.Second
	case lifetime <= 2*calendar.Day:
		return calendar.Minute
	default:
		return 10 * calendar.Minute
	}
}

// deltaBuffer holds the deltas that have not been taken. They are few, and the latest are the ones in use.
type deltaBuffer []openDelta

type openDelta struct {
	Delta
	bucket int64
	// The run of ids at the end of Data, if there is one: where it begins, and when its ids expire.
	run        int
	runExpires int64
}

func (b *deltaBuffer) deltaFor(expires, bucket int64) *openDelta {
	for i := len(*b) - 1; i >= 0; i-- {
		if d := &(*b)[i]; d.bucket == bucket && expires <= d.Expires && d.Expires-bucket < expires {
			return d
		}
	}
	const usualSize = 1 << 10
	rounded := (expires + bucket - 1) / bucket * bucket
	data := binary.AppendUvarint(append(make([]byte, 0, usualSize), expiryRecord), uint64(rounded))
	*b = append(*b, openDelta{Delta: Delta{rounded, data}, bucket: bucket})
	return &(*b)[len(*b)-1]
}

func (b *deltaBuffer) writeID(k key, expires, bucket int64) {
	d := b.deltaFor(expires, bucket)
	if d.runExpires != expires || d.Data[d.run] == math.MaxUint8 {
		d.run, d.runExpires = len(d.Data), expires
		d.Data = binary.AppendUvarint(append(d.Data, idRun), uint64(d.Expires-expires))
	}
	d.Data[d.run]++
	d.Data = append(d.Data, k[:]...)
}

func (b *deltaBuffer) write(kind byte, k key, expires, bucket, amount int64) {
	d := b.deltaFor(expires, bucket)
	d.Data = binary.AppendUvarint(append(append(d.Data, kind), k[:]...), uint64(d.Expires-expires))
	d.Data, d.runExpires = binary.AppendUvarint(d.Data, uint64(amount)), 0
}

// TakeDeltas returns what the memory has gained since the last call, in order of expiry.
func (j *Judge) TakeDeltas() []Delta {
	var deltas []Delta
	for _, d := range j.deltas {
		deltas = append(deltas, d.Delta)
	}
	j.deltas = slices.Delete(j.deltas, 0, len(j.deltas))
	slices.SortStableFunc(deltas, func(a, b Delta) int { return cmp.Compare(a.Expires, b.Expires) })
	return deltas
}
