package standings

import (
	"context"

	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/sqltext"
)

// ListedRanks is how many ranks from the top count as being listed, for a member's times listed.
const ListedRanks = 10

// committedNow holds for the rows of committed_revisions that a query finds when it begins, however often it looks.
const committedNow = "commit_number <= (SELECT max(commit_number) FROM committed_revisions)"

// TimesListed counts, by scope and member, the final windows of a series that have the member in their top ListedRanks.
func TimesListed(ctx context.Context, store *history.Store, series windows.Series, scopes []string) (map[string]map[string]int64, error) {
	p := sqltext.Params{}
	tables := latestAmong(p, series, committedNow).only("scope IN " + p.Texts(scopes))
	sql := "SELECT scope, member, toInt64(count()) FROM " + tables.ranked(tables.near(p, 1, ListedRanks)) +
		" WHERE rank <= " + p.Int(ListedRanks) + " GROUP BY scope, member"
	var (
		scope, member string
		times         int64
	)
	found := map[string]map[string]int64{}
	err := store.Each(ctx, "count times listed", p, sql, []any{&scope, &member, &times}, func() error {
		if found[scope] == nil {
			found[scope] = map[string]int64{}
		}
		found[scope][member] = times
		return nil
	})
	return found, err
}

// RecordQuery asks for a member's places in the latest Limit final windows that end before Before.
type RecordQuery struct {
	windows.Series
	Scope, Member string
	Before, Limit int64
}

// Record is how a member has done in a series. Its figures are of all the windows, whatever the query's bounds.
type Record struct {
	Ranked, TimesListed, BestRank int64
	Placings                      []Placing // newest first
	More                          bool
}

// Placing is a member's place in the latest revision of one final window.
type Placing struct {
	Start, End, Revision, Rank int64
	Score                      windows.Score
	Round                      string
}

// RecordOf reads a member's record.
func RecordOf(ctx context.Context, store *history.Store, q RecordQuery) (record Record, err error) {
	p := sqltext.Params{}
	member := "member = " + p.Text(q.Member)
	places := latestAmong(p, q.Series, committedNow).only("scope = " + p.Text(q.Scope)).ranked(member)
	numbers := "(SELECT base AS batch, start, round, max(revision) AS revision FROM committed_revisions WHERE " +
		sqltext.All(seriesIs(p, q.Series), committedNow) + " GROUP BY base, start, round)"
	// Windows that are not wanted sort last and are still sent, so that some row always brings the figures.
	sql := "SELECT toInt64(bitShiftRight(score, 64)), toUInt64(score), toUnixTimestamp64Milli(start), toUnixTimestamp64Milli(`end`), revision, rank, round, " +
		"toInt64(count() OVER ()), toInt64(countIf(rank <= " + p.Int(ListedRanks) + ") OVER ()), min(rank) OVER () " +
		"FROM " + numbers + " AS numbers INNER JOIN (SELECT * FROM " + places + " WHERE " + member + ") AS places USING (batch, start, round)" +
		" ORDER BY toUnixTimestamp64Milli(`end`) >= " + p.Int(q.Before) + ", `end` DESC LIMIT " + p.Int(q.Limit+1)
	var at Placing
	row := []any{&at.Score.High, &at.Score.Low, &at.Start, &at.End, &at.Revision, &at.Rank, &at.Round, &record.Ranked, &record.TimesListed, &record.BestRank}
	err = store.Each(ctx, "read a member's record", p, sql, row, func() error {
		switch {
		case at.End >= q.Before:
		case int64(len(record.Placings)) < q.Limit:
			record.Placings = append(record.Placings, at)
		default:
			record.More = true
		}
		return nil
	})
	return record, err
}
