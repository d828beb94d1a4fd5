package moderation

import (
	"encoding/base64"
	"encoding/json"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
)

func encodeCursor(place any) *string {
	text, _ := json.Marshal(place) // cursors hold numbers and text only
	return new(base64.RawURLEncoding.EncodeToString(text))
}

func decodeCursor(cursor string, place any) error {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(text, place) != nil {
		return errBadCursor
	}
	return nil
}

var errBadCursor = badRequest("cursor is not the next of a page of this list: send that unchanged, or leave it out to start again")

// slice reads a paging whose cursor is an event's key. It asks for one event more, which shows that a page follows.
func (p Paging) slice() (history.Slice, error) {
	size, err := p.size()
	if err != nil || p.Cursor == "" {
		return history.Slice{Limit: size + 1}, err
	}
	var after string
	if err := decodeCursor(p.Cursor, &after); err != nil {
		return history.Slice{}, err
	}
	return sliceAfter(after, size)
}

func sliceAfter(after string, size int) (history.Slice, error) {
	key, ok := event.ParseKey(after)
	if !ok {
		return history.Slice{}, errBadCursor
	}
	return history.Slice{After: &key, Limit: size + 1}, nil
}

// pageOf is the page that a slice's cases make, and the cursor of the next.
func pageOf(found []history.Case, part history.Slice) (events []Event, next *string) {
	if len(found) == part.Limit {
		found = found[:len(found)-1]
		next = encodeCursor(found[len(found)-1].Key().String())
	}
	return eventsOf(found), next
}
