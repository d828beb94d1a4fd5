package closed

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/liverank/liverank/infra/redisx"
)

// retention is how long an announcement stays on the stream.
const retention = 30 * 24 * time.Hour

// Announcement tells of one revision of a final window. Its times are as a page shows them.
type Announcement struct {
	Board, Window, Start, End string
	Version, Revision         int64
	Round                     string // if the window is one
}

// Writer is the one writer of the stream and the index. Once another has written, or Redis has lost
// a write, every method returns redisx.ErrOvertaken.
type Writer struct {
	store  *Store
	guard  *redisx.Guard
	fields map[string]string // as Redis holds them
}

// Open makes a Writer.
func (s *Store) Open(ctx context.Context) (*Writer, error) {
	fields, err := s.client.HGetAll(ctx, s.stateKey).Result()
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", s.stateKey, err)
	}
	return &Writer{store: s, guard: redisx.GuardOf(s.stateKey, fields), fields: fields}, nil
}

// Check finds out without writing whether the writer has been overtaken.
func (w *Writer) Check(ctx context.Context) error { return w.store.client.Check(ctx, w.guard) }

// Announced is the last commit of history that the stream has told of. It reports false if Redis does not know.
func (w *Writer) Announced() (commit uint64, known bool) {
	commit, err := strconv.ParseUint(w.fields[announcedField], 10, 64)
	return commit, err == nil
}

// Announce appends a commit's announcements, and moves the cursor to it.
func (w *Writer) Announce(ctx context.Context, commit uint64, list []Announcement) error {
	p, oldest := new(redisx.Program), time.Now().Add(-retention).UnixMilli()
	for _, a := range list {
		p.Command("XADD", w.store.stream).Arg("MINID").Arg("~").Int(oldest).Arg("*").
			Arg("board").Arg(a.Board).Arg("window").Arg(a.Window).Arg("start").Arg(a.Start).Arg("end").Arg(a.End).Arg("revision").Int(a.Revision)
		if a.Version != 0 {
			p.Arg("version").Int(a.Version)
		}
		if a.Round != "" {
			p.Arg("round").Arg(a.Round)
		}
	}
	w.set(p, announcedField, commit)
	return w.send(ctx, p)
}

// Index replaces the index, and reports whether any series changed.
func (w *Writer) Index(ctx context.Context, all map[string]Series) (changed bool, err error) {
	p := new(redisx.Program)
	for field := range w.fields {
		if name, isSeries := strings.CutPrefix(field, seriesField); isSeries && all[name].Commit == 0 {
			p.Command("HDEL", w.store.stateKey).Arg(field)
			delete(w.fields, field)
		}
	}
	for name, series := range all {
		w.set(p, seriesField+name, series)
	}
	changed = p.Size() > 0
	w.set(p, indexedField, true)
	return changed, w.send(ctx, p)
}

func (w *Writer) set(p *redisx.Program, field string, value any) {
	if text, _ := json.Marshal(value); string(text) != w.fields[field] { // cannot fail: numbers and strings only
		p.Command("HSET", w.store.stateKey).Arg(field).Bytes(text)
		w.fields[field] = string(text)
	}
}

func (w *Writer) send(ctx context.Context, p *redisx.Program) error {
	if p.Size() == 0 {
		return nil
	}
	return w.store.client.Run(ctx, w.guard, p)
}
