package boards

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/internal/tests/teststores"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

const minute = calendar.Minute

// world is a board in Redis with a window of each kind, whose clock starts at the next full hour.
type world struct {
	*testing.T
	store *Store
	board *windows.Board
	shard *Shard
	start int64
}

func newWorld(t *testing.T) *world { return newWorldPer(t, "") }

func newWorldPer(t *testing.T, per string) *world {
	t.Parallel()
	hourly := calendar.Period{Length: calendar.Hour}
	w := &world{T: t, start: hourly.Span(time.Now().UnixMilli()).End}
	w.board = &windows.Board{Name: "gifters", Rank: "user", Per: per, Windows: []*windows.Window{
		{Name: "1h", Kind: windows.Tumbling{Period: hourly}},
		{Name: "all", Kind: windows.All{Whole: calendar.Span{End: windows.Forever}}},
		{Name: "2m/1m", Kind: windows.Sliding{Length: 2 * minute, Step: minute}},
		{Name: "1h/30m", Kind: windows.Sliding{Length: 60 * minute, Step: 30 * minute}},
	}}
	client, err := redisx.Open(teststores.Redis(t).URL, event.Namespace{})
	w.must(err)
	t.Cleanup(func() { w.must(client.Close()) })
	w.store = New(client, []*windows.Board{w.board}, []string{usualStream})
	g := w.store.NewGeneration(w.board)
	w.must(w.store.EditCatalog(t.Context(), func(c *Catalog) error { c.Live[g.Board] = g; return nil }))
	w.shard = w.store.Shards(w.board, g)[0]
	return w
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

// flush moves a shard to so many minutes after the start, and gives each member a point then.
func (w *world) flush(shard *Shard, minutes int64, members ...string) error {
	return w.store.Flush(w.Context(), []Flush{w.points(shard, minutes, "", members)})
}

func (w *world) points(shard *Shard, minutes int64, scope string, members []string) Flush {
	now := w.start + minutes*minute
	f := Flush{Shard: shard, To: event.Positions{usualStream: {Seq: shard.Positions[usualStream].Seq + 1, Clock: now}}}
	for _, window := range w.board.Windows {
		operator := w.board.NewOperator(window)
		for i, member := range members {
			reached := windows.Reached{Time: now, Entry: event.EntryID{Seq: uint64(i)}, Stream: usualStream}
			operator.Add(&windows.Credit{Key: windows.Key{Scope: scope, Member: member}, Time: now, Arrival: now, Tally: windows.Tally{Score: windows.ScoreOf(1), Reached: reached}}, now)
		}
		f.Changes = append(f.Changes, operator.Take(now)...)
	}
	return f
}

func (w *world) query(window string) windows.Query {
	table := windows.Table{Board: w.board, Window: w.board.Window(window)}
	table.Span = table.Window.Span(w.start)
	return windows.Query{Table: table, Present: true, Limit: 10}
}

func (w *world) shows(window, want string) {
	w.Helper()
	page, err := w.store.Page(w.Context(), w.query(window))
	w.must(err)
	var got []string
	for _, e := range page.Entries {
		got = append(got, fmt.Sprint(e.Member, "=", e.Score))
	}
	if strings.Join(got, " ") != want {
		w.Errorf("%s shows %q, want %q", window, got, want)
	}
}

func (w *world) leavesToHistory(q windows.Query) {
	w.Helper()
	if page, err := w.store.Page(w.Context(), q); !errors.Is(err, windows.ErrNotKept) {
		w.Errorf("%s shows %+v, %v, want it left to history", q.Window.Name, page, err)
	}
}

func TestPointsLeaveASlidingWindowAndNoOther(t *testing.T) {
	w := newWorld(t)
	w.must(w.flush(w.shard, 0, "amy", "amy", "bob"))
	w.must(w.flush(w.shard, 1, "cat", "bob"))
	w.shows("2m/1m", "amy=2 bob=2 cat=1")
	w.must(w.flush(w.shard, 2))
	w.shows("2m/1m", "cat=1 bob=1")
	w.must(w.flush(w.shard, 500))
	w.shows("2m/1m", "")
	w.shows("1h", "amy=2 bob=2 cat=1")
	w.shows("all", "amy=2 bob=2 cat=1")

	past := w.query("2m/1m")
	past.Present = false
	w.leavesToHistory(past)
	if keys, err := w.store.client.Keys(w.Context(), "*/*").Result(); len(keys) > 0 || err != nil {
		t.Errorf("the empty sliding windows keep %q, %v", keys, err)
	}
}

func TestHalfASlideHidesOnlyTheWindowsThatMove(t *testing.T) {
	w := newWorld(t)
	w.must(w.flush(w.shard, 0, "amy"))
	w.must(w.store.client.HSet(t.Context(), w.shard.keys.cursor(), "sliding", w.start+minute).Err())
	w.leavesToHistory(w.query("2m/1m"))
	w.shows("1h/30m", "amy=1")
	w.shows("1h", "amy=1")
}

func TestAnOvertakenWriterAddsNothing(t *testing.T) {
	w := newWorld(t)
	w.must(w.flush(w.shard, 0, "amy"))
	rival := &Shard{Board: w.board, keys: w.shard.keys}
	w.must(w.store.Resume(t.Context(), []*Shard{rival}))
	w.must(w.flush(rival, 1, "bob"))
	if err := w.flush(w.shard, 1, "bob"); !errors.Is(err, redisx.ErrOvertaken) {
		t.Errorf("the second flush gave %v", err)
	}
	w.shows("all", "amy=1 bob=1")
}

func TestALargeFlushReachesEveryShardButOneThatIsOvertaken(t *testing.T) {
	w := newWorldPer(t, "room")
	catalog, err := w.store.Catalog(t.Context())
	w.must(err)
	shards := w.store.Shards(w.board, catalog.Live[w.board.Name])
	members := make([]string, largeFlush/Groups/len(w.board.Windows)+1)
	for i := range members {
		members[i] = fmt.Sprint("u", i)
	}
	var rooms [Groups]string
	for i := 0; slices.Contains(rooms[:], ""); i++ {
		rooms[GroupOf(w.board, fmt.Sprint("r", i))] = fmt.Sprint("r", i)
	}
	var flushes []Flush
	for _, shard := range shards {
		flushes = append(flushes, w.points(shard, 0, rooms[shard.Group], members))
	}
	rival := &Shard{Board: w.board, keys: shards[0].keys}
	w.must(w.store.Resume(t.Context(), []*Shard{rival}))
	w.must(w.store.Flush(t.Context(), []Flush{w.points(rival, 0, rooms[0], members[:1])}))

	if err := w.store.Flush(t.Context(), flushes); !errors.Is(err, redisx.ErrOvertaken) {
		t.Errorf("the flush gave %v", err)
	}
	for group, room := range rooms {
		q, want := w.query("1h"), int64(len(members))
		if q.Scope = room; group == 0 {
			want = 1
		}
		if page, err := w.store.Page(t.Context(), q); page.Total != want || err != nil {
			t.Errorf("group %d lists %d members, %v, want %d", group, page.Total, err, want)
		}
	}
}

func TestASweepDeletesOnlyRetiredKeys(t *testing.T) {
	w := newWorld(t)
	old := w.store.NewGeneration(w.board)
	w.must(w.flush(w.store.Shards(w.board, old)[0], 0, "bob"))
	w.must(w.flush(w.shard, 0, "amy"))
	w.must(w.store.Sweep(t.Context(), []Generation{old}))
	if keys, err := w.store.client.Keys(t.Context(), "*"+old.ID+"*").Result(); len(keys) > 0 || err != nil {
		t.Errorf("the retired generation keeps %q, %v", keys, err)
	}
	w.shows("all", "amy=1")
}
