package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/standings"
	"github.com/liverank/liverank/sinks/history/webhooklog"
	"github.com/liverank/liverank/sinks/outbox"
	"github.com/liverank/liverank/windows"
)

// standingsCursor is past the commits of revisions up to Commit, and in the next one, past the table at After.
type standingsCursor struct {
	Since  int64            `json:"since"`
	Commit uint64           `json:"commit"`
	After  *standings.Place `json:"after,omitempty"`
}

type standingsData struct {
	heading
	Revision int64 `json:"revision"`
	// Fixed says that a claim has fixed an earlier revision, by which rewards are paid.
	Fixed   bool        `json:"fixed"`
	Entries []entryData `json:"entries"`
}

type entryData struct {
	Rank    int64         `json:"rank"`
	Member  string        `json:"member"`
	Score   windows.Score `json:"score"`
	Rewards []string      `json:"rewards"`
}

func (c *Collector) openStandings(ctx context.Context, since int64) (*standingsCursor, error) {
	if !c.Wants(config.StandingsEvents) {
		return nil, nil
	}
	before, last, err := standings.LastCommits(ctx, c.History, since)
	switch at := c.cursor.Standings; {
	case at == nil, at.Commit > last: // history is behind only if an operator has accepted its loss
		return &standingsCursor{Since: since, Commit: before}, err
	default:
		return at, err
	}
}

// Delivered is the commit of revisions up to which some webhooks will never again ask for standings, even if Redis is emptied.
func Delivered(ctx context.Context, store *history.Store, hooks []config.Webhook) (uint64, error) {
	commit := uint64(math.MaxUint64)
	for _, w := range hooks {
		if !w.Wants(config.StandingsEvents) {
			continue
		}
		text, err := webhooklog.Load(ctx, store, w.Name)
		saved := cursor{Standings: new(standingsCursor)}
		if err == nil && text != "" {
			err = json.Unmarshal([]byte(text), &saved)
		}
		if err != nil {
			return 0, fmt.Errorf("reading the cursor of webhook %s: %w", w.Name, err)
		}
		commit = min(commit, saved.Standings.Commit)
	}
	return commit, nil
}

// collectStandings follows the announcements, so that a receiver can read what it is told of.
func (c *Collector) collectStandings(ctx context.Context) error {
	at := c.cursor.Standings
	announced, err := c.closed.Announced(ctx)
	if err != nil || announced <= at.Commit || !c.hasRoom() {
		return err
	}
	commits, err := standings.AnnouncedCommits(ctx, c.History, at.Commit, announced)
	for _, commit := range commits {
		if done, err := c.collectCommit(ctx, commit); err != nil || !done {
			return err
		}
	}
	return err
}

func (c *Collector) collectCommit(ctx context.Context, commit standings.Commit) (done bool, err error) {
	at := c.cursor.Standings
	// A board that is added gets standings for its past, which is no news to a webhook that came with it or later.
	revisions := slices.DeleteFunc(commit.Revisions, func(r *standings.Revision) bool {
		return !c.Covers(r.Board.Name) || r.Number == 0 && r.Window.FinalAt(r.Span) < at.Since
	})
	for !done && c.hasRoom() {
		tops, err := standings.ChangedTops(ctx, c.History, revisions, at.After, pageSize)
		if err != nil {
			return false, err
		}
		messages := make([]*outbox.Message, len(tops))
		for i, top := range tops {
			if messages[i], err = c.standingsMessage(ctx, top); err != nil {
				return false, err
			}
			at.After = &top.Place
		}
		if done = len(tops) < pageSize; done {
			at.Commit, at.After = commit.Number, nil
		}
		if err := c.add(ctx, messages); err != nil {
			return false, err
		}
	}
	return done, nil
}

func (c *Collector) standingsMessage(ctx context.Context, top standings.Top) (*outbox.Message, error) {
	r := top.Revision
	due, fixed, err := c.Rewards.DueTo(ctx, r, top.Scope, top.Entries)
	if err != nil {
		return nil, err
	}
	table := windows.Table{Board: r.Board, Window: r.Window, Span: r.Span, Round: r.Round, Scope: top.Scope}
	data := standingsData{heading: headingOf(table), Revision: r.Number, Fixed: fixed, Entries: []entryData{}}
	for _, e := range top.Entries {
		data.Entries = append(data.Entries, entryData{e.Rank, e.Member, e.Score, append([]string{}, due[e.Member]...)})
	}
	kind := standingsFinal
	if r.Number > 0 {
		kind = standingsRevised
	}
	return c.message(kind, subjectOf(table), r.Number, r.Made, data), nil
}
