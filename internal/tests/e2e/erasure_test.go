package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/app"
	"github.com/liverank/liverank/internal/serving/erasure"
	"github.com/liverank/liverank/internal/serving/moderation"
	"github.com/liverank/liverank/internal/serving/reconfigure"
	"github.com/liverank/liverank/internal/serving/webhooks"
	"github.com/liverank/liverank/internal/tests/testapp"
	"github.com/liverank/liverank/internal/tests/teststores"
)

// Whatever must be gone after the erasure ends in secret.
const (
	secret = "-to-forget"

	erasureConfiguration = `
keep: 400d
rounds: {battle: {longest: 1m}}
webhooks: {down: {url: %q, events: [standings, held]}}
limits:
  huge: {types: [gift], over: 1000, then: hold}
  once: {types: [like], by: [user], events: 1, per: 1h}
boards:
  fans: {rank: user, per: room, points: {gift: 1}, windows: [day, all, battle], rewards: {day: {1: gold}}}
  payers: {rank: room, where: {category: [music]}, points: {gift: 1}, score: {distinct: user}, windows: [all]}
  prize: {rank: user, unless: {user: [%s]}, points: {gift: 1}, windows: [day]}
`
)

// forgetting is an installation in which everything that can hold a name does.
type forgetting struct {
	*testapp.App
	history          *teststores.Link
	disk             string // ClickHouse's
	longAgo, lastDay int64
	token            string // revoked
}

func (f *forgetting) ask(method, path, body string, want int) string {
	f.T.Helper()
	status, reply := f.Request(method, path, testapp.AdminToken, body)
	if status != want {
		f.T.Fatalf("%s %s: %d %s", method, path, status, reply)
	}
	return reply
}

func (f *forgetting) expect(what string, got []string, want ...string) {
	f.T.Helper()
	if !slices.Equal(got, want) {
		f.T.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func newForgetting(t *testing.T) *forgetting {
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	store := teststores.NewClickHouse(t)
	server, err := store.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	const day = 24 * time.Hour
	f := &forgetting{
		history: teststores.NewLink(t, store.URL("liverank")), disk: filepath.Join(store.Folder, "data"),
		longAgo: time.Now().Add(-500 * day).UnixMilli(), lastDay: time.Now().Add(-2 * day).Truncate(day).UnixMilli(),
	}
	file := func(staff string) string { return fmt.Sprintf(erasureConfiguration, receiver.URL, staff) }
	f.App = testapp.On(t, file("staff"+secret), teststores.Redis(t, "rdbcompression no"), f.history.URL)
	f.Tune = func(o *app.Options) {
		o.WebhookSecrets, err = webhooks.ParseSecrets("whsec_" + strings.Repeat("A", 44))
	}

	at := 0
	past := func(time int64, user, room string, value int, more ...any) {
		at++
		f.SendAs(testapp.Stream, fmt.Sprint(time+int64(at), "-0"), append([]any{"type", "gift", "user", user, "room", room, "value", value, "category", "music"}, more...)...)
	}
	past(f.longAgo, "amy"+secret, "r1", 7)
	past(f.longAgo, "staff"+secret, "r1", 3)
	past(f.lastDay, "amy"+secret, "r1", 100, "id", "amy"+secret+"_1", "device", "phone"+secret, "born", "1999-01-05T00:00:00", "battle", "b1")
	past(f.lastDay, "bob", "r1", 60, "id", "bob-1", "note", "thanks, amy"+secret+"!", "device", "kept", "level", "42", "battle", "b1")
	past(f.lastDay, "bob", "room"+secret, 20, "id", "in-room", "battle", "b1")
	past(f.lastDay, "42", "42", 9, "id", "short")
	past(f.lastDay, "staff"+secret, "r1", 500)
	past(f.lastDay, "cheat"+secret, "r1", 800)
	past(f.lastDay, "ghost"+secret, "r1", 700)
	past(f.lastDay, "farm"+secret, "r1", 600, "ip", "banned-ip")
	f.Start()
	f.Settle()
	_, err = f.Stores().Pruner().Run(t.Context())
	f.Must(err)
	for _, text := range []string{file("staff"+secret) + "# applied", file("nobody")} {
		service := f.Stores().Configuration()
		cfg, err := service.Parse("liverank.yaml", []byte(text))
		f.Must(err)
		_, err = service.Apply(t.Context(), reconfigure.Request{Config: cfg, Via: "command"})
		f.Must(err)
	}

	const all = `{"since": "all", "reason": "a friend of amy` + secret + `"}`
	f.ask(http.MethodPut, "/v1/admin/bans/user/amy"+secret, all, http.StatusOK)
	f.ask(http.MethodDelete, "/v1/admin/bans/user/amy"+secret, "", http.StatusOK)
	f.ask(http.MethodPut, "/v1/admin/bans/user/cheat"+secret, all, http.StatusOK)
	f.ask(http.MethodPut, "/v1/admin/bans/ip/banned-ip", all, http.StatusOK)
	f.ask(http.MethodPut, "/v1/admin/hidden/user/ghost"+secret, "{}", http.StatusOK)
	f.ask(http.MethodPut, "/v1/profiles/user/amy"+secret, `{"name": "name`+secret+`", "city": "x"}`, http.StatusNoContent)
	f.ask(http.MethodPost, "/v1/admin/boards/fans/adjustments", `{"id": "for-amy`+secret+`", "member": "amy`+secret+`", "scope": "r1", "points": 4}`, http.StatusOK)
	f.token = regexp.MustCompile(`ey[^"]+`).FindString(f.ask(http.MethodPost, "/v1/tokens", `{"sub": "viewer:amy`+secret+`", "read": [{"room": "room`+secret+`"}]}`, http.StatusCreated))
	f.ask(http.MethodPut, "/v1/admin/revocations/viewer:amy"+secret, "{}", http.StatusOK)
	f.Send("type", "refund", "ref", "amy"+secret+"_1", "value", 1, "card", "card"+secret)
	f.Send("type", "gift", "user", "amy"+secret, "room", "r1", "value", 5000, "id", "held", "device", "phone"+secret)
	f.Send("type", "like", "user", "42")
	f.Send("type", "gift", "user", "amy"+secret, "value", "9.99"+secret)
	f.Send("payload", `{"type": "gift", "uid": "\u5c0f\u660e", "mail": "mail`+secret+`", "value": -1}`)
	f.Settle()
	f.claim("r1", "staff"+secret, http.StatusCreated)
	f.claim("room"+secret, "bob", http.StatusCreated)
	testapp.Eventually(t, "the webhook has the held event", true, func() bool { return bytes.Contains(f.dump(), []byte("event.held")) })
	return f
}

func (f *forgetting) claim(scope, member string, want int) {
	f.T.Helper()
	f.ask(http.MethodPost, "/v1/boards/fans/claims", fmt.Sprintf(`{"scope": %q, "member": %q, "at": %d}`, scope, member, f.lastDay), want)
}

func (f *forgetting) dump() []byte {
	client := f.Redis.Client()
	f.Must(client.Save(f.T.Context()).Err())
	dump, err := os.ReadFile(filepath.Join(client.ConfigGet(f.T.Context(), "dir").Val()["dir"], "dump.rdb"))
	f.Must(err)
	return dump
}

// holders lists the tables that have a text, and Redis.
func (f *forgetting) holders(text string) (found []string) {
	if bytes.Contains(f.dump(), []byte(text)) {
		found = append(found, "Redis")
	}
	var searches []string
	for _, table := range f.SQL("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'") {
		searches = append(searches, fmt.Sprintf("(SELECT '%[1]s' FROM %[1]s WHERE position(toString(tuple(*)), '%[2]s') > 0 LIMIT 1)", table, text))
	}
	searches = append(searches, "(SELECT 'a file' FROM action_rows WHERE position(base64Decode(JSONExtractString(detail, 'file')), '"+text+"') > 0 LIMIT 1)")
	return slices.Sorted(slices.Values(append(found, f.SQL(strings.Join(searches, " UNION ALL "))...)))
}

func (f *forgetting) files(text string) (found []string) {
	_ = filepath.WalkDir(f.disk, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) { // a merge may have taken it away
			found = append(found, path)
		}
		return nil
	})
	return found
}

var erasedName = regexp.MustCompile(`erased-\w+|\w+` + secret + `|\b42\b`)

// results is all that an erasure must leave as it is, with the erased names left out.
func (f *forgetting) results() (lines []string) {
	f.Settle()
	for _, query := range []string{
		"fans?scope=r1&window=all", "fans?scope=r1&window=battle&round=b1", "fans?window=battle&scope=" + f.SQL("SELECT room FROM events WHERE id = 'in-room'")[0],
		fmt.Sprint("fans?scope=r1&at=", f.lastDay), fmt.Sprint("prize?at=", f.longAgo), fmt.Sprint("prize?at=", f.lastDay), "payers",
	} {
		_, entries := f.Board(query)
		lines = append(lines, fmt.Sprint(len(lines), entries))
	}
	lines = append(lines, f.SQL("SELECT board, `window`, rank, toString(score), revision, concat(scope, ' ', member, '=') FROM standings ORDER BY board, `window`, start, score")...)
	lines = append(lines, f.SQL("SELECT claim_id, reward, scope, member FROM claims ORDER BY claimed")...)
	lines = append(lines, f.SQL("SELECT count() FROM corrections")...)
	for i := range lines {
		lines[i] = erasedName.ReplaceAllString(lines[i], "?")
	}
	report, err := f.Verify()
	if f.Must(err); !report.Agree {
		f.T.Errorf("verify finds %+v", report.Differences)
	}
	return lines
}

func TestErasure(t *testing.T) {
	t.Parallel()
	f := newForgetting(t)
	before := f.results()
	f.expect("what holds a name before", f.holders(secret), "Redis", "a file", "action_rows", "committed_revisions", "correction_rows", "event_rows",
		"profile_rows", "revision_rows", "rollup_rows", "round_marks", "round_rows", "standing_changes", "standing_rows")

	if len(f.files(secret)) == 0 {
		t.Error("no file of ClickHouse's holds a name before")
	}

	for field, status := range map[string]int{"type": http.StatusUnprocessableEntity, "battle": http.StatusUnprocessableEntity, "user": http.StatusConflict} {
		f.ask(http.MethodPost, "/v1/admin/erasures", `{"field": "`+field+`", "value": "nobody"}`, status)
	}
	cut := f.history.FailAt("ALTER TABLE event_rows UPDATE", 1, teststores.LoseReply)
	stores := f.Stores()
	_, err := stores.Erasure().Erase(t.Context(), "user", []string{"amy" + secret, "cheat" + secret, "ghost" + secret, "farm" + secret, "staff" + secret, "42", "小明"}, moderation.Signature{})
	f.Must(err)
	f.ask(http.MethodPost, "/v1/admin/erasures", `{"field": "Room", "value": "room`+secret+`", "reason": "room`+secret+` asked"}`, http.StatusAccepted)
	// The stage is cut off between the halves of each step that has two, and starts again each time.
	for _, next := range []string{"INSERT INTO action_rows SELECT", "INSERT INTO standing_rows SELECT *", "ALTER TABLE erasure_rows UPDATE value", ""} {
		select {
		case <-cut:
		case <-time.After(testapp.Patience):
			t.Fatalf("the erasure never came to the step before %q", next)
		}
		if next != "" {
			cut = f.history.FailAt(next, 0, teststores.LoseReply)
		}
	}
	var asked erasure.ErasureList
	f.Get("/v1/admin/erasures", &asked)
	_, err = stores.AwaitErasures(t.Context(), asked.Erasures)
	f.Must(err)
	if reply := f.ask(http.MethodGet, "/v1/admin/erasures/"+asked.Erasures[0].ID, "", http.StatusOK); !strings.Contains(reply, `"state":"done"`) {
		t.Errorf("the erasure is %s", reply)
	}

	f.expect("files that hold a name", f.files(secret))
	f.expect("what others keep", f.SQL("SELECT user, room, attrs['device'], attrs['level'] FROM events WHERE id = 'bob-1'"), "bob r1 kept 42")
	f.expect("what an erased event keeps", f.SQL("SELECT arraySort(attr_names), date_names FROM event_rows WHERE value IN (100, 600, 9) ORDER BY value"),
		"[category] []", "[battle category] []", "[category ip] []")
	f.expect("a short value", f.SQL("SELECT startsWith(user, 'erased-'), room FROM events WHERE id = 'short'"), "1 42")
	for _, when := range []string{"after the erasure", "after Redis was emptied"} {
		f.expect("results "+when, f.results(), before...)
		f.expect("what holds a name "+when, f.holders(secret))
		f.claim("r1", f.SQL("SELECT member FROM claims ORDER BY claimed")[0], http.StatusOK)
		f.claim(f.SQL("SELECT room FROM events WHERE id = 'in-room'")[0], "bob", http.StatusOK)
		if when == "after the erasure" {
			f.Send("type", "like", "user", "42", "id", "later")
			f.Settle()
			f.Worker.Stop()
			f.Must(f.Redis.Client().FlushAll(t.Context()).Err())
			f.Start()
		}
	}

	if status, _ := f.Request(http.MethodGet, "/v1/boards", f.token, ""); status != http.StatusUnauthorized {
		t.Errorf("a revoked token gets %d", status)
	}
	f.Send("type", "gift", "user", "cheat"+secret, "room", "r1", "id", "again")
	again, err := stores.Erasure().Erase(t.Context(), "user", []string{"cheat" + secret}, moderation.Signature{})
	f.Must(err)
	_, err = stores.AwaitErasures(t.Context(), again)
	f.Must(err)
	f.expect("an event that is erased under a hashed ban, and whether its stand-in is banned",
		f.SQL("SELECT verdict, user IN (SELECT JSONExtractString(detail, 'value') FROM actions WHERE kind = 'ban') FROM events WHERE id = 'again'"), "banned 1")

	f.Send("type", "gift", "user", "cheat"+secret, "room", "r1", "id", "later")
	const later = "SELECT type, verdict FROM events WHERE id = 'later' ORDER BY type"
	f.Settle()
	f.expect("later events", f.SQL(later), "gift banned", "like counted")
	if reply := f.ask(http.MethodDelete, "/v1/admin/bans/user/cheat"+secret, "", http.StatusOK); !strings.Contains(reply, event.HashedPrefix) {
		t.Errorf("the ban that was lifted is %s", reply)
	}
	f.Settle()
	f.expect("later events, after the ban is lifted", f.SQL(later), "gift held", "like counted")
}
