package history

import (
	"context"
	"strconv"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// params gathers the typed parameters of one statement. Each method returns the SQL that stands for its value.
type params map[string]string

// escaper writes the form that ClickHouse reads both in a String parameter and between quotes in an array.
var escaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)

func (p params) bind(ctx context.Context) context.Context {
	return clickhouse.Context(ctx, clickhouse.WithParameters(clickhouse.Parameters(p)))
}

func (p params) add(kind, value string) string {
	name := "p" + strconv.Itoa(len(p))
	p[name] = value
	return "{" + name + ":" + kind + "}"
}

func (p params) text(value string) string         { return p.add("String", escaper.Replace(value)) }
func (p params) int(value int64) string           { return p.add("Int64", formatInt(value)) }
func (p params) uint(value uint64) string         { return p.add("UInt64", formatUint(value)) }
func (p params) score(value windows.Score) string { return p.add("Int128", value.String()) }

func (p params) texts(values []string) string { return p.add("Array(String)", array(values, quote)) }
func (p params) ints(values []int64) string   { return p.add("Array(Int64)", array(values, formatInt)) }
func (p params) uints(values []uint64) string {
	return p.add("Array(UInt64)", array(values, formatUint))
}

// time is a bound to compare with ts or arrived. One beyond every event is brought into DateTime64's range.
func (p params) time(millis int64) string {
	return "fromUnixTimestamp64Milli(" + p.int(min(max(millis, 0), event.MaxTime+1)) + ", 'UTC')"
}

func formatInt(n int64) string   { return strconv.FormatInt(n, 10) }
func formatUint(n uint64) string { return strconv.FormatUint(n, 10) }
func quote(text string) string   { return "'" + escaper.Replace(text) + "'" }

func array[T any](values []T, format func(T) string) string {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = format(value)
	}
	return "[" + strings.Join(items, ",") + "]"
}

// allOf joins conditions with AND.
func allOf(conditions ...string) string {
	if len(conditions) == 0 {
		return "true"
	}
	return "(" + strings.Join(conditions, ") AND (") + ")"
}

// eitherOf joins conditions with OR.
func eitherOf(conditions []string) string {
	if len(conditions) == 0 {
		return "false"
	}
	return "(" + strings.Join(conditions, ") OR (") + ")"
}

// instant is a bound to compare with start or end. A week or month may begin before 1970.
func (p params) instant(millis int64) string {
	return "fromUnixTimestamp64Milli(" + p.int(min(max(millis, -366*calendar.Day), event.MaxTime+366*calendar.Day)) + ", 'UTC')"
}
