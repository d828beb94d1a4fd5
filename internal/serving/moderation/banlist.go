package moderation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/ranking"
)

// BanList is a page of the bans in force, newest first.
type BanList struct {
	Total int     `json:"total"`
	Next  *string `json:"next" doc:"The cursor of the following page, or null on the last."`
	Bans  []Ban   `json:"bans" nullable:"false"`
}

type banPlace struct{ At, Field, Value string }

func (b Ban) place() banPlace { return banPlace{b.At, b.Field, b.Value} }

func (p banPlace) compare(other banPlace) int {
	return cmp.Or(cmp.Compare(other.At, p.At), cmp.Compare(p.Field, other.Field), cmp.Compare(p.Value, other.Value))
}

// Bans lists the bans in force. An empty part of only matches any.
func (m *Service) Bans(ctx context.Context, only Target, paging Paging) (*BanList, error) {
	size, err := paging.Size()
	var after banPlace
	if err = cmp.Or(err, ranking.DecodeCursor(paging.Cursor, &after)); err != nil {
		return nil, err
	}
	field, value := strings.TrimSpace(only.Field), strings.TrimSpace(only.Value)
	bySubject := map[string]Ban{}
	err = retryWhileLost(ctx, actionTimeout, func() error {
		clear(bySubject)
		_, err := m.log.Bans(ctx, func(a *event.Action) error {
			ban, err := banOf(a)
			if (field == "" || strings.EqualFold(field, ban.Field)) && (value == "" || value == ban.Value || event.Hashed(value) == ban.Value) {
				bySubject[a.Subject] = *ban
			}
			return err
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	list := &BanList{Total: len(bySubject), Bans: slices.AppendSeq([]Ban{}, maps.Values(bySubject))}
	if paging.Cursor != "" {
		list.Bans = slices.DeleteFunc(list.Bans, func(b Ban) bool { return b.place().compare(after) <= 0 })
	}
	slices.SortFunc(list.Bans, func(a, b Ban) int { return a.place().compare(b.place()) })
	if len(list.Bans) > size {
		list.Bans, list.Next = list.Bans[:size], ranking.EncodeCursor(list.Bans[size-1].place())
	}
	return list, nil
}
