package event

import (
	"fmt"
	"strings"
	"time"
)

// ParseTime reads an instant from 1970 to MaxTime and drops what is finer than a millisecond.
// It takes Unix seconds, milliseconds, microseconds or nanoseconds, told apart by size, and ISO 8601
// date-times, which are in zone unless they name an offset.
//
// A wall time that a clock change repeats is its first occurrence. One that a change skips is read
// as if the clock had not yet changed: 02:30 becomes 03:30.
func ParseTime(text string, zone *time.Location) (int64, error) {
	t, err := parseInstant(strings.TrimSpace(text), zone)
	if err == nil && t > MaxTime {
		return 0, fmt.Errorf("%s is after the year 2199: send an earlier time, or check its unit", excerpt(text))
	}
	return t, err
}

// parseInstant is ParseTime with no upper bound.
func parseInstant(text string, zone *time.Location) (int64, error) {
	var t int64
	number, ok := parseDecimal(text)
	if ok {
		t = unixMillis(number)
	} else if t, ok = parseDateTime(text, zone); !ok {
		return 0, fmt.Errorf("%s is not a time: send Unix seconds or milliseconds, or a date and time such as 2027-01-05T20:14:03+08:00", excerpt(text))
	}
	if t < 0 || number.negative {
		return 0, fmt.Errorf("%s is before 1970: send a later time", excerpt(text))
	}
	return t, nil
}

// unixMillis tells the unit by the number of digits before the point.
func unixMillis(number decimal) int64 {
	places := int64(3)
	for most := int64(11); number.point > most && places > -6; most += 3 {
		places -= 3
	}
	millis, _ := number.shifted(places)
	return millis
}

// Package time reads a fraction after the seconds without being asked.
var (
	extendedLayouts = dateTimeLayouts("2006-01-02T15:04:05", "2006-01-02T15:04")
	basicLayouts    = dateTimeLayouts("20060102T150405", "20060102T1504")
)

type layouts struct{ wall, withOffset []string }

func dateTimeLayouts(wall ...string) layouts {
	all := layouts{wall: wall}
	for _, layout := range wall {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07"} {
			all.withOffset = append(all.withOffset, layout+offset)
		}
	}
	return all
}

func parseDateTime(text string, zone *time.Location) (int64, bool) {
	known, dateLength := basicLayouts, len("20060102")
	if strings.IndexByte(text, '-') == len("2006") {
		known, dateLength = extendedLayouts, len("2006-01-02")
	}
	if len(text) <= dateLength {
		return 0, false
	}
	if text[dateLength] == ' ' {
		text = text[:dateLength] + "T" + text[dateLength+1:]
	}
	text = strings.ToUpper(text)
	if strings.ContainsAny(text[dateLength:], "Z+-") {
		t, ok := parseAny(known.withOffset, text)
		return t.UnixMilli(), ok
	}
	wall, ok := parseAny(known.wall, text)
	return inZone(wall, zone).UnixMilli(), ok
}

func parseAny(candidates []string, text string) (time.Time, bool) {
	for _, layout := range candidates {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// inZone finds the instant at which zone's clocks show wall, which is given in UTC. Around a
// clock change time.Date promises neither side, and picks by hemisphere.
func inZone(wall time.Time, zone *time.Location) time.Time {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-24*time.Hour)), offsetAt(wall.Add(24*time.Hour))
	if offsetAt(wall.Add(-before)) != before && offsetAt(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}
