package app

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/audit"
	"github.com/liverank/liverank/internal/redisx"
	"github.com/liverank/liverank/pipeline/crew"
	"github.com/liverank/liverank/pipeline/judge"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/upkeep"
	"github.com/liverank/liverank/windows"
)

// Rebuild restores boards from history, with or without a running worker. With memory, it first restores
// ids, streaks, quotas and bans; those of a ledger that Redis has lost are restored in any case.
func (s *Stores) Rebuild(ctx context.Context, some []*windows.Board, memory bool, filled func(*windows.Board, *windows.Window)) error {
	if err := s.installation.Prepare(ctx); err != nil {
		return err
	}
	ledgers := ledger.NewSet(s.Redis, s.Config.Streams, event.CorrectionsLedger, event.ActionsLedger)
	for _, l := range ledgers {
		alarm := l.Doubt
		if memory {
			alarm = l.Forget
		}
		if err := alarm(ctx); err != nil {
			return err
		}
	}
	if err := s.soundLedgers(ctx); err != nil {
		return err
	}
	return s.Auditor.Rebuild(ctx, some, filled)
}

// mendLedgers reports whether all the ledgers are sound. It leaves mending them to the workers, if there are any.
func (s *Stores) mendLedgers(ctx context.Context, ledgers ledger.Set) (sound bool, err error) {
	sound = true
	for _, l := range ledgers {
		head, err := l.Head(ctx)
		if err != nil {
			return false, err
		}
		sound = sound && head.Sound()
	}
	workers, now, err := crew.Workers(ctx, s.Redis)
	if sound || err != nil || slices.ContainsFunc(workers, func(w crew.Worker) bool { return w.Alive(now) && w.Offers > 0 }) {
		return sound, err
	}
	err = upkeep.Mend(ctx, s.Redis, s.installation, false)
	for _, stream := range s.Config.Streams {
		if err == nil {
			_, err = judge.OpenLedger(ctx, ledger.New(s.Redis, stream), s.installation, s.Config.Rules, slog.New(slog.DiscardHandler))
		}
	}
	if errors.Is(err, redisx.ErrOvertaken) {
		err = nil
	}
	return false, err
}

// Verifier compares these stores' boards with their history.
func (s *Stores) Verifier() *audit.Verifier {
	return &audit.Verifier{Auditor: s.Auditor, Redis: s.Redis}
}

// Verify compares every board with history.
func (s *Stores) Verify(ctx context.Context) (*audit.Report, error) {
	return s.Verifier().Verify(ctx, s.Auditor.Kept())
}
