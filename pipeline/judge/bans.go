package judge

import (
	"context"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/actions"
)

// banList keeps a judge's bans in step with the ledger of actions.
type banList struct {
	*antispam.Bans
	log      *actions.Log
	position event.Position
}

func loadBans(ctx context.Context, log *actions.Log) (list *banList, err error) {
	list = &banList{Bans: antispam.NewBans(), log: log}
	list.position, err = log.Bans(ctx, list.apply)
	return list, err
}

// refresh runs between reading a batch and judging it, so a ban stops every event appended after it was made.
func (b *banList) refresh(ctx context.Context) error {
	head, err := b.log.Head(ctx)
	if err != nil || head.Exists && head.Position == b.position {
		return err
	}
	if err := b.log.Check(ctx, b.position); err != nil {
		return err
	}
	b.position, err = b.log.Since(ctx, b.position, b.apply)
	return err
}

func (b *banList) apply(action *event.Action) error {
	if action.Kind != event.BanAction && action.Kind != event.LiftAction {
		return nil
	}
	ban, err := actions.Detail[event.BanDetail](action)
	if err == nil {
		b.Obey(action.Kind, action.At, ban)
	}
	return err
}
