package app

import (
	"context"
	"log/slog"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/webhooks"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/archive"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/pipeline/correct"
	"github.com/liverank/liverank/pipeline/dispatch"
	"github.com/liverank/liverank/pipeline/finalize"
	"github.com/liverank/liverank/pipeline/judge"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/rebuild"
	"github.com/liverank/liverank/pipeline/rounds"
	"github.com/liverank/liverank/pipeline/score"
	"github.com/liverank/liverank/pipeline/source"
	"github.com/liverank/liverank/pipeline/upkeep"
	"github.com/liverank/liverank/windows"
)

// stages is the whole pipeline. Five stages are Watermill handlers:
//
//	input stream ─Subscriber→ judge ─Publisher→ ledger ─Subscriber→ score, archive, dispatch, rounds
//
// The others work on what history holds, by the clock or when someone who waits wakes them.
func (s *Stores) stages(retention upkeep.Retention, secrets webhooks.Secrets, log *slog.Logger) []pipeline.Stage {
	w := wiring{s, ledger.NewPubSub(s.Redis), retention, secrets, log}
	streams, all := s.Config.Streams, []string{"all"}
	stages := []pipeline.Stage{
		{Name: checkpoint.Judge, Leases: streams, PerLease: true, Open: w.judge},
		{Name: checkpoint.Archive, Leases: archive.Leases(streams), Open: w.archive},
		{Name: checkpoint.Correct, Leases: all, Open: w.correct},
		{Name: checkpoint.Finalize, Leases: all, Open: w.finalize},
		{Name: checkpoint.Rebuild, Leases: all, Open: w.rebuild},
		{Name: checkpoint.Upkeep, Leases: all, Open: w.upkeep},
		{Name: checkpoint.Prune, Leases: all, Open: w.prune},
		{Name: checkpoint.Webhooks, Leases: webhooks.Leases(s.Config.Webhooks), PerLease: true, Open: w.webhook},
		{Name: checkpoint.Erase, Leases: all, Open: w.erase},
		{Name: checkpoint.Purge, Leases: all, Open: w.purge},
		{Name: checkpoint.Profiles, Leases: []string{checkpoint.Profiles}, Open: w.profiles},
	}
	if len(s.Config.Live) > 0 {
		stages = append(stages, pipeline.Stage{Name: checkpoint.Dispatch, Leases: streams, PerLease: true, Open: w.dispatch})
	}
	if len(s.Boards.Registry.Kinds) > 0 {
		stages = append(stages, pipeline.Stage{Name: checkpoint.Rounds, Leases: all, Open: w.rounds}, pipeline.Stage{Name: checkpoint.RoundIndex, Leases: all, Open: w.roundIndex})
	}
	for name, some := range score.Stages(s.Config.Boards) {
		stages = append(stages, pipeline.Stage{Name: name, Leases: score.Leases(), Open: w.score(some)})
	}
	return stages
}

type wiring struct {
	*Stores
	ledgers   *ledger.PubSub
	retention upkeep.Retention
	secrets   webhooks.Secrets
	log       *slog.Logger
}

func (w wiring) judge(ctx context.Context, s *pipeline.Session) error {
	stream := s.Leases[0]
	stage, err := judge.Open(ctx, w.judgeOptions(w.log), stream)
	if err != nil {
		return err
	}
	input := source.Subscriber(w.Redis, stage.Writer.State.Position.Entry, w.Notifier.Wakeups(ctx, checkpoint.JudgeOf(stream)), s.Fail)
	output := stage.Measure(w.ledgers.Publisher(ctx, stage.Writer))
	s.AddHandler(checkpoint.Judge, stream, input, stream, output, stage.Handle).AddMiddleware(stage.Prepare)
	return nil
}

func (s *Stores) judgeOptions(log *slog.Logger) judge.Options {
	return judge.Options{
		Redis: s.Redis, History: s.installation, Zone: s.Config.Zone, Inputs: s.Config.Inputs, Rules: s.Config.Rules,
		Boards: s.Config.Boards, Regions: s.Config.Regions, Log: log,
	}
}

// consume gives handle the entries of each ledger after its position in from.
func (w wiring) consume(s *pipeline.Session, from event.Positions, handle message.NoPublishHandlerFunc) {
	for topic := range from {
		s.AddConsumerHandler(topic, topic, w.ledgers.Subscriber(from, s.Fail), handle)
	}
}

func (w wiring) score(boards []*windows.Board) func(context.Context, *pipeline.Session) error {
	return func(ctx context.Context, s *pipeline.Session) error {
		stage, err := score.Open(ctx, score.Options{
			Store: w.Boards, History: w.History, Boards: boards, Ledgers: w.Builder.Ledgers, Notifier: w.Notifier,
			Leads: shownLeads{webhooks.NewLeads(ctx, w.Config.Webhooks, w.secrets, w.log), w.hidden},
		}, s.Leases)
		if err == nil {
			w.consume(s, stage.Positions(), stage.Handle)
			s.Repeat(stage.Flush)
			s.Repeat(stage.MoveIdle)
		}
		return err
	}
}

func (w wiring) archive(ctx context.Context, s *pipeline.Session) error {
	stage, err := archive.Open(ctx, archive.Options{
		Redis: w.Redis, History: w.History, Prepare: w.installation.Prepare, Streams: w.Config.Streams, Checkpoints: w.Checkpoints,
	}, archive.Ledgers(w.Config.Streams, s.Leases))
	if err == nil {
		w.consume(s, stage.Positions(), stage.Handle)
		s.Repeat(stage.Commit)
	}
	return err
}

func (w wiring) dispatch(ctx context.Context, s *pipeline.Session) error {
	stage, err := dispatch.Open(ctx, dispatch.Options{Redis: w.Redis, Checkpoints: w.Checkpoints, Shown: w.Config.Live}, s.Leases[0])
	if err == nil {
		w.consume(s, stage.Positions(), stage.Handle)
		s.Repeat(stage.PublishSums)
	}
	return err
}

func (w wiring) rounds(ctx context.Context, s *pipeline.Session) error {
	stage, err := rounds.Open(ctx, w.roundsOptions())
	if err == nil {
		w.consume(s, stage.Positions(), stage.Handle)
		s.Repeat(stage.Write)
		s.Repeat(stage.Hasten)
		s.Every(rounds.TidyEvery, w.Notifier.Wakeups(ctx, checkpoint.TidyRounds), stage.Tidy)
	}
	return err
}

func (w wiring) roundIndex(ctx context.Context, s *pipeline.Session) error {
	s.Every(rounds.IndexEvery, w.Notifier.Wakeups(ctx, checkpoint.RoundIndex), (&rounds.Indexer{Options: w.roundsOptions()}).Step)
	return nil
}

func (w wiring) roundsOptions() rounds.Options {
	return rounds.Options{
		Store: w.Boards, History: w.History, Boards: w.Config.Boards, Streams: w.Config.Streams,
		Ledgers: ledger.NewSet(w.Redis, w.Config.Streams), Checkpoints: w.Checkpoints, Prepare: w.installation.Prepare,
	}
}

func (w wiring) correct(ctx context.Context, s *pipeline.Session) error {
	stage, err := correct.Open(ctx, correct.Options{
		Redis: w.Redis, History: w.History, Checkpoints: w.Checkpoints, Streams: w.Config.Streams, Expendable: w.Config.Rules.Expendable(), Keep: w.Config.Keep,
	})
	if err == nil {
		s.Every(time.Second, w.Notifier.Wakeups(ctx, checkpoint.Correct), stage.Step)
	}
	return err
}

func (w wiring) finalize(ctx context.Context, s *pipeline.Session) error {
	stage, err := finalize.Open(ctx, finalize.Options{
		Redis: w.Redis, History: w.History, Checkpoints: w.Checkpoints, Boards: w.Config.Boards, Streams: w.Config.Streams, Regions: w.Config.Regions,
	})
	if err == nil {
		s.Every(time.Second, w.Notifier.Wakeups(ctx, checkpoint.Finalize), stage.Step)
		s.Repeat(stage.Revise)
	}
	return err
}

func (w wiring) rebuild(ctx context.Context, s *pipeline.Session) error {
	s.Every(2*time.Second, w.Notifier.Wakeups(ctx, checkpoint.Rebuild), rebuild.NewStage(w.Builder, w.log).Step)
	return nil
}

func (w wiring) upkeep(ctx context.Context, s *pipeline.Session) error {
	stage, configuration := upkeep.New(w.upkeepOptions()), w.Configuration()
	s.Every(time.Second, nil, func(ctx context.Context, woken bool) error {
		err := stage.Step(ctx, woken)
		// It fails only while Redis is away, full or lacks the ledger, which the stages report, and must not keep this one from trimming.
		_, _ = configuration.Record(ctx)
		return err
	})
	return w.Outboxes().DropRemoved(ctx)
}

func (w wiring) upkeepOptions() upkeep.Options {
	return upkeep.Options{
		Redis: w.Redis, History: w.installation, Checkpoints: w.Checkpoints, Store: w.Boards,
		Boards: w.Config.Boards, Streams: w.Config.Streams, Retention: w.retention, Log: w.log,
	}
}

func (w wiring) profiles(ctx context.Context, s *pipeline.Session) error {
	s.Every(time.Second, w.Notifier.Wakeups(ctx, checkpoint.Profiles), w.Profiles().Stage(w.installation.Prepare))
	return nil
}

func (w wiring) webhook(ctx context.Context, s *pipeline.Session) error {
	stage, err := webhooks.Open(ctx, webhooks.Options{
		Config: w.Config, Secrets: w.secrets, Redis: w.Redis, History: w.History, Checkpoints: w.Checkpoints, Rewards: w.Rewards(), Log: w.log, Fail: s.Fail,
	}, s.Leases[0])
	if err == nil {
		s.Repeat(stage.Deliver)
		s.Nest(func(ctx context.Context, s *pipeline.Session) error {
			collector, err := stage.OpenCollector(ctx)
			if err == nil {
				s.Every(webhooks.CollectEvery, nil, collector.Collect)
			}
			return err
		})
	}
	return err
}
