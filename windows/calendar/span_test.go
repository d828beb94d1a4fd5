package calendar_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/liverank/liverank/windows/calendar"
)

const quarter = 15 * calendar.Minute

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	loaded, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func instant(t *testing.T, text string) int64 {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04Z07:00", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.UnixMilli()
}

func TestKnownSpans(t *testing.T) {
	const hours, days, weeks, months = calendar.Hours, calendar.Days, calendar.Weeks, calendar.Months
	for _, c := range []struct {
		name, zone     string
		unit           calendar.Unit
		startsMinute   int64
		at, start, end string
	}{
		{"45-minute offset", "Asia/Kathmandu", hours, 0, "2027-01-05 20:14+05:45", "2027-01-05 20:00+05:45", "2027-01-05 21:00+05:45"},
		{"repeated hour, first", "America/New_York", hours, 0, "2026-11-01 01:30-04:00", "2026-11-01 01:00-04:00", "2026-11-01 01:00-05:00"},
		{"repeated hour, second", "America/New_York", hours, 0, "2026-11-01 01:30-05:00", "2026-11-01 01:00-05:00", "2026-11-01 02:00-05:00"},
		{"repeated half hour", "Australia/Lord_Howe", hours, 0, "2026-04-05 01:45+10:30", "2026-04-05 01:30+10:30", "2026-04-05 02:00+10:30"},
		{"no midnight", "America/Santiago", days, 0, "2024-09-08 12:00-03:00", "2024-09-08 01:00-03:00", "2024-09-09 00:00-03:00"},
		{"two midnights", "America/Havana", days, 0, "2024-11-03 00:30-05:00", "2024-11-03 00:00-04:00", "2024-11-04 00:00-05:00"},
		{"repeated last hour", "America/Sao_Paulo", days, 0, "2018-02-17 23:30-03:00", "2018-02-17 00:00-02:00", "2018-02-18 00:00-03:00"},
		{"start is skipped", "America/New_York", days, 150, "2026-03-08 03:10-04:00", "2026-03-08 03:00-04:00", "2026-03-09 02:30-04:00"},
		{"start is repeated", "America/New_York", days, 90, "2026-11-01 01:10-05:00", "2026-11-01 01:30-04:00", "2026-11-02 01:30-05:00"},
		{"next day is skipped", "Pacific/Apia", days, 0, "2011-12-29 23:59-10:00", "2011-12-29 00:00-10:00", "2011-12-31 00:00+14:00"},
		{"ISO week over new year", "Asia/Shanghai", weeks, 300, "2027-01-04 04:59+08:00", "2026-12-28 05:00+08:00", "2027-01-04 05:00+08:00"},
		{"leap month", "UTC", months, 300, "2028-03-01 04:00Z", "2028-02-01 05:00Z", "2028-03-01 05:00Z"},
		{"before the epoch", "UTC", weeks, 0, "1969-12-28 23:59Z", "1969-12-22 00:00Z", "1969-12-29 00:00Z"},
	} {
		period := calendar.Period{Unit: c.unit, Zone: zone(t, c.zone), DayStarts: c.startsMinute * calendar.Minute}
		want := calendar.Span{Start: instant(t, c.start), End: instant(t, c.end)}
		if got := period.Span(instant(t, c.at)); got != want {
			t.Errorf("%s: got %v, want %v", c.name, got, want)
		}
	}
}

func TestFixedSpansAlignToTheEpoch(t *testing.T) {
	for at, start := range map[int64]int64{-7001: -14000, -7000: -7000, -1: -7000, 0: 0, 6999: 0, 7000: 7000} {
		if got := (calendar.Period{Length: 7000}).Span(at); got != (calendar.Span{Start: start, End: start + 7000}) {
			t.Errorf("at %d: got %v, want a start of %d", at, got, start)
		}
	}
}

// walk watches the wall clock every quarter of an hour, and returns the instants at which a new span begins.
func walk(p calendar.Period, from, to int64) (starts []int64) {
	var latest time.Time
	var previous string
	for at := from; at < to; at += quarter {
		clock := time.UnixMilli(at).In(p.Zone)
		wall := time.Date(clock.Year(), clock.Month(), clock.Day(), clock.Hour(), clock.Minute(), 0, -int(p.DayStarts)*1e6, time.UTC)
		if wall.After(latest) {
			latest = wall
		}
		year, week := latest.ISOWeek()
		name := fmt.Sprint(year, week)
		switch p.Unit {
		case calendar.Hours:
			name = clock.Format("15 -0700")
		case calendar.Days:
			name = latest.Format(time.DateOnly)
		case calendar.Months:
			name = latest.Format("2006-01")
		default:
		}
		if name != previous && at > from {
			starts = append(starts, at)
		}
		previous = name
	}
	return starts
}

func TestSpansAgreeWithAWalk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	reach := map[calendar.Unit]int64{calendar.Hours: 2, calendar.Days: 4, calendar.Weeks: 16, calendar.Months: 64}
	for name, dates := range map[string][]string{
		"UTC":                 {"1970-01-01", "2199-12-31"},
		"America/New_York":    {"1969-10-26", "2026-03-08", "2026-11-01", "2040-12-31", "2100-03-14"},
		"Asia/Kolkata":        {"2027-01-01"},
		"Asia/Kathmandu":      {"1986-01-01"},
		"Australia/Lord_Howe": {"2026-04-05", "2026-10-04"},
		"Pacific/Chatham":     {"2026-04-05", "2026-09-27"},
		"America/Santiago":    {"2024-04-07", "2024-09-08"},
		"America/Havana":      {"2020-11-01", "2024-03-10"},
		"America/Sao_Paulo":   {"2017-10-15", "2018-02-18"},
		"America/Asuncion":    {"2023-10-01"},
		"Antarctica/Troll":    {"2026-03-29", "2026-10-25"},
		"Pacific/Apia":        {"2011-12-30"},
		"Pacific/Kwajalein":   {"1969-10-01", "1993-08-21"},
	} {
		for _, date := range dates {
			around := instant(t, date+" 00:00Z")
			for unit := calendar.Hours; unit <= calendar.Months; unit++ {
				for _, quarters := range []int64{0, 2, 6, 7, 10, 94, random.Int64N(96)} {
					period := calendar.Period{Unit: unit, Zone: zone(t, name), DayStarts: quarters * quarter}
					checkSpans(t, period, walk(period, around-reach[unit]*calendar.Day, around+reach[unit]*calendar.Day), random)
				}
			}
		}
	}
}

func checkSpans(t *testing.T, period calendar.Period, starts []int64, random *rand.Rand) {
	t.Helper()
	if len(starts) < 3 {
		t.Fatalf("%v: the walk found only %d starts", period, len(starts))
	}
	for i := range starts[1:] {
		want := calendar.Span{Start: starts[i], End: starts[i+1]}
		probes := []int64{want.End - 1, want.Start + random.Int64N(want.End-want.Start)}
		for at := want.Start; at < min(want.End, want.Start+calendar.Day); at += quarter {
			probes = append(probes, at)
		}
		for _, at := range probes {
			if got := period.Span(at); got != want {
				t.Fatalf("%v at %v: got %v, want %v", period, time.UnixMilli(at).In(period.Zone), got, want)
			}
		}
	}
}

// These changes fall between quarters of an hour, where the walk cannot see them.
func TestSpansTileOddChanges(t *testing.T) {
	for name, date := range map[string]string{"America/St_Johns": "2009-11-01", "Africa/Monrovia": "1972-01-07", "America/Juneau": "1867-10-19"} {
		around := instant(t, date+" 00:00Z")
		for unit := calendar.Hours; unit <= calendar.Months; unit++ {
			period := calendar.Period{Unit: unit, Zone: zone(t, name)}
			span := period.Span(around - 2*calendar.Day)
			for at := around - 2*calendar.Day; at < around+2*calendar.Day; at += 30 * calendar.Second {
				got := period.Span(at)
				if !got.Holds(at) || got != span && got.Start != span.End {
					t.Fatalf("%v at %d: %v follows %v", period, at, got, span)
				}
				span = got
			}
		}
	}
}
