package event_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/liverank/liverank/event"
)

func zoneNamed(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestParseTimeReadsEverySpelling(t *testing.T) {
	const at = 1_700_000_000_000 // 2023-11-14T22:13:20Z
	shanghai := zoneNamed(t, "Asia/Shanghai")
	for want, spellings := range map[int64][]string{
		at: {
			"1700000000", " 1700000000.0 ", "1700000000000", "1700000000000000", "1700000000000000000",
			"1.7e9", "1.7e12", "1.7E+15", "17e17", "0.0017e12", "17000000000e-1", "001700000000", "1700000000.0009",
			"2023-11-14T22:13:20Z", "2023-11-14t22:13:20z", "2023-11-14 22:13:20.000Z", "2023-11-15 06:13:20",
			"2023-11-15T06:13:20+08:00", "2023-11-15T06:13:20+0800", "2023-11-15T06:13:20+08", "2023-11-15 06:13:20 +0800",
			"2023-11-14T18:43:20-03:30", "20231114T221320Z", "20231115T061320",
		},
		at + 999: {
			"1700000000.999", "1700000000.99999999999999999999", "1700000000999.9", "1700000000999999999",
			"2023-11-14T22:13:20.999999999999Z", "2023-11-15 06:13:20,9999",
		},
		at - 20_000:     {"2023-11-14T22:13Z", "2023-11-15 06:13", "2023-11-15T06:13+08", "20231114T2213Z"},
		0:               {"0", "-0.0", "0e999", "1e-999999999", "1970-01-01T00:00:00Z"},
		100_000_000_000: {"100000000000", "1e14", "1e17"},
		event.MaxTime:   {"7258118399.999", "7258118399999999999", "2199-12-31T23:59:59.999Z"},
	} {
		for _, text := range spellings {
			if got, err := event.ParseTime(text, shanghai); got != want || err != nil {
				t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
			}
		}
	}
}

func TestParseTimeAroundClockChanges(t *testing.T) {
	for _, c := range []struct{ zone, wall, want string }{
		{"America/New_York", "2026-03-08 02:30", "2026-03-08T03:30:00-04:00"},
		{"America/New_York", "2026-03-08 03:00", "2026-03-08T03:00:00-04:00"},
		{"America/New_York", "2026-11-01 01:30", "2026-11-01T01:30:00-04:00"},
		{"America/New_York", "2026-11-01 02:00", "2026-11-01T02:00:00-05:00"},
		{"Europe/Berlin", "2026-03-29 02:30", "2026-03-29T03:30:00+02:00"},
		{"Europe/Berlin", "2026-10-25 02:30", "2026-10-25T02:30:00+02:00"},
		{"America/Santiago", "2022-09-11 00:00", "2022-09-11T01:00:00-03:00"},
		{"Australia/Lord_Howe", "2026-04-05 01:45", "2026-04-05T01:45:00+11:00"},
		{"Pacific/Apia", "2011-12-30 12:00", "2011-12-31T12:00:00+14:00"},
	} {
		zone := zoneNamed(t, c.zone)
		millis, err := event.ParseTime(c.wall, zone)
		if got := time.UnixMilli(millis).In(zone).Format(time.RFC3339); got != c.want || err != nil {
			t.Errorf("%s in %s: got %s, %v; want %s", c.wall, c.zone, got, err, c.want)
		}
	}
}

func TestParseTimeRefuses(t *testing.T) {
	for want, texts := range map[string][]string{
		"is not a time": {
			"", "soon", ".", "1e", "0x10", "NaN", "1_700", "2026-06-01", "2026-02-30 10:00", "2026-06-01T25:00",
			"2026-06-01T10:00+8", "2026-06-01T10:00Z+", "2026-06-01T10:00 CST", "06/01/2026 10:00",
		},
		"before 1970":    {"-1", "-0.0001", "1969-12-31T23:59:59.9999Z", "0001-01-01T00:00:00Z"},
		"after the year": {"7258118400", "99999999999", "1e20", "1e999999999", "2200-01-01T00:00Z"},
	} {
		for _, text := range texts {
			if _, err := event.ParseTime(text, time.UTC); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestParseValue(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "-0": 0, "007": 7, "+5": 5, "100.0": 100, "100.": 100, "1e2": 100, "1.25E2": 125, "1200e-2": 12,
		"1000000000000000": event.MaxValue, "999999999999999.000": event.MaxValue - 1,
	} {
		if got, err := event.ParseValue(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
	for want, texts := range map[string][]string{
		"not a number":  {"", "NaN", "Infinity", "1,000", "1 2", "--1", "1.2.3", "true", "５"},
		"negative":      {"-5", "-0.1"},
		"smallest unit": {"9.99", "1e-1", "100.00000000000000000001"},
		"too large":     {"1000000000000001", "1e16", "18446744073709551617", "1e999999999"},
	} {
		for _, text := range texts {
			if _, err := event.ParseValue(text); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}

func FuzzParseValueAgreesWithBigNumbers(f *testing.F) {
	for _, digits := range []uint64{0, 999, 1200, 1e15, 1e15 + 1} {
		f.Add(digits, uint8(2), int8(1))
	}
	f.Fuzz(func(t *testing.T, digits uint64, point uint8, exponent int8) {
		text := fmt.Sprintf("%020d", digits)
		text = fmt.Sprintf("%s.%se%d", text[:20-point%21], text[20-point%21:], exponent)
		want, _ := new(big.Rat).SetString(text)
		valid := want.IsInt() && want.Cmp(big.NewRat(event.MaxValue, 1)) <= 0
		if got, err := event.ParseValue(text); (err == nil) != valid || valid && got != want.Num().Int64() {
			t.Fatalf("%s: got %d, %v; the number is %s", text, got, err, want)
		}
	})
}
