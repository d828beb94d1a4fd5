package membership

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/pipeline/notify"
)

//go:embed beat.lua
var beatSource string
var beatScript = redis.NewScript(beatSource)

// Member is this process's place among the workers.
type Member struct {
	client   *redisx.Client
	notifier *notify.Notifier
	log      *slog.Logger
	wake     chan struct{}
	changes  chan Configuration

	// Only the beating goroutine uses these.
	own, inForce Configuration
	lastSaid     string

	mu      sync.Mutex
	self    Worker
	leases  leaseTable
	yielded map[string]time.Time // by stage
}

// Join makes a member that was started with own. It takes no part until Run.
func Join(client *redisx.Client, notifier *notify.Notifier, own Configuration, log *slog.Logger) *Member {
	return &Member{
		client: client, notifier: notifier, log: log, own: own, wake: make(chan struct{}, 1), changes: make(chan Configuration, 1),
		leases: leaseTable{}, yielded: map[string]time.Time{},
		self: Worker{ID: rand.Text()[:12], Name: ProcessName(), StartedWith: own.ID},
	}
}

// ProcessName tells people which process this is.
func ProcessName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s/%d", host, os.Getpid())
}

// Lacks tells whoever applies a configuration that this worker was not given a variable. It is called before Run.
func (m *Member) Lacks(variable string) { m.self.Lacks = append(m.self.Lacks, variable) }

// Configurations yields the configuration in force: first after the first beat, then whenever it changes.
func (m *Member) Configurations() <-chan Configuration { return m.changes }

// Running says which configuration this worker's stages run. It holds no lease while that is not the one in force.
func (m *Member) Running(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.self.Running = id
	notify.Signal(m.wake)
}

// Run beats until ctx ends, and then leaves, so that the others take over at once.
func (m *Member) Run(ctx context.Context) {
	wakeups := m.notifier.Wakeups(ctx, Heartbeat)
	for failing := false; ctx.Err() == nil; {
		err := m.beat(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			m.log.Warn("heartbeats fail; until they work, this worker takes no new lease or configuration", "error", err)
		}
		failing = err != nil
		select {
		case <-time.After(wait.About(beatEvery)):
		case <-m.wake:
		case <-wakeups:
		case <-ctx.Done():
		}
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	m.client.HDel(leaving, workersKey(m.client), m.self.ID)
	m.notifier.Wake(leaving, Heartbeat)
}

func (m *Member) beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Lifetime)
	defer cancel()

	m.mu.Lock()
	self := m.self
	self.Offers, self.Claims, self.Yields = len(m.leases), m.leases.claims(), m.yields()
	m.mu.Unlock()
	record, own, known := mustJSON(self), mustJSON(m.own), mustJSON(m.inForce)
	keys := []string{workersKey(m.client), configurationKey(m.client)}
	reply, err := beatScript.Run(ctx, m.client, keys, self.ID, record, Lifetime.Milliseconds(), own, known).Slice()
	if err != nil {
		return err
	}
	workers, err := parseWorkers(reply[1])
	if err != nil {
		return err
	}
	var force Configuration
	force.ID, _ = reply[2].(string)
	force.Since, _ = reply[3].(int64)
	force.Seen, _ = reply[4].(int64)
	m.own.Seen, _ = reply[5].(int64)
	force.Applied, _ = reply[7].(string)

	m.mu.Lock()
	if m.leases.update(self, workers, force.ID) {
		notify.Signal(m.wake)
	}
	m.mu.Unlock()
	err = m.learn(ctx, force, reply[6] == int64(1))
	if said := record + force.ID; said != m.lastSaid {
		m.lastSaid = said
		m.notifier.Wake(ctx, Heartbeat)
	}
	return err
}

// learn takes note of the configuration in force, and sees to it that Redis has its text.
func (m *Member) learn(ctx context.Context, force Configuration, published bool) (err error) {
	switch force.ID {
	case m.own.ID:
		force.Text = m.own.Text
	case m.inForce.ID:
		force.Text = m.inForce.Text
	default:
		if force.Text, err = m.client.HGet(ctx, configurationKey(m.client), "text:"+force.ID).Bytes(); err != nil {
			return err
		}
	}
	if !published {
		if err := force.publish(ctx, m.client); err != nil {
			return err
		}
	}
	if force.ID != m.inForce.ID {
		select {
		case <-m.changes:
		default:
		}
		m.changes <- force
	}
	m.inForce = force
	return nil
}

func mustJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // only strings and numbers are passed
	}
	return string(text)
}
