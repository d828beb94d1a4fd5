// Liverank serves real-time leaderboards for live-streaming platforms. This package holds the commands'
// flags and help, a file for each group of commands. Package launch gets them to a service, and package output prints.
package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/internal/tools/devstack"
	"github.com/liverank/liverank/internal/tools/output"
)

// version is set by the Makefile.
var version string

type commands struct {
	Run      runCommand      `cmd:"" group:"Serve" help:"Run the service. Several may run at once."`
	Dev      devCommand      `cmd:"" group:"Serve" help:"Run the service on local stores."`
	Demo     demoCommand     `cmd:"" group:"Serve" help:"Run the service on local stores, with a simulated audience."`
	Simulate simulateCommand `cmd:"" group:"Serve" help:"Send a simulated audience to stores of your own."`

	Setup setupCommand `cmd:"" group:"Configure" help:"Get the Redis and ClickHouse that dev and demo start."`
	Init  initCommand  `cmd:"" group:"Configure" help:"Write the built-in configuration to a file."`
	Check checkCommand `cmd:"" group:"Configure" help:"Validate a configuration, and say what it would recompute."`
	Apply applyCommand `cmd:"" group:"Configure" help:"Put a configuration in force, with no restart."`

	Top       topCommand       `cmd:"" group:"Read" help:"Print a board."`
	Unclaimed unclaimedCommand `cmd:"" group:"Read" help:"List who is due a reward and has not claimed it."`

	Status   statusCommand   `cmd:"" group:"Operate" help:"Show every stage's lag, or wait until there is none."`
	Ready    readyCommand    `cmd:"" group:"Operate" help:"Ask a running service whether it can answer reads."`
	Verify   verifyCommand   `cmd:"" group:"Operate" help:"Compare the boards in Redis with history."`
	Rebuild  rebuildCommand  `cmd:"" group:"Operate" help:"Restore the boards in Redis from history."`
	Region   regionCommand   `cmd:"" group:"Operate" help:"Act on a region that takes events of its own."`
	Prune    pruneCommand    `cmd:"" group:"Operate" help:"Drop the events that are past their keep, and free idle scopes, now."`
	Webhooks webhooksCommand `cmd:"" group:"Operate" help:"List the webhooks' messages that wait or have failed, or send one again."`
	Import   importCommand   `cmd:"" group:"Operate" help:"Load past events from a CSV, TSV, JSON or .xlsx file."`
	Backup   backupCommand   `cmd:"" group:"Operate" help:"Save history to a folder, while events flow."`
	Restore  restoreCommand  `cmd:"" group:"Operate" help:"Load a backup into an empty database."`
	Erase    eraseCommand    `cmd:"" group:"Operate" help:"Erase a user, or any other value, for good."`

	Review   reviewCommand   `cmd:"" group:"Moderate" help:"List held events, or approve or reject some."`
	Ban      banCommand      `cmd:"" group:"Moderate" help:"Ban a user, a room or any other value, or list the bans."`
	Unban    unbanCommand    `cmd:"" group:"Moderate" help:"Lift a ban, and restore what it took."`
	Hide     hideCommand     `cmd:"" group:"Moderate" help:"Leave a member off the boards, or list who is hidden."`
	Unhide   unhideCommand   `cmd:"" group:"Moderate" help:"Bring a hidden member back."`
	Adjust   adjustCommand   `cmd:"" group:"Moderate" help:"Add or take points on one board."`
	Events   eventsCommand   `cmd:"" group:"Moderate" help:"Search events by user, room, type, verdict and time."`
	Explain  explainCommand  `cmd:"" group:"Moderate" help:"Explain an event's verdict, or a member's score."`
	Suspects suspectsCommand `cmd:"" group:"Moderate" help:"List the senders and rooms that stand out."`
	Actions  actionsCommand  `cmd:"" group:"Moderate" help:"List who did what."`

	Token  tokenCommand  `cmd:"" group:"Grant access" help:"Make a signed token for a viewer, a moderator or a service."`
	Revoke revokeCommand `cmd:"" group:"Grant access" help:"Void the tokens that a subject has been issued."`

	LogLevel  slog.Level       `env:"LIVERANK_LOG_LEVEL" default:"info" placeholder:"LEVEL" help:"One of debug, info, warn and error."`
	LogFormat string           `env:"LIVERANK_LOG_FORMAT" default:"text" enum:"text,json" help:"One of text and json."`
	Version   kong.VersionFlag `help:"Print the version."`
}

const description = `Real-time leaderboards for live-streaming platforms.

Examples:

	liverank demo
	liverank top income
	liverank run --config boards.yaml`

func main() {
	devstack.ServeIfChild()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	var cli commands
	parser := kong.Must(&cli, kong.Name("liverank"), kong.Description(description), kong.ShortUsageOnError(),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.Vars{"version": "liverank " + buildVersion()},
		kong.BindTo(ctx, (*context.Context)(nil)))
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(err)

	cli.setUpLog()
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "liverank:", err)
		os.Exit(1)
	}
}

func (c *commands) setUpLog() {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if c.LogFormat == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
	redisx.LogTo(slog.Default())
}

// show prints an answer, as JSON or for people.
func show[T any](answer T, asJSON bool, forPeople func(io.Writer, T)) error {
	if asJSON {
		return output.JSON(os.Stdout, answer)
	}
	forPeople(os.Stdout, answer)
	return nil
}

func buildVersion() string {
	if info, found := debug.ReadBuildInfo(); version == "" && found {
		return info.Main.Version
	}
	return version
}
