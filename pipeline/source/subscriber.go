package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/pipeline/subscriber"
)

const (
	mostPerRead  = 512
	mostPerBatch = 4096
	smallBatch   = 256
	largeBatch   = 1024
)

// Subscriber reads the stream that a topic names, after an entry. Each message is a Batch.
// While nothing arrives, an empty one comes at each whole second of Redis's clock.
// The first entry after a pause is read at once, and so are all after a wake-up.
func Subscriber(client *redisx.Client, after event.EntryID, wakeups <-chan struct{}, fail func(error)) subscriber.Ordered {
	return subscriber.Ordered{Ahead: 1, Fail: fail, Read: func(ctx context.Context, topic string, emit func(*message.Message)) error {
		return New(client, topic).follow(ctx, after, wakeups, emit)
	}}
}

func (in *Stream) follow(ctx context.Context, after event.EntryID, wakeups <-chan struct{}, emit func(*message.Message)) error {
	var second int64
	for count := mostPerRead; ; {
		began := time.Now()
		b, next, err := in.gather(ctx, after, count)
		if err != nil {
			return err
		}
		if b.Len > 0 || b.Probe.Now/1000 != second {
			emit(b.Message(ctx))
		}
		second = b.Probe.Now / 1000
		if b.Len > 0 {
			after, count = b.Last, next
		}
		if b.Len == 0 || b.Drained && woken(wakeups, gathering(b.Len, began)-time.Since(began)) {
			// A wake-up is often for entries that were just read, and this costs less than a read that finds none.
			in.await(ctx, after, time.Duration(1000-b.Probe.Now%1000)*time.Millisecond)
		}
	}
}

func woken(wakeups <-chan struct{}, patience time.Duration) bool {
	select {
	case <-wakeups:
		return true
	case <-time.After(patience):
		return false
	}
}

// gathering is how long entries gather after a read under a steady flow, as a batch costs every stage far more than an event does.
// A small batch is through the stages sooner, and can wait longer. Reads fall on multiples, so that one flush serves the batches of all streams.
func gathering(entries int, began time.Time) time.Duration {
	every := 24 * time.Millisecond
	switch {
	case entries < smallBatch:
		every = 40 * time.Millisecond
	case entries < largeBatch:
		every = 30 * time.Millisecond
	}
	return began.Truncate(every).Add(every).Sub(began)
}

// await returns once there is an entry to read or the time is up. A failure here shows in the next read.
func (in *Stream) await(ctx context.Context, after event.EntryID, patience time.Duration) {
	err := in.client.Blocking.XRead(ctx, &redis.XReadArgs{Streams: []string{in.Name, after.String()}, Count: 1, Block: patience}).Err()
	if err != nil && !errors.Is(err, redis.Nil) {
		time.Sleep(patience / 10)
	}
}

// gather joins several reads into a batch, as only a short read is sure to be small. It also returns the count for the next.
func (in *Stream) gather(ctx context.Context, after event.EntryID, count int) (_ Batch, next int, err error) {
	began := time.Now()
	b, err := in.read(ctx, after, count)
	parts, size := []string{b.packed}, len(b.packed)
	for part := b; err == nil && part.Len > 0; {
		count = subscriber.NextCount(count, part.Len, len(part.packed), mostPerRead)
		if b.reachesEnd(after) || b.Len >= mostPerBatch || size >= subscriber.ReadSize/2 {
			break
		}
		entries := in.entriesAfter(ctx, b.Last, count)
		_ = in.client.Packed.Process(ctx, entries)
		if part, err = in.batchOf(entries); part.Len > 0 {
			parts, size, b.Len, b.Last = append(parts, part.packed), size+len(part.packed), b.Len+part.Len, part.Last
		}
	}
	b.packed, b.Drained = strings.Join(parts, ""), b.reachesEnd(after)
	b.Took = time.Since(began).Milliseconds() + 2 // both times are rounded down
	return b, count, err
}

func (b *Batch) reachesEnd(after event.EntryID) bool {
	return b.Probe.Newest.Compare(after) <= 0 || b.Probe.Newest.Compare(b.Last) <= 0
}

// read probes the stream and reads some entries, in one round trip.
func (in *Stream) read(ctx context.Context, after event.EntryID, count int) (b Batch, err error) {
	pipe := in.client.Packed.Pipeline()
	probed, entries := pipe.EvalRO(ctx, probeScript, []string{in.Name, in.RelayKey()}), in.entriesAfter(ctx, after, count)
	_ = pipe.Process(ctx, entries)
	if _, err := pipe.Exec(ctx); err != nil {
		entries.SetErr(err)
	}
	if b, err = in.batchOf(entries); err == nil {
		b.Probe, err = in.probed(probed)
	}
	return b, err
}

func (in *Stream) entriesAfter(ctx context.Context, after event.EntryID, count int) *redis.Cmd {
	entries := redis.NewCmd(ctx, "xrange", in.Name, following(after).String(), "+", "count", count)
	entries.SetFirstKeyPos(1)
	return entries
}

func (in *Stream) batchOf(entries *redis.Cmd) (b Batch, err error) {
	if err = entries.Err(); err == nil {
		b, err = ParseBatch(entries.Val())
	}
	if err != nil {
		return Batch{}, fmt.Errorf("reading the stream %s: %w", in.Name, err)
	}
	return b, nil
}
