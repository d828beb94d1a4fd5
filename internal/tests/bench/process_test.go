package bench

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/app"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/serving/access"
	"github.com/liverank/liverank/internal/tests/testapp"
)

// A comparison runs each side in a process of its own, so that its time is counted apart from the load's.
// That process is this binary, with the name of a role as its first argument and a listener as its fourth file.
var roles = map[string]func(listener net.Listener, arguments []string) error{
	"worker": serveWorker,
	"relay":  serveRelay,
	"loop":   baseline(func(_ net.Listener, client *redis.Client) error { return zincrbyLoop(client, 1<<60) }),
	"pages":  baseline(func(l net.Listener, client *redis.Client) error { return http.Serve(l, bareHandler(client)) }),
	"fanout": baseline(plainFanOut),
}

// playRole does not return if this process was started for one.
func playRole() {
	if len(os.Args) < 3 || roles[os.Args[1]] == nil {
		return
	}
	go func() { // the benchmark holds the other end
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err == nil {
		err = roles[os.Args[1]](listener, os.Args[2:])
	}
	slog.Error("stopped", "role", os.Args[1], "error", err)
	os.Exit(1)
}

func serveWorker(listener net.Listener, arguments []string) error {
	cfg, err := config.Parse("liverank.yaml", []byte(arguments[2]), event.Namespace{})
	if err != nil {
		return err
	}
	credentials := access.Credentials{AppToken: testapp.AppToken, AdminToken: testapp.AdminToken}
	if err := credentials.Secrets.UnmarshalText([]byte(testapp.TokenSecret)); err != nil {
		return err
	}
	return app.Serve(context.Background(), app.Options{
		Config: cfg, Location: app.Location{RedisURL: arguments[0], ClickHouseURL: arguments[1]}, Listener: listener,
		Credentials: credentials,
		Log:         slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
	})
}

func baseline(serve func(net.Listener, *redis.Client) error) func(net.Listener, []string) error {
	return func(listener net.Listener, arguments []string) error {
		options, err := redis.ParseURL(arguments[0])
		if err != nil {
			return err
		}
		return serve(listener, redis.NewClient(options))
	}
}

type process struct {
	b       *testing.B
	URL     string
	command *exec.Cmd
}

func spawn(b *testing.B, role string, arguments ...string) *process {
	b.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(b, err)
	defer func() { _ = listener.Close() }()
	file, err := listener.File()
	must(b, err)
	defer func() { _ = file.Close() }()
	p := &process{b, "http://" + listener.Addr().String(), exec.CommandContext(context.Background(), os.Args[0], append([]string{role}, arguments...)...)}
	p.command.Stderr, p.command.ExtraFiles = os.Stderr, []*os.File{file}
	_, err = p.command.StdinPipe()
	must(b, err)
	must(b, p.command.Start())
	b.Cleanup(p.kill)
	return p
}

// spawnWorkers starts some workers, and waits until they have shared the work and caught up.
func (r *rig) spawnWorkers(count int) (workers []*process) {
	for range count {
		workers = append(workers, spawn(r.b, "worker", r.RedisURL, r.ClickHouseURL, r.Config))
	}
	r.Worker = &testapp.Worker{URL: workers[0].URL}
	testapp.Eventually(r.b, "workers", count, func() int {
		stores, err := app.Open(context.Background(), r.Location(), "")
		if err != nil {
			return 0
		}
		defer func() { _ = stores.Close() }()
		status, err := stores.Watcher.Status(context.Background())
		if err != nil {
			return 0
		}
		return len(status.Workers)
	})
	time.Sleep(time.Duration(count-1) * 2 * time.Second)
	r.drain()
	return workers
}

func (p *process) kill() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}

func (p *process) stat() procfs.ProcStat {
	proc, err := procfs.NewProc(p.command.Process.Pid)
	must(p.b, err)
	stat, err := proc.Stat()
	must(p.b, err)
	return stat
}

func (p *process) CPU() time.Duration {
	return time.Duration(p.stat().CPUTime() * float64(time.Second))
}
