package ledger

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/pipeline/subscriber"
	"github.com/liverank/liverank/windows"
)

// A message's payload is a packed Batch, and its metadata says where in the ledger that stands.
const (
	ledgerKey = "ledger"
	headerKey = "header" // of an entry, as Redis holds it: its position and its predecessor's tag
	judgedKey = "judged"
	deltasKey = "deltas"
)

// Message is the entry as a subscriber delivers it.
func (e *Entry) Message(ctx context.Context) *message.Message {
	msg := message.NewMessageWithContext(ctx, entryID(e.Position.Seq), subscriber.Payload(e.Body))
	msg.Metadata = message.Metadata{ledgerKey: e.Ledger, headerKey: string(e.header())}
	return msg
}

// EntryOf is the inverse of Entry.Message.
func EntryOf(msg *message.Message) (Entry, error) {
	e, err := decodeEntry(msg.Metadata[ledgerKey], msg.UUID, msg.Metadata[headerKey], subscriber.Text(msg.Payload))
	e.Behind = e.Behind || subscriber.Queued(msg)
	return e, err
}

// Judged is what a judge publishes: the events that become the next entry, and all that is committed with them.
type Judged struct {
	Body     []byte           `json:"-"` // a packed Batch; subscribers share it, so it must not change any more
	Deltas   []antispam.Delta `json:"-"` // what the judge's memory has gained
	State    State
	Behind   bool
	Unscored []windows.Unscored // nil unless they have changed
}

// Message is the batch as a Publisher takes it.
func (j *Judged) Message(ctx context.Context) *message.Message {
	var deltas []byte
	for _, delta := range j.Deltas {
		deltas = binary.AppendUvarint(binary.AppendVarint(deltas, delta.Expires), uint64(len(delta.Data)))
		deltas = append(deltas, delta.Data...)
	}
	judged, _ := json.Marshal(j) // cannot fail: numbers and text only
	msg := message.NewMessageWithContext(ctx, j.State.Position.Entry.String(), j.Body)
	msg.Metadata = message.Metadata{judgedKey: string(judged), deltasKey: subscriber.Text(deltas)}
	return msg
}

// JudgedOf is the inverse of Judged.Message.
func JudgedOf(msg *message.Message) (Judged, error) {
	j := Judged{Body: msg.Payload}
	deltas := reader{data: msg.Metadata[deltasKey]}
	for deltas.more() {
		j.Deltas = append(j.Deltas, antispam.Delta{Expires: deltas.int(), Data: subscriber.Payload(deltas.text())})
	}
	if err := json.Unmarshal([]byte(msg.Metadata[judgedKey]), &j); err != nil || deltas.failed {
		return j, fmt.Errorf("message %s is no judged batch", msg.UUID)
	}
	return j, nil
}
