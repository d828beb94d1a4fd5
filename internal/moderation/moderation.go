// Package moderation is what moderators do: review held events, ban and lift, and ask why.
//
// It changes no score. A decision is one action in the actions ledger, made on that ledger's head, so it is made
// once however many make it; the corrector does the rest. Every answer is read from one snapshot of history.
package moderation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/progress"
	"github.com/liverank/liverank/internal/ranking"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/sinks/history"
)

// Bounds on one request.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
	MaxReason    = 1000 // characters
	MaxBy        = 200
)

// patience is how long a request waits for history to catch up, before it goes on with what is there.
const patience = 3 * time.Second

// The kinds of ranking.Refusal that moderation adds.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
)

// budget keeps a moderator's question from starving the archive and the readers of boards.
var budget = history.Budget{Threads: 2, Memory: 1 << 30}

// Desk serves moderators under one configuration. It is safe for concurrent use.
type Desk struct {
	config  *config.Config
	watcher *progress.Watcher
	history *history.Store
	log     *actions.Log
	boards  *ranking.Reader
}

// New makes a Desk. It needs no closing.
func New(cfg *config.Config, watcher *progress.Watcher, boards *ranking.Reader) *Desk {
	return &Desk{config: cfg, watcher: watcher, history: watcher.History, log: actions.New(watcher.Redis), boards: boards}
}

// Signature says who acts and why. Each part is optional.
type Signature struct{ By, Reason, TraceID string }

func (s Signature) check() error {
	return cmp.Or(checkText("by", s.By, MaxBy), checkText("reason", s.Reason, MaxReason))
}

func checkText(name, text string, most int) error {
	if !utf8.ValidString(text) {
		return badRequest("%s is not UTF-8", name)
	}
	if n := utf8.RuneCountInString(text); n > most {
		return badRequest("%s has %d characters: send at most %d", name, n, most)
	}
	return nil
}

// Paging asks for part of a list.
type Paging struct {
	Limit  int // 0 for DefaultLimit
	Cursor string
}

func (p Paging) size() (int, error) {
	if p.Limit < 0 || p.Limit > MaxLimit {
		return 0, badRequest("limit must be from 1 to %d, not %d", MaxLimit, p.Limit)
	}
	return cmp.Or(p.Limit, DefaultLimit), nil
}

// snapshot is history with all that has been sent and decided so far, unless the pipeline is stopped or far behind.
func (d *Desk) snapshot(ctx context.Context) (history.Snapshot, error) {
	briefly(ctx, d.watcher.Corrected)
	return d.history.Snapshot(ctx)
}

// archived gives history time to take an action in, after which the action outlives Redis.
func (d *Desk) archived(ctx context.Context, at event.Position) {
	briefly(ctx, func(ctx context.Context) error {
		return d.watcher.InHistory(ctx, event.Positions{event.ActionsLedger: at})
	})
}

// briefly runs a wait that the request can do without.
func briefly(ctx context.Context, wait func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = wait(ctx)
}

// now is Redis's time, which is also the clock of events' arrivals.
func (d *Desk) now(ctx context.Context) (int64, error) {
	now, err := d.watcher.Redis.Time(ctx).Result()
	if err != nil {
		return 0, fmt.Errorf("reading Redis's clock: %w", err)
	}
	return now.UnixMilli(), nil
}

func refuse(kind error, format string, args ...any) error {
	return &ranking.Refusal{Kind: kind, Reason: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(ranking.ErrBadRequest, format, args...)
}

func formatTime(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02T15:04:05.000Z")
}
