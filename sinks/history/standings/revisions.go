package standings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/boardsql"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
	"github.com/liverank/liverank/windows/sqltext"
)

// ErrNotFound says that a window is not final yet, that nothing counted in it, or that it has no such revision.
var ErrNotFound = errors.New("the window has no standings")

// Revision is one state of a final window's standings, in all its scopes. It never changes.
// It stays readable for as long as it is the latest or a claim names it, and until Sweep.
type Revision struct {
	windows.Definition // as it was when the window became final
	Span               calendar.Span
	Round              string          // its id, if the window is a round
	Number             int64           // from 0
	Positions          event.Positions // the history that it was worked out from; only Seq is set
	Credits            uint64          // about how many events and corrections it sums
	Made               int64
	Announced          bool // it belongs on the stream of closed windows
	// Rewards are those that the window became final with. They are nil, and not just empty, if the first version made it final.
	Rewards windows.Rewards

	commit, batch uint64
	base          uint64 // the batch that has its whole ranking, which is its own or that of an earlier revision
	changes       uint64 // the rows of standing_changes that it has
}

// Instance is the window's span and round.
func (r *Revision) Instance() windows.Instance { return windows.Instance{Span: r.Span, Round: r.Round} }

// seriesIs selects a series in any table of standings or revisions.
func seriesIs(p sqltext.Params, s windows.Series) string {
	return fmt.Sprintf("board = %s AND version = %s AND `window` = %s", p.Text(s.Board), p.Int(s.Version), p.Text(s.Window))
}

func spanIs(p sqltext.Params, span calendar.Span) string {
	return "start = " + p.Instant(span.Start) + " AND `end` = " + p.Instant(span.End)
}

const (
	windowKey = "board, version, `window`, start, `end`, round"
	// identity is windows.Instance.Identity.
	identity = "round, toUnixTimestamp64Milli(start) * (round = ''), toUnixTimestamp64Milli(`end`) * (round = '')"
	// latestOnly ends a query of one series in committed_revisions.
	latestOnly = " ORDER BY " + identity + ", revision DESC LIMIT 1 BY " + identity
)

// eachRevision yields the rows of committed_revisions that tail selects, with the numbers of their commits.
func eachRevision(ctx context.Context, store *history.Store, p sqltext.Params, tail string, yield func(r *Revision, commit uint64) error) error {
	var (
		row     Revision
		text    string
		ledgers []string
		seqs    []uint64
	)
	decoded := map[string]*Revision{} // the first with each text
	sql := "SELECT toUnixTimestamp64Milli(start), toUnixTimestamp64Milli(`end`), round, revision, batch, credits, toUnixTimestamp64Milli(made), announced, " +
		"definition, ledgers, seqs, commit_number, base, changes FROM committed_revisions WHERE " + tail
	columns := []any{
		&row.Span.Start, &row.Span.End, &row.Round, &row.Number, &row.batch, &row.Credits, &row.Made, &row.Announced,
		&text, &ledgers, &seqs, &row.commit, &row.base, &row.changes,
	}
	return store.Each(ctx, "read final windows", p, sql, columns, func() (err error) {
		r := row
		if first := decoded[text]; first != nil {
			r.Definition, r.Rewards = first.Definition, first.Rewards
		} else {
			if r.Definition, r.Rewards, err = windows.DecodeDefinition(text); err != nil {
				return err
			}
			decoded[text] = &r
		}
		r.Positions = make(event.Positions, len(ledgers))
		for i, ledger := range ledgers {
			r.Positions[ledger] = event.Position{Seq: seqs[i]}
		}
		return yield(&r, r.commit)
	})
}

// latestOf lists the latest revision of each window, among the rows of one series that meet a condition.
func latestOf(ctx context.Context, store *history.Store, p sqltext.Params, condition string) (found []*Revision, err error) {
	err = eachRevision(ctx, store, p, condition+latestOnly, func(r *Revision, _ uint64) error {
		found = append(found, r)
		return nil
	})
	return found, err
}

// FinalWindows lists the latest revision of each of a series' final windows that overlap span, oldest first.
func FinalWindows(ctx context.Context, store *history.Store, series windows.Series, span calendar.Span) ([]*Revision, error) {
	p := sqltext.Params{}
	return latestOf(ctx, store, p, sqltext.All(seriesIs(p, series), "start < "+p.Instant(span.End), "`end` > "+p.Instant(span.Start)))
}

// FinalWindow returns the latest revision of the final window that a read at a time means, or ErrNotFound.
// Once a board's calendar has changed, two may hold that time, and the earlier goes on answering.
func FinalWindow(ctx context.Context, store *history.Store, series windows.Series, at int64) (*Revision, error) {
	found, err := FinalWindows(ctx, store, series, series.Reach(at))
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, ErrNotFound
	case series.Reach(at).End == windows.Forever:
		// The first version gave an extended campaign a second `all`, and showed that one.
		return slices.MaxFunc(found, func(a, b *Revision) int { return cmp.Compare(a.Span.End, b.Span.End) }), nil
	default:
		return found[0], nil
	}
}

// FinalRounds lists the latest revision of each of some rounds that has any.
// New events can only bring a start forward, so no revision starts before its round does now.
func FinalRounds(ctx context.Context, store *history.Store, series windows.Series, rounds []windows.Instance) ([]*Revision, error) {
	p := sqltext.Params{}
	earliest := slices.MinFunc(rounds, func(a, b windows.Instance) int { return cmp.Compare(a.Start, b.Start) })
	named := sqltext.All(seriesIs(p, series), "start >= "+p.Instant(earliest.Start), "round IN "+p.Texts(windows.RoundsOf(rounds)))
	return latestOf(ctx, store, p, named)
}

// Latest returns the latest revision of a round, if in is one, and else of the final window that a read at a time means, or ErrNotFound.
func Latest(ctx context.Context, store *history.Store, series windows.Series, in windows.Instance, at int64) (*Revision, error) {
	if in.Round == "" {
		return FinalWindow(ctx, store, series, at)
	}
	return sole(FinalRounds(ctx, store, series, []windows.Instance{in}))
}

func sole(found []*Revision, err error) (*Revision, error) {
	if len(found) == 0 {
		return nil, cmp.Or(err, ErrNotFound)
	}
	return found[0], err
}

// FindRevision returns one revision of the final window with exactly that span and round, or ErrNotFound.
func FindRevision(ctx context.Context, store *history.Store, series windows.Series, in windows.Instance, number int64) (*Revision, error) {
	p := sqltext.Params{}
	named := sqltext.All(seriesIs(p, series), spanIs(p, in.Span), "round = "+p.Text(in.Round), "revision = "+p.Int(number))
	return sole(latestOf(ctx, store, p, named))
}

// IsCurrent reports whether r has every event, import, correction and hiding in snap that counts in its window.
// If not, the finalizer is about to make the next revision.
func IsCurrent(ctx context.Context, store *history.Store, snap history.Snapshot, r *Revision) (bool, error) {
	p := sqltext.Params{}
	later := sqltext.Any(snap.HoldsSince(p, r.Positions), boardsql.Rehidden(p, snap, r.Positions, r.Board))
	missing := r.Board.CreditsSQL(p, r.Window, r.Window.Extent(r.Span), snap.Rows(p).And(r.Window.CountsSQL(p, r.Instance())).And(later))
	stale := false
	err := store.Scan(ctx, "look for corrections of a final window", p, "SELECT true FROM "+missing+" LIMIT 1", &stale)
	return err == nil && !stale, err
}

// Announcements yields the revisions to announce whose commit came after the given one, in order.
// Commits have rising numbers above 0, and each is a bounded list of revisions.
func Announcements(ctx context.Context, store *history.Store, after uint64, yield func(r *Revision, commit uint64) error) error {
	p := sqltext.Params{}
	return eachRevision(ctx, store, p, "announced AND commit_number > "+p.Uint(after)+" ORDER BY commit_number, start, round LIMIT 1 BY "+windowKey+", revision", yield)
}

// DefinitionSpan sums up the final windows of one definition.
type DefinitionSpan struct {
	windows.Definition
	calendar.Span        // from the first one's start to the last one's end
	LastCommit    uint64 // as Announcements numbers them
}

// DefinitionSpans lists every definition that has final windows. Given what an earlier call returned, it reads only later commits.
func DefinitionSpans(ctx context.Context, store *history.Store, known []DefinitionSpan) ([]DefinitionSpan, error) {
	var after uint64
	for _, t := range known {
		after = max(after, t.LastCommit)
	}
	p, spans := sqltext.Params{}, slices.Clone(known)
	sql := "SELECT any(definition), toUnixTimestamp64Milli(min(start)), toUnixTimestamp64Milli(max(`end`)), max(commit_number) " +
		"FROM committed_revisions WHERE commit_number > " + p.Uint(after) + " GROUP BY definition_hash ORDER BY definition_hash"
	var (
		row  DefinitionSpan
		text string
	)
	err := store.Each(ctx, "list the definitions of final windows", p, sql, []any{&text, &row.Start, &row.End, &row.LastCommit}, func() (err error) {
		if row.Definition, _, err = windows.DecodeDefinition(text); err != nil {
			return err
		}
		if i := slices.IndexFunc(known, func(t DefinitionSpan) bool { return t.Fingerprint() == row.Fingerprint() }); i >= 0 {
			spans[i].Span, spans[i].LastCommit = calendar.Span{Start: min(spans[i].Start, row.Start), End: max(spans[i].End, row.End)}, row.LastCommit
		} else {
			spans = append(spans, row)
		}
		return nil
	})
	return spans, err
}
