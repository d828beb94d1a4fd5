package webhooks_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/liverank/liverank/internal/app"
	"github.com/liverank/liverank/internal/serving/moderation"
	"github.com/liverank/liverank/internal/serving/webhooks"
	"github.com/liverank/liverank/internal/tests/testapp"
	"github.com/liverank/liverank/internal/tests/teststores"
)

func TestMain(m *testing.M) { teststores.Main(m) }

const (
	secret  = "whsec_YSBzZWNyZXQgZm9yIHRoZSB0ZXN0cyBvZiB3ZWJob29rcw=="
	retired = "whsec_YSBzZWNyZXQgdGhhdCBpcyBiZWluZyByZXBsYWNlZA=="
)

// request is what a receiver was sent.
type request struct {
	ID     string
	Status int
	At     time.Time
	Type   string
	Data   struct {
		Scope, ID, Verdict, Leader, Previous string
		Revision                             int
		Fixed                                bool
		Entries                              []struct {
			Member  string
			Score   int
			Rewards []string
		}
	}
}

func (r request) String() string {
	switch d := r.Data; r.Type {
	case "lead.changed":
		return d.Previous + ">" + d.Leader
	case "event.held":
		return d.ID + " " + d.Verdict
	default:
		return fmt.Sprintf("%s %s %d %t %v", strings.TrimPrefix(r.Type, "standings."), d.Scope, d.Revision, d.Fixed, d.Entries)
	}
}

// receiver checks each request's signature, and answers with status.
type receiver struct {
	URL    string
	status atomic.Int64

	mu  sync.Mutex
	got []request
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	r.status.Store(http.StatusNoContent)
	verifier, _ := standardwebhooks.NewWebhook(secret)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		body, err := io.ReadAll(in.Body)
		if err != nil {
			return
		}
		got := request{ID: in.Header.Get("webhook-id"), Status: int(r.status.Load()), At: time.Now()}
		if err := verifier.Verify(body, in.Header); err != nil || json.Unmarshal(body, &got) != nil {
			t.Errorf("%s: %v", body, err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.got = append(r.got, got)
		w.WriteHeader(got.Status)
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *receiver) requests() []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

// await requires just these messages to have been taken, of those that contain a text, in order and each under one id.
func (r *receiver) await(t *testing.T, containing string, want ...string) {
	t.Helper()
	testapp.Eventually(t, "messages taken", want, func() (taken []string) {
		seen := map[string]bool{}
		for _, got := range r.requests() {
			if got.Status/100 == 2 && !seen[got.ID] && strings.Contains(got.String(), containing) {
				seen[got.ID], taken = true, append(taken, got.String())
			}
		}
		return taken
	})
}

func newApp(t *testing.T, configuration string) *testapp.App {
	a := testapp.New(t, configuration)
	a.Tune = func(o *app.Options) {
		var err error
		o.WebhookSecrets, err = webhooks.ParseSecrets(retired + ", " + secret)
		a.Must(err)
	}
	return a
}

func restart(a *testapp.App, configuration string) {
	if a.Worker != nil {
		a.Worker.Stop()
	}
	a.Config = configuration
	a.Start()
	a.Settle()
}

func backlog(a *testapp.App, name string) webhooks.Backlog {
	stores := a.Stores()
	defer stores.Close()
	status, err := stores.Outboxes().Status(a.T.Context(), name)
	a.Must(err)
	return status.Webhooks[0]
}

// gifts sends gifts, each "id user room value", that arrive together and in one millisecond, and returns that time.
func gifts(a *testapp.App, list ...string) int64 {
	at, pipe := time.Now().UnixMilli(), a.Redis.Client().TxPipeline()
	for _, gift := range list {
		f := strings.Fields(gift)
		pipe.Do(a.T.Context(), "xadd", testapp.Stream, fmt.Sprint(at, "-*"), "type", "gift", "id", f[0], "user", f[1], "room", f[2], "value", f[3])
	}
	_, err := pipe.Exec(a.T.Context())
	a.Must(err)
	return at
}

const contest = `
boards:
  fans: {rank: user, per: room, points: {gift: 1}, windows: [1s], grace: 1s, rewards: {1s: {1: gold}}}
  other: {rank: room, points: {gift: 1}, windows: [1s], grace: 1s}
`

func TestStandingsOutliveAFailingReceiverARestartAndAnEmptiedRedis(t *testing.T) {
	t.Parallel()
	ours, later := newReceiver(t), newReceiver(t)
	ours.status.Store(http.StatusInternalServerError)
	hooked := contest + fmt.Sprintf("webhooks:\n  ours: {url: %q, events: [standings], boards: [fans]}\n", ours.URL)
	a := newApp(t, "")
	restart(a, hooked)
	at := gifts(a, "g1 amy r1 50", "g2 bob r1 45", "g3 cat r2 7", "g4 dan r3 9")
	testapp.Eventually(t, "three scopes and a retry", true, func() bool { return len(ours.requests()) > 3 })
	a.Send("type", "refund", "ref", "g1", "value", 10)
	a.Send("type", "refund", "ref", "g4")
	a.Settle()
	testapp.Eventually(t, "messages that wait", 5, func() int { return backlog(a, "ours").Waiting })
	if m := backlog(a, "ours").Messages; m[0].Error != "status 500" || m[4].Attempts > 0 {
		t.Errorf("the first should have failed, and a revision should wait behind its scope's: %+v", m)
	}

	a.Worker.Stop()
	a.Must(a.Redis.Client().FlushAll(t.Context()).Err())
	ours.status.Store(http.StatusOK)
	a.Start()
	r1 := []string{"final r1 0 false [{amy 50 [gold]} {bob 45 []}]", "revised r1 1 false [{bob 45 [gold]} {amy 40 []}]"}
	ours.await(t, "r1", r1...)
	ours.await(t, "r2", "final r2 0 false [{cat 7 [gold]}]")
	ours.await(t, "r3", "final r3 0 false [{dan 9 [gold]}]", "revised r3 1 false []")
	ids := map[string]string{}
	for _, got := range ours.requests() {
		if id, seen := ids[got.String()]; seen && id != got.ID {
			t.Errorf("%s came as %s and as %s", got, id, got.ID)
		}
		ids[got.String()] = got.ID
	}

	// A new webhook is not sent the past, not even that of a new board. Once bob has claimed, no revision names another winner.
	restart(a, strings.Replace(hooked, "other:", "newer:", 1)+fmt.Sprintf("  later: {url: %q, events: [standings]}\n", later.URL))
	if status, reply := a.Request(http.MethodPost, "/v1/boards/fans/claims", testapp.AppToken, fmt.Sprintf(`{"member": "bob", "scope": "r1", "at": "%d"}`, at)); status/100 != 2 {
		t.Fatal(reply)
	}
	a.Send("type", "refund", "ref", "g2", "value", 20)
	const fixed = "revised r1 2 true [{amy 40 []} {bob 25 [gold]}]"
	ours.await(t, "r1", append(r1, fixed)...)
	later.await(t, " true ", fixed)
	later.await(t, "final")
}

func TestHeldEventsAndLeads(t *testing.T) {
	t.Parallel()
	held, leads := newReceiver(t), newReceiver(t)
	const boards = `
limits: {large: {types: [gift, tip], over: 1000, then: hold}}
boards: {income: {rank: room, points: {gift: 1}, windows: [all]}, tips: {rank: room, points: {tip: 1}, windows: [all]}}
`
	const form = boards + "webhooks: {held: {url: %q, events: [held], boards: [income]}, leads: {url: %q, events: [lead], boards: [income]}}"
	hooked := fmt.Sprintf(form, held.URL, leads.URL)
	a := newApp(t, "")
	restart(a, hooked)
	leads.status.Store(http.StatusServiceUnavailable)
	gifts(a, "g1 amy red 5")
	testapp.Eventually(t, "requests", 1, func() int { return len(leads.requests()) })
	leads.status.Store(http.StatusOK)
	gifts(a, "g2 bob blue 9", "big amy red 5000")
	a.Send("type", "tip", "id", "elsewhere", "room", "red", "value", 5000)
	a.Send("type", "tip", "room", "red", "value", 5)
	leads.await(t, "", "red>blue")
	if got := leads.requests(); len(got) != 2 || got[0].String() != ">red" || got[1].At.Sub(got[0].At) < time.Second {
		t.Errorf("a lead is never retried, and is a second after the last: %+v", got)
	}
	held.await(t, "", "big held")

	moderators, cat := a.Stores().Moderation(), moderation.Target{Field: "user", Value: "cat"}
	_, err := moderators.Ban(t.Context(), moderation.BanRequest{Target: cat, Since: moderation.SinceAll})
	a.Must(err)
	gifts(a, "stopped cat red 1")
	a.Settle()
	_, err = moderators.Lift(t.Context(), moderation.LiftRequest{Target: cat})
	a.Must(err)
	held.await(t, "", "big held", "stopped held")

	// A webhook that comes back after its removal is a new one. A restart is no change of lead.
	restart(a, boards)
	gifts(a, "unheard amy red 5000")
	a.Settle()
	restart(a, hooked+" # again")
	gifts(a, "g3 bob blue 1", "heard amy red 5000")
	held.await(t, "", "big held", "stopped held", "heard held")
	a.Send("type", "refund", "ref", "g2")
	leads.await(t, "", "red>blue", "blue>red")
}

func TestAnOutboxIsDeliveredWhileHistoryIsAway(t *testing.T) {
	t.Parallel()
	ours := newReceiver(t)
	ours.status.Store(http.StatusInternalServerError)
	a := newApp(t, "")
	history := teststores.NewLink(t, a.ClickHouseURL)
	a.ClickHouseURL = history.URL
	restart(a, "limits: {large: {types: [gift], over: 1000, then: hold}}"+contest+fmt.Sprintf("webhooks: {ours: {url: %q, events: [held]}}", ours.URL))
	gifts(a, "queued amy r1 5000")
	testapp.Eventually(t, "an attempt", true, func() bool { return len(ours.requests()) > 0 })

	a.Worker.Stop()
	history.Sever()
	ours.status.Store(http.StatusOK)
	a.Start()
	gifts(a, "later amy r1 5000")
	ours.await(t, "", "queued held")
	testapp.Eventually(t, "messages that wait", 0, func() int { return backlog(a, "ours").Waiting })
	history.Mend()
	ours.await(t, "", "queued held", "later held")
}

func TestABadReceiverDelaysNoOther(t *testing.T) {
	t.Parallel()
	good, over := newReceiver(t), make(chan struct{})
	var followed atomic.Bool
	bad := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.URL.Path {
		case "/hangs":
			select {
			case <-over:
			case <-r.Context().Done():
			}
		case "/redirects":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1024))
			}
		default:
			followed.Store(true)
		}
	}))
	defer bad.Close()
	defer close(over)
	configuration := "limits: {large: {types: [gift], over: 1000, then: hold}}" + contest + fmt.Sprintf("webhooks:\n  good: {url: %q, events: [held]}\n", good.URL)
	for _, name := range []string{"hangs", "redirects", "endless"} {
		configuration += fmt.Sprintf("  %[1]s: {url: \"%s/%[1]s?key=hush\", events: [held]}\n", name, bad.URL)
	}
	a := newApp(t, "")
	restart(a, configuration)
	const events = 1200 // over two pages
	var large []string
	for i := range events {
		large = append(large, fmt.Sprint("g", i, " amy r1 5000"))
	}
	gifts(a, large...)
	testapp.Eventually(t, "requests to the good receiver", events, func() int { return len(good.requests()) })
	firstError := func(name string) func() string {
		return func() string {
			time.Sleep(200 * time.Millisecond)
			if b := backlog(a, name); b.Waiting == events {
				return b.Messages[0].Error
			}
			return ""
		}
	}
	testapp.Eventually(t, "redirects", "status 307: redirects are not followed, so give the webhook the final address", firstError("redirects"))
	testapp.Eventually(t, "hangs", "no answer within 8s", firstError("hangs"))
	testapp.Eventually(t, "what the endless one has yet to take", 0, func() int { return backlog(a, "endless").Waiting })
	if log := a.Worker.Log.String(); followed.Load() || strings.Contains(log, "hush") || !strings.Contains(log, "webhook=hangs") {
		t.Errorf("a redirect was followed (%t), or the log lacks a failure or shows an address:\n%s", followed.Load(), log)
	}

	// A mended address gets the backlog, at once if an operator asks.
	mended := newReceiver(t)
	restart(a, strings.Replace(configuration, bad.URL+"/redirects", mended.URL+"/", 1))
	_, err := a.Stores().Outboxes().Resend(t.Context(), "redirects", webhooks.ResendAll)
	a.Must(err)
	testapp.Eventually(t, "requests to the mended receiver", events, func() int { return len(mended.requests()) })
}

func TestAWorkerNeedsASoundSecret(t *testing.T) {
	for _, text := range []string{"hush", "whsec_hush", "whsec_aHVzaA==", secret + ",", strings.TrimPrefix(secret, "whsec_")} {
		if _, err := webhooks.ParseSecrets(text); err == nil || strings.Contains(err.Error(), text) {
			t.Errorf("%s: %v", text, err)
		}
	}
	a := testapp.New(t, contest+`webhooks: {ours: {url: "http://127.0.0.1/", events: [standings]}}`)
	if w := a.Start(); !errors.Is(w.Err, webhooks.ErrNoSecret) {
		t.Errorf("a worker without one ended with %v", w.Err)
	}
}
