package ledger

import (
	"errors"
	"strings"
	"unsafe"

	"github.com/liverank/liverank/event"
)

var errBadReply = errors.New("the reply to XRANGE is not a list of entries")

// entryList is the reply to XRANGE as Redis sent it: an array of [id, [name, value, ...]].
type entryList struct {
	packed string // what follows the array's length
	count  int
	last   event.EntryID
}

// parseEntryList takes ownership of reply.
func parseEntryList(reply []byte) (entryList, error) {
	text := unsafe.String(unsafe.SliceData(reply), len(reply))
	if message, refused := strings.CutPrefix(text, "-"); refused {
		return entryList{}, errors.New(strings.TrimSpace(message))
	}
	r := respReader{rest: text}
	list := entryList{count: r.length('*')}
	list.packed = r.rest
	var last string
	for range list.count {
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
	r := respReader{rest: l.packed}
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
	rest   string
	failed bool
}

func (r *respReader) length(kind byte) int {
	if len(r.rest) > 0 && r.rest[0] == kind {
		n := 0
		for i := 1; i+1 < len(r.rest); i++ {
			if r.rest[i] == '\r' {
				r.rest = r.rest[i+2:]
				return n
			}
			digit := r.rest[i] - '0'
			if digit > 9 || n > len(r.rest) {
				break
			}
			n = n*10 + int(digit)
		}
	}
	r.rest, r.failed = "", true
	return 0
}

func (r *respReader) bulk() string {
	n := r.length('$')
	if n+2 > len(r.rest) {
		r.rest, r.failed = "", true
		return ""
	}
	text := r.rest[:n]
	r.rest = r.rest[n+2:]
	return text
}
