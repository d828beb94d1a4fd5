package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/pipeline/judge"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/membership"
	"github.com/liverank/liverank/pipeline/upkeep"
	"github.com/liverank/liverank/windows"
)

// Rebuild restores boards and rounds from history, with or without a running worker. With memory, it also restores
// ids, streaks, quotas and bans; those of a ledger that Redis has lost are restored in any case.
func (s *Stores) Rebuild(ctx context.Context, some []*windows.Board, memory bool, filled func()) error {
	if err := s.installation.Prepare(ctx); err != nil {
		return err
	}
	for _, l := range s.ledgers() {
		request := l.RequestCheck
		if memory {
			request = l.RequestRestore
		}
		if err := request(ctx); err != nil {
			return err
		}
	}
	if err := s.Boards.Registry.Discard(ctx); err != nil {
		return err
	}
	recovered := make(chan error, 1)
	go func() { recovered <- s.awaitLedgers(ctx) }()
	// Boards need not wait for the judges' memory, unless a ledger must first start again.
	err := s.Builder.Rebuild(ctx, some, filled)
	if recoverErr := <-recovered; recoverErr != nil || !ledger.OffChain(err) {
		return cmp.Or(recoverErr, err)
	}
	return s.Builder.Rebuild(ctx, some, filled)
}

// restoreAll trusts no key: each ledger is compared with history and has its memory restored, the profiles are saved again,
// and the rounds are read from history.
func (s *Stores) restoreAll(ctx context.Context) error {
	for _, l := range s.ledgers() {
		if err := l.RequestRestore(ctx); err != nil {
			return err
		}
	}
	return errors.Join(s.Boards.Registry.Discard(ctx), s.Profiles().SaveAgain(ctx))
}

// recoverLedgers reports whether all the ledgers are writable. It leaves recovering them to the workers, if there are any.
func (s *Stores) recoverLedgers(ctx context.Context) (writable bool, err error) {
	writable = true
	for _, l := range s.ledgers() {
		head, err := l.Head(ctx)
		if err != nil {
			return false, err
		}
		writable = writable && head.Writable()
	}
	working, err := membership.Working(ctx, s.Redis)
	if writable || err != nil || working {
		return writable, err
	}
	err = upkeep.RecoverLedgers(ctx, s.Redis, s.installation, false)
	for _, stream := range s.Config.Streams {
		if err == nil {
			_, err = judge.OpenLedger(ctx, s.judgeOptions(slog.New(slog.DiscardHandler)), stream)
		}
	}
	if errors.Is(err, redisx.ErrOvertaken) {
		err = nil
	}
	return false, err
}

// AcceptHistoryLoss lets the service go on with a ClickHouse that lacks what this Redis was used with.
func (s *Stores) AcceptHistoryLoss(ctx context.Context) error {
	return s.installation.acceptLoss(ctx, s.ledgers())
}

func (s *Stores) awaitLedgers(ctx context.Context) error {
	return withAdvice(wait.Poll(ctx, func() (bool, error) { return s.recoverLedgers(ctx) }))
}
