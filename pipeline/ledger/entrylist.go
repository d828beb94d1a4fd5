package ledger

import (
	"errors"

	"github.com/liverank/liverank/event"
)

var errBadReply = errors.New("the reply to XRANGE is not a list of entries")

// entryList is the reply to XRANGE as Redis sent it: an array of [id, [name, value, ...]].
type entryList struct {
	packed string // what follows the array's length
	count  int
	last   event.EntryID
}

func entryListOf(reply any) (entryList, error) {
	if none, isList := reply.([]any); isList && len(none) == 0 {
		return entryList{}, nil
	}
	text, _ := reply.(string)
	r := respReader{text: text}
	list := entryList{count: r.length('*')}
	list.packed = text[r.at:]
	var last string
	for left := list.count; left > 0 && !r.failed; left-- {
		r.length('*')
		last = r.bulk()
		for words := r.length('*'); words > 0 && !r.failed; words-- {
			r.bulk()
		}
	}
	if r.failed {
		return entryList{}, errBadReply
	}
	var err error
	if list.count > 0 {
		list.last, err = event.ParseEntryID(last)
	}
	return list, err
}

func (l entryList) each(visit func(event.EntryID, []event.Field)) error {
	var fields []event.Field
	r := respReader{text: l.packed}
	for range l.count {
		r.length('*')
		id, err := event.ParseEntryID(r.bulk())
		if err != nil {
			return err
		}
		fields = fields[:0]
		for range r.length('*') / 2 {
			fields = append(fields, event.Field{Name: r.bulk(), Value: r.bulk()})
		}
		visit(id, fields)
	}
	return nil
}

// respReader reads the two RESP types that XRANGE uses, without copying. After a failure it yields zeros.
type respReader struct {
	text   string
	at     int // an offset, as storing a shorter string would cost a write barrier
	failed bool
}

func (r *respReader) length(kind byte) int {
	if text := r.text; r.at < len(text) && text[r.at] == kind {
		for i, n := r.at+1, 0; i+1 < len(text) && n <= len(text); i++ {
			if text[i] == '\r' {
				r.at = i + 2
				return n
			}
			if text[i]-'0' > 9 {
				break
			}
			n = n*10 + int(text[i]-'0')
		}
	}
	r.at, r.failed = len(r.text), true
	return 0
}

func (r *respReader) bulk() string {
	n := r.length('$')
	start := r.at
	if r.at += n + 2; r.at > len(r.text) {
		r.at, r.failed = len(r.text), true
		return ""
	}
	return r.text[start : start+n]
}
