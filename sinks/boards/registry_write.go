package boards

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/windows"
)

// Registered is all that the registry has of a round.
type Registered struct {
	windows.Marks
	// Unconfirmed says that history could not be asked whether the id was used before.
	Unconfirmed bool `json:",omitempty"`

	Round  windows.Round       `json:"-"` // as readers are told it
	Scopes map[RoundScope]bool `json:"-"` // whose lists have it
}

// RegistryWriter gathers changes to the registry, which take effect together. After an error it must be dropped.
type RegistryWriter struct {
	registry *Registry
	guard    *redisx.Guard
	programs []*redisx.Program
}

// Open is Cursor for a writer: it first finishes any write that an earlier one committed and left.
func (r *Registry) Open(ctx context.Context) (*RegistryWriter, *RegistryCursor, error) {
	for {
		cursor, guard, err := r.readCursor(ctx)
		if err != nil || !guard.Unfinished() {
			return &RegistryWriter{registry: r, guard: guard}, cursor, err
		}
		if err := r.client.Finish(ctx, guard); err != nil {
			return nil, nil, err
		}
	}
}

// Load reads every round, by field and id. It takes many steps, so what is written meanwhile may or may not show.
func (r *Registry) Load(ctx context.Context) (map[string]map[string]*Registered, error) {
	byField := map[string]map[string]*Registered{}
	for _, kind := range r.Kinds {
		byField[kind.Field] = map[string]*Registered{}
	}
	err := redisx.EachPair(ctx, r.client.HScan, r.marks, func(name, text string) error {
		field, id, _ := strings.Cut(name, joint)
		if byField[field] == nil {
			return errDamaged
		}
		byField[field][id] = &Registered{Scopes: map[RoundScope]bool{}}
		return json.Unmarshal([]byte(text), byField[field][id])
	})
	if err != nil {
		return nil, err
	}
	err = redisx.EachPair(ctx, r.client.HScan, r.spans, func(name, text string) (err error) {
		if field, id, _ := strings.Cut(name, joint); byField[field][id] != nil {
			byField[field][id].Round, err = decodeSpan(id, text)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return byField, redisx.EachPair(ctx, r.client.ZScan, r.lists, func(name, _ string) error {
		parts := strings.Split(name, joint)
		if len(parts) != 4 || len(parts[3]) < turnSize {
			return errDamaged
		}
		if round := byField[parts[0]][parts[3][turnSize:]]; round != nil {
			round.Scopes[RoundScope{parts[1], parts[2]}] = true
		}
		return nil
	})
}

func (w *RegistryWriter) program() *redisx.Program {
	if len(w.programs) == 0 || w.programs[len(w.programs)-1].Size() >= programSize {
		w.programs = append(w.programs, &redisx.Program{})
	}
	return w.programs[len(w.programs)-1]
}

// Clear removes every round. Readers go to history until the write is done.
func (w *RegistryWriter) Clear() {
	r := w.registry
	w.program().Command("HDEL", r.cursor).Arg("fingerprint").Command("UNLINK", r.spans).Command("UNLINK", r.marks).Command("UNLINK", r.lists)
}

// Put stores a round, but for its scopes.
func (w *RegistryWriter) Put(field string, round *Registered) {
	marks, _ := json.Marshal(round) // cannot fail: numbers and text only
	name := roundName(field, round.Round.Round)
	w.program().Command("HSET", w.registry.spans).Arg(name).Arg(encodeSpan(round.Round)).Command("HSET", w.registry.marks).Arg(name).Bytes(marks)
}

// Delete removes a round that no list has.
func (w *RegistryWriter) Delete(field, id string) {
	w.program().Command("HDEL", w.registry.spans).Arg(roundName(field, id)).Command("HDEL", w.registry.marks).Arg(roundName(field, id))
}

// List adds a round to a scope's list.
func (w *RegistryWriter) List(field string, scope RoundScope, round windows.Round) {
	w.program().Command("ZADD", w.registry.lists).Int(0).Arg(scope.member(field, round.First, round.Round))
}

// Unlist undoes List, for a round whose start has moved.
func (w *RegistryWriter) Unlist(field string, scope RoundScope, round windows.Round) {
	w.program().Command("ZREM", w.registry.lists).Arg(scope.member(field, round.First, round.Round))
}

// CutList takes a round, and all that are older, off a scope's list.
func (w *RegistryWriter) CutList(field string, scope RoundScope, round windows.Round) {
	w.program().Command("ZREMRANGEBYLEX", w.registry.lists).Arg("[" + scope.prefix(field)).Arg("[" + scope.member(field, round.First, round.Round))
}

// Commit sends the changes and the cursor that covers them.
func (w *RegistryWriter) Commit(ctx context.Context, c *RegistryCursor) error {
	state, _ := json.Marshal(c) // cannot fail: numbers and text only
	w.program().Command("HSET", w.registry.cursor).
		Arg("fingerprint").Arg(w.registry.fingerprint).Arg("as_of").Arg(strconv.FormatInt(c.AsOf, 10)).Arg("state").Bytes(state)
	write := new(redisx.Write).Add(w.guard, w.programs...)
	w.programs = nil
	return w.registry.client.Send(ctx, write)
}
