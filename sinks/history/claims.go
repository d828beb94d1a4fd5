package history

import (
	"context"

	"github.com/liverank/liverank/event"
)

// FirstAction returns the first action of a kind whose subject begins with prefix, or nil.
func (s *Store) FirstAction(ctx context.Context, snap Snapshot, kind, prefix string) (first *event.Action, err error) {
	p := params{}
	condition := allOf(snap.holds(p), "kind = "+p.text(kind), "startsWith(subject, "+p.text(prefix)+")")
	err = s.actionsWhere(ctx, p, condition, " LIMIT 1", func(_ uint64, a *event.Action) error {
		first = a
		return nil
	})
	return first, err
}

// ActionsOn returns, by subject, the first action of a kind on each of the subjects that has one.
func (s *Store) ActionsOn(ctx context.Context, snap Snapshot, kind string, subjects ...string) (map[string]*event.Action, error) {
	p := params{}
	found := map[string]*event.Action{}
	condition := allOf(snap.holds(p), "kind = "+p.text(kind), "subject IN "+p.texts(subjects))
	return found, s.actionsWhere(ctx, p, condition, " LIMIT 1 BY subject", func(_ uint64, a *event.Action) error {
		found[a.Subject] = a
		return nil
	})
}

// RankedScopes lists in order the scopes, from the given one on, in which any revision of r's window lists anyone.
func (s *Store) RankedScopes(ctx context.Context, r *Revision, from string, limit int64) (scopes []string, err error) {
	p := params{}
	sql := "SELECT DISTINCT scope FROM standing_rows WHERE " +
		allOf(r.Series().is(p), "start = "+p.instant(r.Span.Start), "rank = 1", "scope >= "+p.text(from)) + " ORDER BY scope LIMIT " + p.int(limit)
	var scope string
	err = s.each(ctx, "list the scopes of a final window", p, sql, []any{&scope}, func() error {
		scopes = append(scopes, scope)
		return nil
	})
	return scopes, err
}
