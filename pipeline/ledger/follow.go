package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/event"
)

const (
	// A silent ledger is checked this often, as one that went back sends nothing to a reader who is ahead of it.
	silence = 2 * time.Second
	// Reads are sized to about this many bytes, from the size of the read before.
	readSize       = 2 << 20
	firstCount     = 8
	mostEntries    = 512
	readsInAdvance = 4
)

// Read is consecutive entries of one ledger, or the error that ended the reading of it.
type Read struct {
	Entries []Entry
	More    bool // further entries were waiting
	Err     error
}

// Size is the bytes of the entries' bodies.
func (r *Read) Size() int { return sizeOf(r.Entries) }

// Behind reports whether the ledger's writer or its reader has a backlog. The read must have entries.
func (r *Read) Behind() bool { return r.More || r.Entries[len(r.Entries)-1].Behind }

// Follow reads each ledger from its position on, a little ahead of the receiver, until ctx ends.
// Entries come in order and on one chain: a break in it comes as an error for which OffChain holds.
func (s Set) Follow(ctx context.Context, from event.Positions) <-chan Read {
	reads := make(chan Read, readsInAdvance)
	for _, l := range s {
		go l.follow(ctx, from[l.Name], reads)
	}
	return reads
}

func (l *Ledger) follow(ctx context.Context, p event.Position, reads chan<- Read) {
	for count := firstCount; ctx.Err() == nil; {
		entries, err := l.read(ctx, l.client.Blocking, p, count, silence)
		if err == nil && len(entries) == 0 {
			if err = l.Check(ctx, p); err == nil {
				continue
			}
		}
		select {
		case reads <- Read{Entries: entries, More: len(entries) == count, Err: err}:
		case <-ctx.Done():
		}
		if err != nil {
			return
		}
		p, count = entries[len(entries)-1].Position, nextCount(count, len(entries), sizeOf(entries), mostEntries)
	}
}

// nextCount sizes the next read after one that brought some entries of size bytes in all.
// It is at least 2, so that a read of one entry shows that no more were waiting.
func nextCount(count, entries, size, most int) int {
	return max(2, min(4*count, most, readSize*entries/(size+1)))
}

// After returns up to count entries that follow p, without waiting for any.
func (l *Ledger) After(ctx context.Context, p event.Position, count int) ([]Entry, error) {
	return l.read(ctx, l.client, p, count, -1)
}

// Scan visits each entry after p, up to the ledger's end, and returns the position that it reached.
func (l *Ledger) Scan(ctx context.Context, p event.Position, visit func(*Entry) error) (event.Position, error) {
	for count := firstCount; ; {
		entries, err := l.After(ctx, p, count)
		for i := 0; err == nil && i < len(entries); i++ {
			if err = visit(&entries[i]); err == nil {
				p = entries[i].Position
			}
		}
		if err != nil || len(entries) < count {
			return p, err
		}
		count = nextCount(count, len(entries), sizeOf(entries), mostEntries)
	}
}

func sizeOf(entries []Entry) (size int) {
	for i := range entries {
		size += len(entries[i].Body)
	}
	return size
}

func (l *Ledger) read(ctx context.Context, client redis.Cmdable, p event.Position, count int, block time.Duration) ([]Entry, error) {
	streams, err := client.XRead(ctx, &redis.XReadArgs{Streams: []string{l.key, entryID(p.Seq)}, Count: int64(count), Block: block}).Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the ledger of %s: %w", l.Name, err)
	}
	entries := make([]Entry, 0, len(streams[0].Messages))
	for _, message := range streams[0].Messages {
		header, _ := message.Values["header"].(string)
		body, _ := message.Values["body"].(string)
		entry, err := decodeEntry(l.Name, message.ID, header, body)
		if err == nil {
			err = entry.follows(p)
		}
		if err != nil {
			return nil, err
		}
		entries, p = append(entries, entry), entry.Position
	}
	return entries, nil
}
