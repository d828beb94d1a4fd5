package moderation

import (
	"cmp"
	"context"
	"slices"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/verdicts"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

const (
	defaultSuspects = 20
	maxSpan         = 31 * calendar.Day
)

// fewSenders is when a room's points come from very few.
var fewSenders = verdicts.Concentration{Senders: 3, Share: 0.8}

// SuspectsRequest asks where to look. Each part has a default.
type SuspectsRequest struct {
	Span  string // a duration that ends now, such as 1h or 7d
	Board string // whose points are looked at
	Limit int
}

// Suspects is the senders and rooms that stand out. It accuses nobody: a small room may have one true fan.
type Suspects struct {
	From    string          `json:"from" format:"date-time"`
	To      string          `json:"to" format:"date-time"`
	Board   string          `json:"board" doc:"Empty if no board ranks rooms."`
	Senders []SuspectSender `json:"senders" nullable:"false" doc:"Those most often limited or held."`
	Rooms   []SuspectRoom   `json:"rooms" nullable:"false" doc:"Those whose three largest senders gave at least 80% of their points, most points first."`
}

// SuspectSender is a sender whom limits have caught.
type SuspectSender struct {
	User    string `json:"user"`
	Limited int64  `json:"limited"`
	Held    int64  `json:"held"`
	Events  int64  `json:"events" doc:"All that the sender sent in the span."`
	Limit   string `json:"limit" doc:"The one broken most often."`
	Banned  bool   `json:"banned"`
}

// SuspectRoom is a room whose points come from very few senders.
type SuspectRoom struct {
	Room     string        `json:"room"`
	Points   windows.Score `json:"points"`
	Senders  int64         `json:"senders"`
	TopShare float64       `json:"top_share"`
	Top      []TopSender   `json:"top" nullable:"false"`
}

// TopSender is one of a room's largest senders.
type TopSender struct {
	User   string        `json:"user" doc:"Empty for all anonymous events together."`
	Points windows.Score `json:"points"`
	Banned bool          `json:"banned"`
}

// Suspects looks over a recent span.
func (m *Service) Suspects(ctx context.Context, r SuspectsRequest) (*Suspects, error) {
	length, ok := config.ParseDuration(cmp.Or(r.Span, "1h"))
	if !ok || length == 0 || length > maxSpan {
		return nil, refusal.Invalid.Errorf("span must be a duration of up to 31d, such as 15m, 1h or 7d, not %.40q", r.Span)
	}
	limit, err := Paging{Limit: cmp.Or(r.Limit, defaultSuspects)}.Size()
	if err != nil {
		return nil, err
	}
	board, err := m.boardOfRooms(r.Board)
	if err != nil {
		return nil, err
	}
	snap, err := m.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	now, err := m.Now(ctx)
	if err != nil {
		return nil, err
	}
	span := calendar.Span{Start: now + 1 - length, End: now + 1}
	s := &Suspects{From: event.FormatTime(span.Start), To: event.FormatTime(span.End), Senders: []SuspectSender{}, Rooms: []SuspectRoom{}}
	if err := m.addSenders(budget.On(ctx), s, snap, span, limit); err != nil || board == nil {
		return s, err
	}
	s.Board = board.Name
	return s, m.addRooms(budget.On(ctx), s, snap, board, span, limit)
}

func (m *Service) boardOfRooms(name string) (*windows.Board, error) {
	if name == "" {
		if i := slices.IndexFunc(m.config.Boards, func(b *windows.Board) bool { return b.Rank == "room" }); i >= 0 {
			return m.config.Boards[i], nil
		}
		return nil, nil
	}
	board := m.config.Board(name)
	if board == nil {
		return nil, refusal.NotFound.Errorf("there is no board %.60q", name)
	}
	if board.Rank == "user" {
		return nil, refusal.Invalid.Errorf("board %s ranks the senders themselves: name one that ranks rooms or streamers", name)
	}
	return board, nil
}

func (m *Service) addSenders(ctx context.Context, s *Suspects, snap history.Snapshot, span calendar.Span, limit int) error {
	caught, err := verdicts.MostLimited(ctx, m.history, snap, span, limit)
	if err != nil {
		return err
	}
	for _, c := range caught {
		ban, err := m.log.Banning(ctx, "user", c.User)
		if err != nil {
			return err
		}
		s.Senders = append(s.Senders, SuspectSender{c.User, c.Limited, c.Held, c.Events, c.Limit, ban != nil})
	}
	return nil
}

func (m *Service) addRooms(ctx context.Context, s *Suspects, snap history.Snapshot, board *windows.Board, span calendar.Span, limit int) error {
	members, err := verdicts.Concentrated(ctx, m.history, snap, board, span, fewSenders, limit)
	if err != nil {
		return err
	}
	for _, member := range members {
		room := SuspectRoom{Room: member.Member, Points: member.Points, Senders: member.Senders, TopShare: member.Share}
		for _, sender := range member.Top {
			ban, err := m.log.Banning(ctx, "user", sender.User)
			if err != nil {
				return err
			}
			room.Top = append(room.Top, TopSender{sender.User, sender.Points, ban != nil})
		}
		s.Rooms = append(s.Rooms, room)
	}
	return nil
}
