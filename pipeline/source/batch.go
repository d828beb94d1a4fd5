package source

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/subscriber"
)

var errBadReply = errors.New("the reply to XRANGE is not a list of entries")

// Batch is consecutive entries of an input stream.
type Batch struct {
	Len   int
	Last  event.EntryID
	Probe Probe // from just before the read
	Took  int64 // the read ended less than this many milliseconds after Probe.Now
	// Drained says that the read reached the probed end of the stream, so nothing that arrived before Probe.Now is unread.
	Drained bool

	packed string // the entries as Redis sent them, each an array [id, [name, value, ...]]
}

const readKey = "read"

// Message has the entries as its payload, and where they stand in the stream in its metadata.
func (b *Batch) Message(ctx context.Context) *message.Message {
	read, _ := json.Marshal(b) // cannot fail: numbers only
	msg := message.NewMessageWithContext(ctx, b.Last.String(), subscriber.Payload(b.packed))
	msg.Metadata.Set(readKey, string(read))
	return msg
}

// BatchOf is the inverse of Batch.Message.
func BatchOf(msg *message.Message) (Batch, error) {
	b := Batch{packed: subscriber.Text(msg.Payload)}
	err := json.Unmarshal([]byte(msg.Metadata.Get(readKey)), &b)
	return b, err
}

// ParseBatch reads the reply to XRANGE, as redisx.Client.Packed gives it. It stops at the entry that fills subscriber.ReadSize.
func ParseBatch(reply any) (Batch, error) {
	if none, isList := reply.([]any); isList && len(none) == 0 {
		return Batch{}, nil
	}
	text, _ := reply.(string)
	r := respReader{text: text}
	var (
		b    Batch
		last string
	)
	sent := r.length('*')
	start := r.at
	for ; b.Len < sent && r.at < subscriber.ReadSize && !r.failed; b.Len++ {
		r.length('*')
		last = r.bulk()
		for words := r.length('*'); words > 0 && !r.failed; words-- {
			r.bulk()
		}
	}
	if r.failed {
		return Batch{}, errBadReply
	}
	if b.packed = text[start:r.at]; b.Len < sent {
		b.packed = strings.Clone(b.packed) // or its events would keep the whole reply in memory
	}
	var err error
	if b.Len > 0 {
		b.Last, err = event.ParseEntryID(last)
	}
	return b, err
}

// Each calls visit for each entry in order. The fields are reused, and their text points into the batch.
func (b *Batch) Each(visit func(event.EntryID, []event.Field)) error {
	var fields []event.Field
	r := respReader{text: b.packed}
	for range b.Len {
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
