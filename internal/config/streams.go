package config

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/liverank/liverank/event"
)

// DefaultStream is the one stream of a file that names none.
const DefaultStream = "liverank:events"

const longestStream = 200

var (
	reservedStreams = []string{event.CorrectionsLedger, event.ActionsLedger, event.ImportLedger, "liverank:closed"}
	// With any other braces, no key could be made that shares the stream's hash slot.
	taggedStream = regexp.MustCompile(`^[^{}]*(\{[^{}]+\}[^{}]*)?$`)
)

func readStreams(v value) []string {
	if !v.given() {
		return []string{DefaultStream}
	}
	return v.filled("[" + DefaultStream + "]").distinct(value.stream)
}

func (v value) stream() string {
	name := v.text()
	switch {
	case len(name) > longestStream:
		v.refuse("%.40q... is too long; a stream's name has at most %d bytes", name, longestStream)
	case strings.ContainsFunc(name, unicode.IsControl):
		v.refuse("%q holds a control character; remove it", name)
	case !taggedStream.MatchString(name):
		v.refuse("the braces in %q are not a Redis hash tag; remove them, or write one pair as in \"events:{eu}\"", name)
	case slices.Contains(reservedStreams, name):
		v.refuse("liverank uses the name %q itself; choose another, such as %s", name, DefaultStream)
	}
	return name
}
