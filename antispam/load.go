package antispam

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// LoadDeltas loads the Data of one or more whole deltas into a new judge. Each delta must come once, in
// order of Expires and then of taking; expired ones may be left out or not.
// After an error the judge's memory is incomplete, and it must be thrown away.
func (j *Judge) LoadDeltas(data []byte) error {
	r := recordReader{rest: data, records: make([]record, 0, 2*prefetchedAhead)}
	for len(r.rest) > 0 {
		offset := len(data) - len(r.rest)
		if r.next(); r.err != nil {
			return fmt.Errorf("the judge's deltas are damaged at byte %d: %w", offset, r.err)
		}
		if len(r.records) >= prefetchedAhead || len(r.rest) == 0 {
			j.load(r.records)
			r.records = r.records[:0]
		}
	}
	return nil
}

// record is an id, a streak or a charge. Its kind is one that Judge writes today, and idRun for an id.
type record struct {
	kind            byte
	key             key
	expires, amount int64
}

// load does not know the time yet, so nothing counts as expired.
func (j *Judge) load(records []record) {
	for _, r := range records {
		switch r.kind {
		case idRun:
			j.ids.want(r.key)
		case chargeRecord, calendarChargeRecord:
			j.quotas.used.want(r.key)
		}
	}
	j.ids.prefetch()
	j.quotas.used.prefetch()
	for _, r := range records {
		switch r.kind {
		case idRun:
			j.ids.upsert(r.key, 0, r.expires)
		case streakRecord:
			*j.streaks.upsert(r.key, 0, r.expires) = r.amount
		default:
			j.quotas.add(charge{r.key, r.kind == chargeRecord, r.expires, r.amount}, 0)
		}
	}
}

var errBrokenRecord = errors.New("a record is cut short or out of range")

type recordReader struct {
	rest    []byte
	rounded int64 // from the last expiryRecord
	records []record
	err     error
}

// next adds what the next record holds to r.records.
func (r *recordReader) next() {
	kind, keySize := r.rest[0], len(key{})
	if r.rest = r.rest[1:]; kind < streakRecord {
		keySize = wideKey
	}
	switch kind {
	case expiryRecord:
		r.rounded = r.number()
	case wideIDRecord:
		r.records = append(r.records, record{idRun, r.key(keySize), r.expires(), 0})
	case wideStreakRecord, streakRecord:
		r.records = append(r.records, record{streakRecord, r.key(keySize), r.expires(), r.number()})
	case wideChargeRecord, chargeRecord:
		r.records = append(r.records, record{chargeRecord, r.key(keySize), r.expires(), r.number()})
	case calendarChargeRecord:
		r.records = append(r.records, record{kind, r.key(keySize), r.expires(), r.number()})
	default:
		if kind <= idRun {
			r.err = fmt.Errorf("unknown kind of record %d", kind)
			return
		}
		expires := r.expires()
		for range kind - idRun {
			r.records = append(r.records, record{idRun, r.key(keySize), expires, 0})
		}
	}
}

func (r *recordReader) key(size int) (k key) {
	if copy(k[:], r.rest); len(r.rest) < size {
		r.err = errBrokenRecord
	}
	r.rest = r.rest[min(size, len(r.rest)):]
	return k
}

func (r *recordReader) expires() int64 {
	expires := r.rounded - r.number()
	if expires <= 0 {
		r.err = errBrokenRecord
	}
	return expires
}

func (r *recordReader) number() int64 {
	n, length := binary.Uvarint(r.rest)
	if length <= 0 || n > math.MaxInt64 {
		r.err = errBrokenRecord
		return 0
	}
	r.rest = r.rest[length:]
	return int64(n)
}
