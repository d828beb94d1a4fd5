package antispam

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/liverank/liverank/event"
)

// Ban stops every new event whose Field has this Value, whatever the event's time.
// It passes over refunds, or banning a sender would undo that sender's chargebacks.
type Ban struct {
	Field, Value string
	Made         int64 // events that arrived earlier are not new, however late they are judged
	Since        int64 // from when events that were already counted are taken back
	Reason       string
}

// Explain says in plain words why an event under the ban does not count.
func (b Ban) Explain() string {
	if b.Reason == "" {
		return b.Field + " " + b.Value + " is banned"
	}
	return b.Field + " " + b.Value + " is banned: " + b.Reason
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

// Put adds a ban, or replaces the terms of the one on the same field and value.
func (b *Bans) Put(ban Ban) {
	i, found := b.locate(ban.Field)
	if !found {
		b.fields = slices.Insert(b.fields, i, bannedField{ban.Field, map[string]Ban{}})
	}
	if earlier, found := b.fields[i].byValue[ban.Value]; found {
		ban.Made = earlier.Made
	}
	b.fields[i].byValue[ban.Value] = ban
}

// Obey applies an action that bans or lifts, made at some time.
func (b *Bans) Obey(kind string, at int64, detail event.BanDetail) {
	if kind == event.LiftAction {
		b.Lift(detail.Field, detail.Value)
		return
	}
	b.Put(Ban{Field: detail.Field, Value: detail.Value, Made: at, Since: detail.Since, Reason: detail.Reason})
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
		if ban, found := field.on(e); found && ban.Made <= e.Arrival() {
			return ban, true
		}
	}
	return Ban{}, false
}

// Taking yields the bans that take the event back.
func (b *Bans) Taking(e *event.Event) iter.Seq[Ban] {
	return func(yield func(Ban) bool) {
		for _, field := range b.fields {
			if ban, found := field.on(e); found && ban.Since <= e.Time && !yield(ban) {
				return
			}
		}
	}
}

// Values lists the banned values of each field.
func (b *Bans) Values() map[string][]string {
	values := map[string][]string{}
	for _, field := range b.fields {
		values[field.name] = slices.Collect(maps.Keys(field.byValue))
	}
	return values
}

func (f bannedField) on(e *event.Event) (Ban, bool) {
	ban, found := f.byValue[e.Field(f.name)]
	return ban, found && ban.Value != "" && e.Type != event.RefundType
}

func (b *Bans) locate(name string) (int, bool) {
	return slices.BinarySearchFunc(b.fields, name, func(field bannedField, name string) int {
		return cmp.Compare(field.name, name)
	})
}
