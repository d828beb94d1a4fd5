package rewards

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/windows"
)

const claimTimeout = time.Minute

var (
	errBehind = errors.New("the standings may lack something that has arrived")
	errFixed  = errors.New("another claim has just fixed the standings")
)

// Request is a claim. Its Window is by default the board's first that has rewards.
type Request struct {
	ranking.Selector
	Member      string
	By, TraceID string
}

// pendingClaim is one claim on its way, through however many attempts.
type pendingClaim struct {
	*Service
	query               windows.Query
	member, by, traceID string
	nonce               string
	caughtUp            bool // all that had arrived when the claim was made is in the standings
}

// Claim pays a member what is due, or returns the claim that did. It reports whether this call was the one that paid.
// After an error that is no refusal the claim may have been recorded, and a repeat tells.
func (s *Service) Claim(ctx context.Context, request Request) (claim *Claim, first bool, err error) {
	c := &pendingClaim{Service: s, by: request.By, traceID: request.TraceID, nonce: rand.Text()}
	if c.query, err = s.reader.Locate(ctx, s.withWindow(request.Selector)); err != nil {
		return nil, false, err
	}
	if c.member, err = ranking.CleanMember(request.Member); err != nil {
		return nil, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	var paid *event.Action
	err = wait.Poll(ctx, func() (done bool, err error) {
		if paid, err = c.attempt(ctx); errors.Is(err, errBehind) {
			err = s.watcher.Revised(ctx)
			if c.caughtUp = err == nil; c.caughtUp {
				return false, nil
			}
		}
		if errors.Is(err, errFixed) || ledger.OffChain(err) { // upkeep restores a ledger that Redis has lost
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return nil, false, err
	}
	r, err := actions.Detail[record](paid)
	if err == nil {
		claim, err = r.claim(paid.At, c.query.Board.Zone)
	}
	return claim, err == nil && r.Nonce == c.nonce, err
}

func (c *pendingClaim) attempt(ctx context.Context) (*event.Action, error) {
	v, err := c.evaluate(ctx)
	if err != nil || v.paid != nil {
		return v.paid, err
	}
	own, err := c.action(ctx, v)
	if err != nil {
		return nil, err
	}
	var paid *event.Action
	reached, err := c.log.Append(ctx, v.known, func(later []event.Action) (*event.Action, error) {
		if paid = claimAmong(later, func(subject string) bool { return subject == own.Subject }); paid != nil {
			return nil, nil
		}
		if !v.fixed && claimAmong(later, func(subject string) bool { return strings.HasPrefix(subject, v.table) }) != nil {
			return nil, nil // its terms are read from history by the next attempt
		}
		if slices.ContainsFunc(later, func(a event.Action) bool { return a.Kind == event.RewriteAction }) {
			return nil, nil // an erasure may have renamed what was read, so the next attempt reads it again
		}
		paid = own
		return own, c.eligible(ctx, v.standings.Board.Rank)
	})
	if err == nil {
		err = c.watcher.InHistory(ctx, event.Positions{event.ActionsLedger: reached})
	}
	if err == nil && paid == nil {
		err = errFixed
	}
	return paid, err
}

func claimAmong(later []event.Action, wanted func(subject string) bool) *event.Action {
	if i := slices.IndexFunc(later, func(a event.Action) bool { return a.Kind == ClaimAction && wanted(a.Subject) }); i >= 0 {
		return &later[i]
	}
	return nil
}

func (c *pendingClaim) action(ctx context.Context, v evaluation) (*event.Action, error) {
	now, err := c.redis.Now(ctx)
	if err != nil {
		return nil, err
	}
	installation, err := c.history.Installation(ctx)
	if err != nil {
		return nil, err
	}
	series, span, subject := v.standings.Series(), v.standings.Span, v.subject(c.member)
	r := record{
		ClaimID: claimID(installation, subject), Nonce: c.nonce,
		Board: series.Board, Version: series.Version, Window: series.Window, Round: v.standings.Round, Scope: v.scope, Start: span.Start, End: span.End,
		Member: c.member, Rewards: v.due.Rewards, Rank: v.due.Rank, Score: v.due.Score.String(), Revision: v.due.Revision,
	}
	if !v.fixed {
		r.Offered = v.offered
	}
	detail, err := json.Marshal(r)
	return &event.Action{Kind: ClaimAction, Subject: subject, At: now, By: c.by, TraceID: c.traceID, Detail: detail}, err
}

// eligible refuses a member who is banned or hidden, as standings that a claim has fixed may list one.
func (c *pendingClaim) eligible(ctx context.Context, field string) error {
	ban, err := c.log.Banning(ctx, field, c.member)
	if err != nil {
		return err
	}
	if ban != nil {
		return refusal.NotFound.Errorf("%s %.60q is banned, and so gets no reward", field, c.member)
	}
	hiding, _, err := c.log.HidingOf(ctx, field, c.member)
	if err == nil && hiding != nil {
		err = refusal.NotFound.Errorf("%s %.60q is hidden, and so gets no reward", field, c.member)
	}
	return err
}
