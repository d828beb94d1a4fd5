package antispam

import (
	"math"
	"math/bits"
	"slices"
)

// quota is what one key has used of one limit. A calendar window has a quota of its own, whose
// charges all expire together and so merge into one.
type quota struct {
	charges []charge // in order of expiry
	first   int      // those before it have expired and are not in the sums

	events int64
	// The sum of worth has 128 bits, because a limit on events alone does not bound it.
	worthHigh, worthLow uint64
}

type charge struct{ expires, events, worth int64 }

// worth is the sum, or math.MaxInt64 if that is less.
func (q *quota) worth() int64 {
	if q.worthHigh > 0 {
		return math.MaxInt64
	}
	return int64(min(q.worthLow, math.MaxInt64))
}

func (q *quota) add(expires, worth int64) {
	var carry uint64
	q.worthLow, carry = bits.Add64(q.worthLow, uint64(worth), 0)
	q.worthHigh += carry
	q.events++
	if len(q.charges) > q.first {
		last := &q.charges[len(q.charges)-1]
		expires = max(expires, last.expires) // a shortened grace must not upset the order
		if last.expires == expires && last.worth <= math.MaxInt64-worth {
			last.events++
			last.worth += worth
			return
		}
	}
	q.charges = append(q.charges, charge{expires, 1, worth})
}

// expire gives back what has expired at now.
func (q *quota) expire(now int64) {
	for ; q.first < len(q.charges) && q.charges[q.first].expires <= now; q.first++ {
		var borrow uint64
		q.worthLow, borrow = bits.Sub64(q.worthLow, uint64(q.charges[q.first].worth), 0)
		q.worthHigh -= borrow
		q.events -= q.charges[q.first].events
	}
	if q.first*2 <= len(q.charges) {
		return
	}
	if live := q.charges[q.first:]; cap(q.charges) > 8*(len(live)+1) {
		q.charges = append([]charge(nil), live...) // a burst is over: let its array go
	} else {
		q.charges = slices.Delete(q.charges, 0, q.first)
	}
	q.first = 0
}
