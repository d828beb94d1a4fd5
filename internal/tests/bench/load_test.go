package bench

import (
	"context"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/internal/tests/testapp"
)

// The limits of platformRules are tracked for every sender, and never reached.
const platformRules = `
types: {like: {dedup: 5m}}
limits:
  likes: {types: [like], by: [user], value: 1000000, per: 1m}
  gifts: {types: [gift], by: [user], events: 1000000, per: 1m}
`

// platform has the boards that the baseline keeps too.
const platform = platformRules + `
boards:
  income: {rank: room, points: {gift: 1}, windows: [hour, day, week, month]}
  supporters: {rank: user, per: room, points: {gift: 1}, windows: [day]}
  fans: {rank: room, points: {follow: 1}, windows: [day]}
  hot: {rank: room, points: {like: 1, comment: 2, follow: 4, gift: {each: 8}}, windows: [hour, day, 1h/1m], flush: 1s}
  activity: {rank: user, per: room, points: {like: 1, comment: 2, follow: 4, gift: {each: 8}}, windows: [day], flush: 1s}
`

const (
	viewers = 250_000
	rooms   = 2_500
)

// size is EVENTS, or a million.
func size(b *testing.B) int {
	b.Helper()
	text := os.Getenv("EVENTS")
	if text == "" {
		return 1_000_000
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1000 {
		b.Fatalf("EVENTS is %q: give a whole number from 1000 up", text)
	}
	return count
}

// happening is one event of the audience.
type happening struct {
	kind, user, room, id string
	value                int64
}

func (h happening) fields() []any {
	return []any{"type", h.kind, "user", h.user, "room", h.room, "value", h.value, "id", h.id}
}

// audience is the same on every run. Viewers and rooms follow Zipf's law, and most viewers keep to a favourite room.
type audience struct {
	random       *rand.Rand
	viewer, room *rand.Zipf
	favourites   []uint64
	made         int
}

func newAudience() *audience {
	random := rand.New(rand.NewPCG(7, 7))
	a := &audience{random: random, viewer: rand.NewZipf(random, 1.1, 40, viewers-1), room: rand.NewZipf(random, 1.15, 3, rooms-1)}
	for range viewers {
		a.favourites = append(a.favourites, a.room.Uint64())
	}
	return a
}

func (a *audience) next() happening {
	viewer := a.viewer.Uint64()
	room := a.favourites[viewer]
	if a.random.IntN(8) == 0 {
		room = a.room.Uint64()
	}
	a.made++
	h := happening{
		kind: "like", user: "viewer" + strconv.FormatUint(viewer, 10), room: "room" + strconv.FormatUint(room, 10),
		id: strconv.Itoa(a.made), value: 1,
	}
	switch a.random.IntN(40) {
	case 0, 1, 2, 3:
		h.kind = "comment"
	case 4, 5, 6:
		h.kind, h.value = "gift", 1+a.random.Int64N(2000)
	case 7:
		h.kind = "follow"
	}
	return h
}

// fill appends count events to the default stream, which arrive evenly over the milliseconds from start up to end.
func fill(b *testing.B, client redis.Cmdable, count int, start, end int64, next func() happening) {
	b.Helper()
	fillWith(b, client, count, start, end, func(int64) []any { return next().fields() })
}

// fillWith is fill for entries of any shape.
func fillWith(b *testing.B, client redis.Cmdable, count int, start, end int64, entry func(arrival int64) []any) {
	b.Helper()
	pipe := client.Pipeline()
	for n := range count {
		arrival := start + (end-start)*int64(n)/int64(count)
		id := strconv.FormatInt(arrival, 10) + "-" + strconv.Itoa(n)
		pipe.XAdd(context.Background(), &redis.XAddArgs{Stream: testapp.Stream, ID: id, Values: entry(arrival)})
		if pipe.Len() == 4096 || n == count-1 {
			_, err := pipe.Exec(context.Background())
			must(b, err)
		}
	}
}
