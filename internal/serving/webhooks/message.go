package webhooks

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/sinks/outbox"
	"github.com/liverank/liverank/windows"
)

// The types of message.
const (
	standingsFinal   = "standings.final"
	standingsRevised = "standings.revised"
	leadChanged      = "lead.changed"
	eventHeld        = "event.held"
)

// body is a request's.
type body[Data any] struct {
	Type      string `json:"type"`
	Timestamp string `json:"timestamp"`
	Data      Data   `json:"data"`
}

func (b body[Data]) String() string {
	text, _ := json.Marshal(b) // cannot fail: this package's own structs
	return string(text)
}

// bodyOf tells of something that happened at a time.
func bodyOf(kind string, at int64, data any) string {
	return body[any]{kind, event.FormatTime(at), data}.String()
}

// message gets an id that follows from what it tells, so the same news has the same id however often it is made.
// Receivers keep these ids to act once: neither this function nor the form of a subject may ever change.
func (c *Collector) message(kind, subject string, revision, at int64, data any) *outbox.Message {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d/%s", c.installation, c.Name, revision, subject))
	return &outbox.Message{ID: "msg_" + base32.StdEncoding.EncodeToString(sum[:])[:26], Type: kind, Subject: subject, Body: bodyOf(kind, at, data)}
}

// heading names a table as a page does.
type heading struct {
	Board   string  `json:"board"`
	Version int64   `json:"version,omitempty"`
	Window  string  `json:"window"`
	Round   string  `json:"round"`
	Scope   string  `json:"scope"`
	Start   *string `json:"start"`
	End     *string `json:"end"`
}

func headingOf(t windows.Table) heading {
	h := heading{Board: t.Board.Name, Version: t.Board.Version(), Window: t.Window.Name, Round: t.Round, Scope: t.Scope}
	h.Start, h.End = ranking.Edges(t.Span, t.Board.Zone)
	return h
}

// subjectOf names a final window's table. It ends with the scope, which may hold any text.
func subjectOf(t windows.Table) string {
	instance := strconv.Quote(t.Round)
	if t.Round == "" {
		instance = event.FormatTime(t.Span.Start) + "/" + event.FormatTime(t.Span.End)
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", t.Definition().Series(), instance, t.Scope))
}
