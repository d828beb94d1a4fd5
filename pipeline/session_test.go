package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/subscriber"
)

// allLeases is a worker that is alone.
type allLeases struct{}

func (allLeases) Yield(string) {}
func (allLeases) Serve(ctx context.Context, _ string, leases []string, run func(context.Context, []string)) {
	run(ctx, leases)
}

// numbers is a log that holds 1, 2, 3 and so on.
func numbers(after int, fail func(error)) message.Subscriber {
	return subscriber.Ordered{Ahead: 2, Fail: fail, Read: func(ctx context.Context, _ string, emit func(*message.Message)) error {
		for n := after + 1; ctx.Err() == nil; n++ {
			emit(message.NewMessageWithContext(ctx, strconv.Itoa(n), nil))
		}
		return ctx.Err()
	}}
}

type publisher func(*message.Message) error

func (p publisher) Publish(_ string, messages ...*message.Message) error { return p(messages[0]) }
func (publisher) Close() error                                           { return nil }

func TestAFailureIsRetriedOrStartsANewSessionFromTheLastCommit(t *testing.T) {
	failure := errors.New("failure")
	faults := map[string]func() error{
		"handle 2":  func() error { return pipeline.Mark(failure, pipeline.ErrRepeatable) },
		"publish 3": func() error { return failure },
		"handle 4":  func() error { return failure },
		"handle 5":  func() error { panic(failure) },
		"publish 6": func() error { return redisx.ErrOvertaken },
		"handle 7":  func() error { return pipeline.ErrFatal },
	}
	var (
		steps     []string
		committed int
	)
	step := func(name string) error {
		fault := faults[name]
		if delete(faults, name); fault == nil {
			return nil
		}
		steps = append(steps, name+" fails")
		return fault()
	}
	stage := pipeline.Stage{Name: "test", Leases: []string{"all"}, Open: func(_ context.Context, s *pipeline.Session) error {
		steps = append(steps, fmt.Sprint("open after ", committed))
		commit := publisher(func(msg *message.Message) error {
			err := step("publish " + msg.UUID)
			if err == nil {
				steps, committed = append(steps, msg.UUID), committed+1
			}
			return err
		})
		s.AddHandler("test", "in", numbers(committed, s.Fail), "out", commit, func(msg *message.Message) ([]*message.Message, error) {
			return []*message.Message{msg}, step("handle " + msg.UUID)
		})
		return nil
	}}
	err := pipeline.Run(t.Context(), []pipeline.Stage{stage}, allLeases{}, slog.New(slog.DiscardHandler))

	want := "open after 0, 1, handle 2 fails, 2, publish 3 fails, 3, handle 4 fails, open after 3, 4, handle 5 fails, " +
		"open after 4, 5, publish 6 fails, open after 5, 6, handle 7 fails"
	if got := strings.Join(steps, ", "); got != want || !errors.Is(err, pipeline.ErrFatal) {
		t.Errorf("it ended with %v, after\n%s", err, got)
	}
}

func TestAJobRunsAtOnceThenAfterEachPauseOrWakeUpAndAnOutageIsLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			log   bytes.Buffer
			calls []string
		)
		began, wakeups, failures := time.Now(), make(chan struct{}, 1), 3
		time.AfterFunc(90*time.Second, func() { wakeups <- struct{}{} })
		stage := pipeline.Stage{Name: "test", Leases: []string{"all"}, Open: func(_ context.Context, s *pipeline.Session) error {
			s.Every(time.Minute, wakeups, func(_ context.Context, woken bool) error {
				if failures--; failures >= 0 {
					return errors.New("away")
				}
				calls = append(calls, fmt.Sprint(time.Since(began).Round(time.Second), woken))
				return nil
			})
			return nil
		}}
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		if err := pipeline.Run(ctx, []pipeline.Stage{stage}, allLeases{}, slog.New(slog.NewTextHandler(&log, nil))); err != nil {
			t.Fatal(err)
		}
		if want := []string{"0s false", "1m0s false", "1m30s true", "2m30s false"}; !slices.Equal(calls, want) {
			t.Errorf("the job ran at %q", calls)
		}
		if strings.Count(log.String(), "interrupted") != 1 || strings.Count(log.String(), "working again") != 1 {
			t.Errorf("the log is\n%s", &log)
		}
	})
}

func TestAStageThatSucceedsOnlyBetweenFailuresHasOneOutageAndBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		began, sessions := time.Now(), 0
		stage := pipeline.Stage{Name: "test", Leases: []string{"all"}, Open: func(_ context.Context, s *pipeline.Session) error {
			sessions++
			steps := 0
			s.Every(10*time.Millisecond, nil, func(context.Context, bool) error {
				if steps++; steps > 1 && time.Since(began) < time.Minute {
					return errors.New("refused")
				}
				return nil
			})
			return nil
		}}
		ctx, cancel := context.WithTimeout(t.Context(), 70*time.Second)
		defer cancel()
		if err := pipeline.Run(ctx, []pipeline.Stage{stage}, allLeases{}, slog.New(slog.NewTextHandler(&log, nil))); err != nil {
			t.Fatal(err)
		}
		if sessions > 100 || strings.Count(log.String(), "interrupted") != 1 || strings.Count(log.String(), "working again") != 1 {
			t.Errorf("after %d sessions, the log is\n%s", sessions, &log)
		}
	})
}
