// Package batch lets many callers share reads of a store.
//
// Callers who ask while a read of their key is under way make up a batch, which shares the next read.
// So a key needs few reads, a lone caller waits for no timer, and no answer is older than its question.
// With singleflight they would join the read under way, and could miss a write that they had just made.
package batch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// Group batches questions by key. It is safe for concurrent use once its exported fields are set.
type Group[Key comparable, Question, Answer any] struct {
	// Read answers several questions at once. It goes on when its callers leave, until Timeout.
	Read    func(context.Context, Key, []Question) (Answer, error)
	Timeout time.Duration
	// MaxSize is the most questions in one read, or 0 for any number.
	MaxSize int
	// Overlap, if set, starts a batch before its turn once it has this many questions for each read under way.
	// The store then works on one batch while the callers of another are served.
	Overlap int
	// Interval is the least time between the starts of two batches of one key.
	Interval time.Duration
	// Inline has a caller who finds no read under way do its own, under its own context.
	// That saves a goroutine where reads take microseconds.
	Inline bool

	mu     sync.Mutex
	queues map[Key]*queue[Question, Answer] // of the keys that are being read
}

type queue[Question, Answer any] struct {
	batches []*batch[Question, Answer]
	early   atomic.Int64 // reads under way that did not wait for their turn
}

type batch[Question, Answer any] struct {
	questions []Question
	waiting   int // callers who have not left

	done   chan struct{}
	answer Answer
	err    error
}

// Do returns what Read did, and the index of q among the questions that it was given.
// The answer may be shared, and must not be changed.
func (g *Group[Key, Question, Answer]) Do(ctx context.Context, key Key, q Question) (answer Answer, index int, err error) {
	g.mu.Lock()
	own, busy := g.queues[key]
	if !busy {
		if own = new(queue[Question, Answer]); g.queues == nil {
			g.queues = map[Key]*queue[Question, Answer]{}
		}
		g.queues[key] = own
	}
	if !busy && g.Inline {
		g.mu.Unlock()
		defer g.startNext(ctx, key)
		answer, err = g.Read(ctx, key, []Question{q})
		return answer, 0, err
	}
	if n := len(own.batches); n == 0 || len(own.batches[n-1].questions) == g.MaxSize {
		own.batches = append(own.batches, &batch[Question, Answer]{done: make(chan struct{})})
	}
	b := own.batches[len(own.batches)-1]
	index, b.questions = len(b.questions), append(b.questions, q)
	b.waiting++
	early := busy && g.Overlap > 0 && len(own.batches) == 1 && len(b.questions) >= g.Overlap*int(1+own.early.Load())
	if early {
		own.batches = nil
		own.early.Add(1)
	}
	g.mu.Unlock()
	switch {
	case early:
		defer own.early.Add(-1)
		g.read(ctx, key, b)
	case !busy:
		g.startNext(ctx, key)
	}
	return g.await(ctx, b, index)
}

func (g *Group[Key, Question, Answer]) await(ctx context.Context, b *batch[Question, Answer], index int) (none Answer, _ int, _ error) {
	if ctx.Done() == nil { // a select costs several times as much
		<-b.done
		return b.answer, index, b.err
	}
	select {
	case <-b.done:
		return b.answer, index, b.err
	case <-ctx.Done():
		g.mu.Lock()
		defer g.mu.Unlock()
		b.waiting--
		return none, 0, ctx.Err()
	}
}

var errPanicked = errors.New("a shared read panicked")

func (g *Group[Key, Question, Answer]) read(ctx context.Context, key Key, b *batch[Question, Answer]) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), g.Timeout)
	defer cancel()
	defer close(b.done)
	b.err = errPanicked // unless it returns
	b.answer, b.err = g.Read(ctx, key, b.questions)
}

// startNext reads for one batch after another, for as long as they gather.
func (g *Group[Key, Question, Answer]) startNext(ctx context.Context, key Key) {
	first := g.next(key)
	if first == nil {
		return
	}
	go func() {
		for b := first; b != nil; b = g.next(key) {
			began := time.Now()
			g.read(ctx, key, b)
			time.Sleep(g.Interval - time.Since(began))
		}
	}()
}

// next takes the oldest batch that someone still waits for, or else marks the key as idle.
func (g *Group[Key, Question, Answer]) next(key Key) *batch[Question, Answer] {
	g.mu.Lock()
	defer g.mu.Unlock()
	own := g.queues[key]
	for i, b := range own.batches {
		if b.waiting > 0 {
			own.batches = own.batches[i+1:]
			return b
		}
	}
	delete(g.queues, key)
	return nil
}
