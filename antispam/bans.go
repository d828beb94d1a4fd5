package antispam

import (
	"cmp"
	"slices"

	"github.com/liverank/liverank/event"
)

// Ban stops every new event whose Field has this Value, whatever the event's time.
type Ban struct {
	Field, Value string
	Since        int64 // from when events that were already counted are taken back
	Reason       string
}

// Bans is the set of bans in force. It must not be changed while it is being read.
type Bans struct {
	fields []bannedField // by name, so that an event under two bans always meets the same one
}

type bannedField struct {
	name    string
	byValue map[string]Ban
}

// NewBans returns an empty set.
func NewBans() *Bans { return &Bans{} }

// Put adds a ban, or replaces the one on the same field and value.
func (b *Bans) Put(ban Ban) {
	i, found := b.locate(ban.Field)
	if !found {
		b.fields = slices.Insert(b.fields, i, bannedField{ban.Field, map[string]Ban{}})
	}
	b.fields[i].byValue[ban.Value] = ban
}

// Lift removes a ban, if there is one.
func (b *Bans) Lift(field, value string) {
	i, found := b.locate(field)
	if !found {
		return
	}
	delete(b.fields[i].byValue, value)
	if len(b.fields[i].byValue) == 0 {
		b.fields = slices.Delete(b.fields, i, i+1)
	}
}

// Find returns a ban that stops the event. It costs one lookup for each field that has bans.
func (b *Bans) Find(e *event.Event) (Ban, bool) {
	for _, field := range b.fields {
		if value := e.Field(field.name); value != "" {
			if ban, found := field.byValue[value]; found {
				return ban, true
			}
		}
	}
	return Ban{}, false
}

func (b *Bans) locate(name string) (int, bool) {
	return slices.BinarySearchFunc(b.fields, name, func(field bannedField, name string) int {
		return cmp.Compare(field.name, name)
	})
}
