package boardsql

import (
	"context"
	"maps"
	"slices"

	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/roundindex"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/sqltext"
)

// cellsPerQuery bounds the lists that a query carries.
const cellsPerQuery = 8192

// Recall is Credits for the cells that some credits name, in their scopes and rounds. It may yield other cells too, each whole.
func Recall(ctx context.Context, store *history.Store, snap history.Snapshot, b *windows.Board, w *windows.Window, from int64, named []windows.Credit,
	yield func(*windows.Credit) error,
) error {
	r, isRounds := w.Rounds()
	// All credits of one cell are in one query, so that nothing is yielded twice.
	byCell := map[string][]*windows.Credit{}
	for i := range named {
		byCell[named[i].Member] = append(byCell[named[i].Member], &named[i])
	}
	for cells := range slices.Chunk(slices.Collect(maps.Keys(byCell)), cellsPerQuery) {
		scopes, members, ids := map[string]bool{}, map[string]bool{}, map[string]bool{}
		for _, cell := range cells {
			member, _ := windows.SplitCell(cell)
			for _, c := range byCell[cell] {
				scopes[c.Scope], members[member], ids[r.IDIn(c.Attrs)] = true, true, true
			}
		}
		only := func(p sqltext.Params) (rows, merged string) {
			return sqltext.All(b.ScopeSQL(p)+" IN "+p.Texts(keysOf(scopes)), windows.FieldSQL(p, b.Rank)+" IN "+p.Texts(keysOf(members))), "cell IN " + p.Texts(cells)
		}
		var err error
		if isRounds {
			err = recallRounds(ctx, store, snap, b, w, keysOf(ids), only, yield)
		} else {
			err = credits(ctx, store, snap, b, w, from, only, yield)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func recallRounds(ctx context.Context, store *history.Store, snap history.Snapshot, b *windows.Board, w *windows.Window, ids []string, only narrowing,
	yield func(*windows.Credit) error,
) error {
	r, _ := w.Rounds()
	found, err := roundindex.Find(ctx, store, snap, r, ids)
	for some := range slices.Chunk(found, roundindex.PerQuery) {
		instances := make([]windows.Instance, len(some))
		for i, round := range some {
			instances[i] = round.Instance(r)
		}
		if err := roundCredits(ctx, store, snap, b, w, instances, only, yield); err != nil {
			return err
		}
	}
	return err
}

func keysOf(set map[string]bool) []string { return slices.Collect(maps.Keys(set)) }

// Items reads the tallies of a member's items in one table of an Itemized board.
func Items(ctx context.Context, store *history.Store, snap history.Snapshot, t windows.Table, member string) (map[string]windows.Tally, error) {
	p := sqltext.Params{}
	instances := []windows.Instance{t.Instance()}
	rows := roundindex.Rows(p, snap, t.Window, instances).And(t.NamesSQL(p, member))
	var (
		tally TallyRow
		item  string
	)
	items := map[string]windows.Tally{}
	sql := "SELECT " + TallyColumns + ", item FROM " + t.Board.ItemsSQL(p, t.Window, instances, rows)
	return items, store.Each(ctx, "read a member's items", p, sql, append(tally.Columns(), &item), func() error {
		items[item] = tally.Tally()
		return nil
	})
}
