package relay_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/app"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/serving/moderation"
	"github.com/liverank/liverank/internal/serving/reconfigure"
	"github.com/liverank/liverank/internal/tests/testapp"
	"github.com/liverank/liverank/internal/tests/teststores"
	"github.com/liverank/liverank/internal/tools/devstack"
	"github.com/liverank/liverank/pipeline/relay"
)

func TestMain(m *testing.M) { teststores.Main(m) }

const stream = "events:eu"

// withIncome is a configuration that ends within its boards.
func withIncome(list string) string {
	return `
grace: 200ms
regions: {eu: {streams: ["events:eu"]}}
boards:
  income: {rank: room, points: {gift: 1}, windows: [` + list + "]}\n"
}

// world is home, in a namespace, and the region eu at the far end of a link.
type world struct {
	*testapp.App
	inbox    *redis.Client
	inboxURL string
	link     *teststores.Link
	stores   *app.Stores
}

func newWorld(t *testing.T, configuration string) *world {
	t.Parallel()
	inbox := teststores.Redis(t, "appendonly no")
	w := &world{App: testapp.New(t, configuration, "appendonly no"), inbox: inbox.Client(), inboxURL: inbox.URL}
	w.Must(w.Namespace.UnmarshalText([]byte("shop")))
	w.link = teststores.NewDistantLink(t, w.RedisURL, 10*time.Millisecond)
	w.Start()
	w.Settle()
	w.stores = w.Stores()
	return w
}

// startRegion starts a front end and relay that have no ClickHouse, and returns the app as it is seen through them.
func (w *world) startRegion(name, inboxURL string) *testapp.App {
	region := *w.App
	region.RedisURL, region.ClickHouseURL = w.link.URL, "clickhouse://"+devstack.Loopback(teststores.Port(w.T))
	region.Tune = func(o *app.Options) {
		o.Roles, o.Region = app.APIOnly, app.Region{Name: name, InboxURL: inboxURL, Relay: true}
	}
	region.Start()
	return &region
}

// give appends a gift to the inbox.
func (w *world) give(id, room string, value int, more ...any) event.EntryID {
	w.T.Helper()
	text, err := w.inbox.XAdd(w.T.Context(), &redis.XAddArgs{Stream: stream, ID: id, Values: append([]any{"type", "gift", "room", room, "value", value}, more...)}).Result()
	w.Must(err)
	entry, err := event.ParseEntryID(text)
	w.Must(err)
	return entry
}

func (w *world) status() (status relay.Status, lost int64) {
	w.T.Helper()
	all, err := w.stores.Watcher.Status(w.T.Context())
	w.Must(err)
	return all.Regions[0], all.Lost[stream]
}

func (w *world) awaitState(state relay.State) {
	w.T.Helper()
	testapp.Eventually(w.T, "the region's state", state, func() relay.State { status, _ := w.status(); return status.State })
}

// awaitPage waits for a page's state, the regions that it waits for, and its entries.
func (w *world) awaitPage(query, want string) {
	w.T.Helper()
	testapp.Eventually(w.T, query, want, func() string {
		var page struct {
			State      string
			WaitingFor []string `json:"waiting_for"`
		}
		w.Get("/v1/boards/"+query, &page)
		_, entries := w.Board(query)
		return fmt.Sprint(page.State, page.WaitingFor, entries)
	})
}

func (w *world) requireSQL(query string, want ...string) {
	w.T.Helper()
	if got := w.SQL(query); !slices.Equal(got, want) {
		w.T.Errorf("%s: got %q, want %q", query, got, want)
	}
}

func (w *world) awaitTrimmed() {
	w.T.Helper()
	testapp.Eventually(w.T, "entries in the inbox", 0, func() int64 { return w.inbox.XLen(w.T.Context(), stream).Val() })
}

func (w *world) verify() {
	w.T.Helper()
	report, err := w.Verify()
	if w.Must(err); !report.Agree {
		w.T.Errorf("verify finds %+v", report.Differences)
	}
}

func post(region *testapp.App, query, body string, wantStatus int, want string) {
	region.T.Helper()
	if status, reply := region.Request(http.MethodPost, "/v1/events"+query, testapp.AppToken, body); status != wantStatus || !strings.Contains(reply, want) {
		region.T.Fatalf("posting %s: got %d %s, want %d with %q", body, status, reply, wantStatus, want)
	}
}

func awaitLog(region *testapp.App, want string) {
	region.T.Helper()
	testapp.Eventually(region.T, "the log has "+want, true, func() bool { return strings.Contains(region.Worker.Log.String(), want) })
}

func second(at event.EntryID) string { return fmt.Sprint("income?window=1s&at=", at.Millis) }

func TestACutDelaysOnlyFinality(t *testing.T) {
	w := newWorld(t, withIncome("all, 1s, 2s/1s, 1h/1s")+`
  pk: {rank: room, points: {gift: 1}, windows: [battle], rewards: {battle: {1: winner}}}
rounds: {battle: {grace: 200ms}}
limits: {likes: {types: [like], by: [user], events: 1, per: 1h}}`)
	region := w.startRegion("eu", w.inboxURL)
	post(region, "?wait=true", `{"type": "gift", "id": "g1", "room": "paris", "value": 5}`, http.StatusOK, `"verdict":"counted"`)
	post(region, "?wait=true", `[{"type": "like", "user": "amy"}, {"type": "like", "user": "amy"}]`, http.StatusOK, `"verdict":"limited"`)

	w.link.Sever()
	post(region, "?wait=true", `{"type": "gift", "id": "g1", "room": "paris", "value": 5}`, http.StatusAccepted, "inbox")
	if status, reply := region.Request(http.MethodGet, "/readyz", "", ""); status != http.StatusOK {
		t.Errorf("the front end is not ready: %s", reply)
	}
	w.give("*", "oslo", 2, "user", "cheat")
	w.give("*", "lima", 9, "id", "g2")
	at := w.give("*", "rome", 7, "battle", "b1")
	// Each stream has its own ids and quotas.
	post(w.App, "?wait=true", `{"type": "like", "user": "amy"}`, http.StatusOK, `"verdict":"counted"`)
	post(w.App, "?wait=true", `{"type": "gift", "id": "g1", "room": "home", "value": 1, "battle": "b1"}`, http.StatusOK, `"verdict":"counted"`)
	w.Send("type", "refund", "ref", "g2", "value", 6)
	if status, reply := w.Request(http.MethodPut, "/v1/admin/bans/user/cheat", testapp.AdminToken, `{"since": "all"}`); status != http.StatusOK {
		t.Fatal(reply)
	}
	w.give("*", "oslo", 100, "user", "cheat")
	w.Send("type", "end", "battle", "b1")

	w.awaitState(relay.CutOff)
	w.awaitPage("pk?round=b1", "closing[eu] [home=1]")
	if status, reply := w.Request(http.MethodPost, "/v1/boards/pk/claims", testapp.AppToken, `{"member": "home", "round": "b1"}`); !strings.Contains(reply, "waits for the events of eu") {
		t.Errorf("a claim gets %d %s", status, reply)
	}
	w.AwaitBoard("income?window=2s/1s")
	w.awaitPage("income?window=1h/1s", "open[eu] [paris=5 home=1]")
	w.Must(w.stores.Rebuild(t.Context(), w.stores.Config.Boards, true, nil))
	w.Settle()
	w.verify()

	// The windows that were over keep the definition that they had, as they would with no cut.
	doubled, err := config.Parse("doubled", []byte(strings.ReplaceAll(w.Config, "gift: 1", "gift: 2")), w.Namespace)
	w.Must(err)
	_, err = w.stores.Configuration().Apply(t.Context(), reconfigure.Request{Config: doubled})
	w.Must(err)
	w.Settle()
	w.awaitPage("income", "open[eu] [paris=10 home=2]")

	w.link.Mend()
	w.awaitPage("income", "open[] [rome=14 paris=10 lima=6 home=2]")
	w.AwaitBoard("income?window=1h/1s", "rome=14", "paris=10", "lima=6", "home=2")
	w.AwaitBoard("income?window=2s/1s")
	w.awaitPage("pk?round=b1", "final[] [rome=7 home=1]")
	w.Settle()
	w.requireSQL("SELECT `window`, toUnixTimestamp64Milli(toDateTime64(start, 3)), toInt64(score), revision FROM standings WHERE member = 'rome' ORDER BY 1",
		fmt.Sprint("1s ", at.Millis/1000*1000, " 7 0"), fmt.Sprint("battle ", at.Millis, " 7 0"))
	w.requireSQL("SELECT first_verdict FROM events WHERE stream = 'events:eu' AND room IN ('oslo', 'paris') ORDER BY 1", "banned", "counted", "counted", "duplicate")
	w.awaitTrimmed()
	w.verify()
}

func TestAnAbandonedRegionArrivesWhenItIsCopied(t *testing.T) {
	w := newWorld(t, withIncome("all, 1s"))
	at := w.give("*", "rome", 7)
	w.give("*", "oslo", 2, "ts", at.Millis)
	w.awaitPage(second(at), "closing[eu] []")
	if err := w.stores.Abandon(t.Context(), "us", moderation.Signature{}); err == nil || !strings.Contains(err.Error(), "the configuration has eu") {
		t.Errorf("abandoning an unknown region: %v", err)
	}
	w.Must(w.stores.Abandon(t.Context(), "eu", moderation.Signature{By: "kim"}))
	w.awaitState(relay.Abandoned)
	w.awaitPage(second(at), "final[] []")
	w.Must(w.Redis.Client().FlushAll(t.Context()).Err())
	w.awaitState(relay.Abandoned)

	region := w.startRegion("eu", w.inboxURL)
	w.awaitState(relay.Connected)
	w.awaitPage("income", "open[] [rome=7 oslo=2]")
	later := w.give("*", "lima", 1)
	testapp.Eventually(t, "a later window", "final", func() string {
		var page struct{ State string }
		w.Get("/v1/boards/"+second(later), &page)
		return page.State
	})
	w.Settle()
	w.awaitPage(second(at), "final[] []")
	w.requireSQL("SELECT member FROM standings WHERE board = 'income' ORDER BY 1", "lima", "rome")
	w.requireSQL("SELECT toUnixTimestamp64Milli(arrived) FROM events WHERE room = 'lima'", fmt.Sprint(later.Millis))
	var list moderation.ActionList
	if w.Get("/v1/admin/actions?kind=abandon&by=kim&subject=eu", &list); len(list.Actions) != 1 {
		t.Errorf("the actions are %+v", list)
	}

	// It is waited for again. A region that is added is too, but only from then on.
	region.Worker.Stop()
	w.Must(w.Redis.Client().FlushAll(t.Context()).Err())
	w.Settle()
	more, err := config.Parse("more", []byte(strings.Replace(w.Config, "regions: {", "regions: {us: {streams: us}, ", 1)), w.Namespace)
	w.Must(err)
	_, err = w.stores.Configuration().Apply(t.Context(), reconfigure.Request{Config: more})
	w.Must(err)
	w.Settle()
	w.awaitPage(second(event.EntryID{Millis: uint64(time.Now().UnixMilli())}), "closing[eu us] []")
	w.AwaitBoard(second(at))
	w.awaitPage(second(at), "final[] []")
	w.verify()
}
