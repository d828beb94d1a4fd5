package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/liverank/liverank/internal/tools/launch"
	"github.com/liverank/liverank/internal/tools/output"
)

type statusCommand struct {
	Wait    bool          `help:"First wait until all that is in the streams now is on the boards and in history, and no rebuild is due."`
	Timeout time.Duration `placeholder:"DURATION" help:"Give up waiting after this long. Default: never, while a worker runs."`
	JSON    bool          `name:"json" help:"Print JSON."`

	launch.Stores
}

func (*statusCommand) Help() string {
	return `The judge's lag is in stream entries. That of later stages is in ledger entries, each of which is a batch of events, or an empty one that marks the time.

Examples:

	liverank status
	liverank status --wait --timeout 1m && liverank top income`
}

func (c *statusCommand) Run(ctx context.Context) error {
	stores, err := c.Open(ctx)
	if err != nil {
		return err
	}
	defer stores.Close()
	if c.Wait {
		waiting := ctx
		if c.Timeout > 0 {
			var cancel context.CancelFunc
			waiting, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("still behind after %s; `liverank status` shows where", c.Timeout))
			defer cancel()
		}
		if stores, err = stores.CatchUp(waiting); err != nil {
			return err
		}
	}
	status, err := stores.Watcher.Status(ctx)
	if err != nil {
		return err
	}
	return show(status, c.JSON, output.Status)
}

type readyCommand struct {
	Listen string `env:"LIVERANK_LISTEN" default:"127.0.0.1:8080" help:"Address that the service listens on."`
}

func (*readyCommand) Help() string {
	return `Asks /readyz, and exits with 1 unless the service can answer reads. It is the health check of an image that has no curl.

Example:

	liverank ready --listen 127.0.0.1:8081`
}

func (c *readyCommand) Run(ctx context.Context) error { return launch.Ready(ctx, c.Listen) }

type verifyCommand struct {
	Boards []string `arg:"" optional:"" help:"The boards to compare. Default: all."`
	JSON   bool     `name:"json" help:"Print JSON."`

	launch.Stores
}

func (*verifyCommand) Help() string {
	return `Compares every member of every window that Redis keeps, each at one ledger position, so events may flow meanwhile. It names each difference, and exits with 1 if there is any.

Examples:

	liverank verify
	liverank verify income --json`
}

func (c *verifyCommand) Run(ctx context.Context) error {
	stores, err := c.OpenMatched(ctx)
	if err != nil {
		return err
	}
	defer stores.Close()
	some, err := stores.ChooseBoards(c.Boards)
	if err != nil {
		return err
	}
	bar := output.ProgressBar(int64(len(some)), "verifying")
	verifier := stores.Verifier()
	verifier.Progress = func(board string, done int, members int64) {
		bar.Describe(fmt.Sprintf("verifying %s, %d members so far", board, members))
		_ = bar.Set(done)
	}
	report, err := verifier.Verify(ctx, some)
	_ = bar.Clear()
	if err == nil {
		err = show(report, c.JSON, output.Differences)
	}
	if err == nil && !report.Agree {
		return errors.New("the boards in Redis differ from history; `liverank rebuild` mends them")
	}
	return err
}

type rebuildCommand struct {
	Boards            []string `arg:"" optional:"" help:"The boards to rebuild. Default: all."`
	AcceptHistoryLoss bool     `help:"Go on with a ClickHouse that was emptied or restored from an older backup. The boards lose what it lacks."`

	launch.Stores
}

func (*rebuildCommand) Help() string {
	return `Builds new keys beside the old ones and then switches, so the service keeps answering. It can be run again if it is killed. Workers do the same by themselves when Redis comes back empty or behind.

Examples:

	liverank rebuild
	liverank rebuild income supporters`
}

func (c *rebuildCommand) Run(ctx context.Context) error {
	open := c.OpenMatched
	if c.AcceptHistoryLoss {
		open = c.Open
	}
	stores, err := open(ctx)
	if err != nil {
		return err
	}
	defer stores.Close()
	some, err := stores.ChooseBoards(c.Boards)
	if err != nil {
		return err
	}
	if c.AcceptHistoryLoss {
		if err := stores.AcceptHistoryLoss(ctx); err != nil {
			return err
		}
	}
	began, bar := time.Now(), output.ProgressBar(int64(len(some)), "rebuilding")
	err = stores.Rebuild(ctx, some, len(c.Boards) == 0, func() { _ = bar.Add(1) })
	_ = bar.Clear()
	if err != nil {
		return err
	}
	fmt.Printf("Rebuilt %d of %d boards from history in %s.\n", len(some), len(stores.Config.Boards), time.Since(began).Round(time.Millisecond))
	return nil
}
