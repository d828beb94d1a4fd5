package history

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/liverank/liverank/event"
)

func TestALargeInsertKeepsItsRowsTogether(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	events := make([]event.Event, 2*blockRows+1)
	for i := range events {
		id := fmt.Sprint("g", i)
		events[i] = gift(noon+int64(i), id, "amy", "r1", int64(i%3))
		events[i].Attrs = []event.Field{{Name: "a", Value: id}, {Name: "b", Value: id}}[:i%3]
	}
	archive(t, store, events...)
	expectRows(t, store, "SELECT uniqExact(id), uniqExact(_part) FROM event_rows WHERE attr_values = arrayWithConstant(value, id)",
		fmt.Sprint(len(events), " | 1"))
}

func TestOneInsertMaySpanYears(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	var events []event.Event
	for month := range 101 { // one more than ClickHouse allows by default
		events = append(events, gift(time.UnixMilli(noon).AddDate(0, -month, 0).UnixMilli(), "", "amy", "r1", 1))
	}
	archive(t, store, events...)
	expectRows(t, store, "SELECT sum(value) FROM counted", "101")
}

// BenchmarkWriter times one row. What is not this process's CPU is ClickHouse's work and its fsyncs.
func BenchmarkWriter(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	events := make([]event.Event, 100_000)
	for i := range events {
		events[i] = gift(noon+int64(i/100), fmt.Sprint("order-", i), fmt.Sprint("u", r.IntN(100_000)), fmt.Sprint("r", r.IntN(1000)), r.Int64N(1000))
		events[i].Type, events[i].Entry.Seq = pick(r, "gift", "like", "like", "comment"), uint64(i%100)
		events[i].Attrs = []event.Field{{Name: "country", Value: pick(r, "cn", "br", "id")}}
	}
	w := openWriter(b, newStore(b), stream)
	cpu := func() time.Duration {
		var usage syscall.Rusage
		check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	b.ReportAllocs()
	b.ResetTimer()
	before := cpu()
	for i := range b.N {
		seq := uint64(1 + i/len(events))
		w.AddEvent(stream, seq, &events[i%len(events)])
		if (i+1)%len(events) == 0 || i+1 == b.N {
			check(b, w.Commit(b.Context(), at(seq)))
		}
	}
	b.ReportMetric(float64(cpu()-before)/float64(b.N), "go-cpu-ns/op")
}
