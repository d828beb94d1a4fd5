package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/tests/testapp"
	"github.com/liverank/liverank/internal/tests/teststores"
)

// liveFor is long enough for ClickHouse to merge its first parts.
const liveFor = 20 * time.Second

// oneWindow leaves the flush next to nothing to do, which shows what no layout of keys could save.
const oneWindow = platformRules + "boards: {income: {rank: room, points: {gift: 1}, windows: [day]}}"

// flow is events as they happen.
type flow struct {
	rate    int
	fields  func(h happening, n int) []any // nil for the happening's own
	streams []string                       // nil for the default one
}

// send appends events for a while, and returns their number.
func (f flow) send(b *testing.B, client *redis.Client, span time.Duration) int {
	b.Helper()
	people, pipe, count := newAudience(), client.Pipeline(), int(span.Seconds())*f.rate
	began := time.Now()
	for n := 0; n < count; time.Sleep(2 * time.Millisecond) {
		for due := min(count, int(time.Since(began).Seconds()*float64(f.rate))); n < due; n++ {
			h := people.next()
			entry := redis.XAddArgs{Stream: testapp.Stream, Values: h.fields()}
			if f.fields != nil {
				entry.Values = f.fields(h, n)
			}
			if f.streams != nil {
				entry.Stream = f.streams[xxhash.Sum64String(h.user)%uint64(len(f.streams))]
			}
			pipe.XAdd(context.Background(), &entry)
		}
		_, err := pipe.Exec(context.Background())
		must(b, err)
	}
	if took := time.Since(began); took > span*11/10 {
		b.Logf("this machine took %s to send what was meant for %s", took, span)
	}
	return count
}

type program interface{ CPU() time.Duration }

// cost gives each program's microseconds of processor time for an event. finish waits for the last events.
func (f flow) cost(b *testing.B, client *redis.Client, span time.Duration, finish func(), programs ...program) []float64 {
	b.Helper()
	spent := make([]float64, len(programs))
	for i, p := range programs {
		spent[i] = -float64(p.CPU().Microseconds())
	}
	count := f.send(b, client, span)
	finish()
	for i, p := range programs {
		spent[i] = (spent[i] + float64(p.CPU().Microseconds())) / float64(count)
	}
	return spent
}

// appending is Redis's time for the producers' XADD, which is neither side's.
func (f flow) appending(b *testing.B) float64 {
	b.Helper()
	server := teststores.Redis(b, "appendonly no")
	defer server.Kill()
	return f.cost(b, server.Client(), liveFor/4, func() {}, server)[0]
}

func (f flow) loopCost(b *testing.B) float64 {
	b.Helper()
	server := teststores.Redis(b, "appendonly no")
	defer server.Kill()
	loop, client := spawn(b, "loop", server.URL), server.Client()
	defer loop.kill()
	spent := f.cost(b, client, liveFor, func() {
		testapp.Eventually(b, "the loop has caught up", true, func() bool {
			groups := client.XInfoGroups(context.Background(), testapp.Stream).Val()
			return len(groups) == 1 && groups[0].Lag+groups[0].Pending == 0
		})
	}, loop, server)
	return spent[0] + spent[1]
}

// ownCost reports liverank's parts, and returns their sum.
func (f flow) ownCost(b *testing.B, configuration string, workers int, appending float64) float64 {
	b.Helper()
	r := newRig(b, configuration)
	programs := []program{r.Redis, r.clickhouse}
	for _, worker := range r.spawnWorkers(workers) {
		programs = append(programs, worker)
	}
	spent, working := f.cost(b, r.client, liveFor, r.drain, programs...), 0.0
	for _, worker := range spent[2:] {
		working += worker
	}
	b.ReportMetric(working, "worker-µs/event")
	b.ReportMetric(spent[0]-appending, "redis-µs/event")
	b.ReportMetric(spent[1], "clickhouse-µs/event")
	return working + spent[0] - appending + spent[1]
}

// BenchmarkCost compares processor time at live rates with the ZINCRBY loop's, stores included.
func BenchmarkCost(b *testing.B) {
	for _, c := range []struct {
		name string
		flow
	}{
		{"2000", flow{rate: 2000}},
		{"20000", flow{rate: 20_000}},
		{"50000", flow{rate: 50_000}},
		{"half-gifts", flow{rate: 20_000, fields: func(h happening, n int) []any {
			if n%2 == 0 {
				h.kind, h.value = "gift", int64(1+n%2000)
			}
			return h.fields()
		}}},
		{"half-in-one-room", flow{rate: 20_000, fields: func(h happening, n int) []any {
			if n%2 == 0 {
				h.room = "finale"
			}
			return h.fields()
		}}},
		{"json", flow{rate: 20_000, fields: func(h happening, _ int) []any {
			return []any{"payload", fmt.Sprintf(`{"type":%q,"user":%q,"room":%q,"value":%d,"id":%q}`, h.kind, h.user, h.room, h.value, h.id)}
		}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			appending := c.appending(b)
			loop := c.loopCost(b) - appending
			compare := func(name, configuration string) {
				b.Run(name, func(b *testing.B) {
					b.ReportMetric(loop, "loop-µs/event")
					b.ReportMetric(loop/c.ownCost(b, configuration, 1, appending), "x-as-cheap")
				})
			}
			if compare("same-boards", platform); c.fields == nil {
				compare("one-window", oneWindow)
			}
		})
	}
	b.Run("built-in", func(b *testing.B) { // the loop has no such boards
		f := flow{rate: 20_000}
		f.ownCost(b, string(config.Builtin()), 1, f.appending(b))
	})
}

// BenchmarkWorkers shows what sharing eight streams between workers costs.
func BenchmarkWorkers(b *testing.B) {
	f := flow{rate: 40_000}
	for n := range 8 {
		f.streams = append(f.streams, fmt.Sprint(testapp.Stream, ":", n))
	}
	appending, one := f.appending(b), 0.0
	for _, workers := range []int{1, 2, 4} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			cost := f.ownCost(b, platform+"streams: ["+strings.Join(f.streams, ", ")+"]", workers, appending)
			if workers == 1 {
				one = cost
			}
			b.ReportMetric(cost/one, "x-one-worker")
		})
	}
}
