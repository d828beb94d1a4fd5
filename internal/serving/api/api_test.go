package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/access"
	"github.com/liverank/liverank/internal/serving/intake"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/windows"
)

const (
	appToken   = "Bearer app-secret"
	adminToken = "Bearer admin-secret"
)

// backend stands in for everything behind the API, and remembers what it was asked.
type backend struct {
	handler http.Handler
	log     bytes.Buffer
	err     error

	page    ranking.PageRequest
	member  ranking.MemberRequest
	posted  []string
	traceID string
}

func newVerifier() *access.Verifier {
	v := access.NewVerifier(access.Credentials{AppToken: "app-secret", AdminToken: "admin-secret", Secrets: secrets}, slog.Default())
	v.Revoked.MarkKnown()
	return v
}

func newBackend(change ...func(*Options)) *backend {
	b := &backend{}
	o := Options{
		Boards: b, Intake: b, Ready: func(context.Context) error { return b.err },
		Verifier: newVerifier(), Version: "test", Log: slog.New(slog.NewTextHandler(&b.log, nil)),
	}
	for _, apply := range change {
		apply(&o)
	}
	b.handler = New(o)
	return b
}

func (b *backend) Boards(bool, access.Grants) []ranking.Board { return []ranking.Board{} }

func (b *backend) Page(_ context.Context, request ranking.PageRequest) (*ranking.Page, error) {
	b.page = request
	return &ranking.Page{Entries: []ranking.Entry{{Rank: 1, Member: "r1", Score: windows.Product(1e15+1, 1e9+1)}}}, b.err
}

func (b *backend) Member(_ context.Context, request ranking.MemberRequest) (*ranking.Place, error) {
	b.member = request
	return &ranking.Place{}, b.err
}

func (b *backend) Record(context.Context, ranking.RecordRequest) (*ranking.Record, error) {
	return &ranking.Record{}, b.err
}

func (b *backend) Scopes(context.Context, ranking.ScopesRequest) (*ranking.Scopes, error) {
	return &ranking.Scopes{}, b.err
}

func (b *backend) ScopeName(context.Context, ranking.Selector) (*ranking.ScopeName, error) {
	return &ranking.ScopeName{}, b.err
}

func (b *backend) Search(context.Context, ranking.SearchRequest) (*ranking.Page, error) {
	return &ranking.Page{}, b.err
}

func (b *backend) Rounds(context.Context, ranking.RoundsRequest) (*ranking.Rounds, error) {
	return &ranking.Rounds{}, b.err
}

func (b *backend) Post(_ context.Context, objects [][]byte, traceID string, wait bool) ([]intake.Receipt, error) {
	b.traceID = traceID
	receipts := make([]intake.Receipt, len(objects))
	for i, object := range objects {
		b.posted = append(b.posted, string(object))
		if i == 1 && errors.Is(b.err, intake.ErrPartlyStored) {
			continue
		}
		receipts[i] = intake.Receipt{Stream: "s", Entry: event.EntryID{Millis: 5, Seq: uint64(i)}}
		if wait && b.err == nil {
			receipts[i].Verdict = event.Counted
		}
	}
	return receipts, b.err
}

// call sends a request line such as "GET /healthz". headers holds names and values in turn.
func (b *backend) call(line, token, body string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Authorization", token)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	b.handler.ServeHTTP(w, r)
	return w
}

// expect checks a reply's status and text, and what every reply must have.
func expect(t *testing.T, w *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	body, header := w.Body.String(), w.Header()
	if w.Code != status || !strings.Contains(body, text) || strings.Contains(body, "$schema") || header.Get(traceHeader) == "" {
		t.Errorf("want %d with %q and a trace id, got %d %v %.300s", status, text, w.Code, header, body)
	}
	if status < 400 {
		return
	}
	var problem huma.ErrorModel
	if err := json.Unmarshal(w.Body.Bytes(), &problem); err != nil || problem.Status != status || !strings.Contains(problem.Detail, text) ||
		header.Get("Content-Type") != "application/problem+json" ||
		(status == 401) != (header.Get("WWW-Authenticate") != "") || (status == 503) != (header.Get("Retry-After") != "") {
		t.Errorf("not a whole problem about %q: %v %.300s", text, header, body)
	}
}

func TestParametersReachTheReader(t *testing.T) {
	b := newBackend()
	w := b.call("GET /v1/boards/income?window=1h/5m&scope=007&limit=5&offset=2&cursor=c&min=1&max=(9&me=a%2Bb&member=a,b&member=c%26d", appToken, "", "Accept", "text/html")
	expect(t, w, 200, `"score":1000000001000001000000001}`)
	want := ranking.PageRequest{
		Selector: ranking.Selector{Board: "income", Window: "1h/5m", Scope: "007", Trusted: true},
		Limit:    5, Offset: 2, Cursor: "c", Min: "1", Max: "(9", Me: "a+b", Members: []string{"a,b", "c&d"},
	}
	if !reflect.DeepEqual(b.page, want) {
		t.Errorf("got %+v", b.page)
	}
	for sent, want := range map[string]string{
		"2027-01-05T20:14:03+08:00":   "2027-01-05T20:14:03+08:00",
		"2027-01-05T20:14:03%2B08:00": "2027-01-05T20:14:03+08:00",
		"2027-01-05+20:14+0800":       "2027-01-05 20:14+0800",
		"2027-01-05+20:14":            "2027-01-05 20:14",
		"2027-01-05+20:14+-05:00+":    "2027-01-05 20:14 -05:00",
	} {
		if b.call("GET /v1/boards/income?at="+sent, "", ""); b.page.At != want || b.page.Trusted {
			t.Errorf("at=%s became %+v", sent, b.page.Selector)
		}
	}
}

func TestAnyMemberFitsInAPath(t *testing.T) {
	b := newBackend()
	paths := map[string]string{"%2E%2E": "..", "%2E": ".", "a:b%2F{c}": "a:b/{c}", "主播": "主播"}
	for _, member := range []string{"a:b/{c}", "主播🎤", "/", "a//b/", "../x", "100%", "%2F", "a b+c?#"} {
		paths[url.PathEscape(member)] = member
	}
	for path, member := range paths {
		expect(t, b.call("GET /v1/boards/income/members/"+path+"?around=2", "", ""), 200, `"behind":null`)
		if b.member.Member != member || b.member.Around != 2 {
			t.Errorf("%s became %+v", path, b.member)
		}
	}
}

func TestMistakesAreProblemsThatNameTheCause(t *testing.T) {
	b := newBackend()
	for _, c := range []struct {
		line   string
		status int
		says   string
	}{
		{"GET /docs", 404, "no route"},
		{"GET /v1/boards/income/", 404, "no route"},
		{"GET /v1/events", 405, "takes POST"},
		{"DELETE /v1/boards/income", 405, "takes GET, HEAD"},
		{"GET /v1/boards/income?windwo=day", 422, "did you mean window?"},
		{"GET /v1/boards/income?page=2", 422, "takes at, cursor"},
		{"GET /v1/boards?x=1", 422, "takes none"},
		{"GET /v1/boards/income?limit=1&limit=2", 422, "limit is given 2 times"},
		{"GET /v1/boards/income?limit=1001", 422, "limit: expected"},
		{"GET /v1/boards/income?limit=0", 422, "limit: expected"},
		{"GET /v1/boards/income?offset=x", 422, "offset: invalid"},
		{"GET /v1/boards/income?member=&member=a", 422, "member is empty"},
		{"GET /v1/boards/income?me=100%", 400, "percent-encode"},
	} {
		expect(t, b.call(c.line, "", ""), c.status, c.says)
	}
	for kind, status := range map[refusal.Kind]int{
		refusal.Invalid: 422, refusal.Unauthorized: 401, refusal.NotFound: 404, refusal.Conflict: 409, refusal.TooLarge: 413, refusal.Unavailable: 503,
	} {
		b.err = &refusal.Error{Kind: kind, Reason: "the reason"}
		expect(t, b.call("GET /v1/boards/income", "", ""), status, "the reason")
	}
}

func TestStoreErrorsAreHiddenAndLoggedOnce(t *testing.T) {
	b := newBackend()
	expect(t, b.call("GET /readyz", "", ""), 200, "ok")
	b.err = errors.New("dial tcp store.example:9000: refused")
	for _, line := range []string{"GET /v1/boards/income", "GET /v1/boards/income/members/a", "POST /v1/events", "GET /readyz"} {
		w := b.call(line, appToken, "{}")
		if expect(t, w, 503, ""); strings.Contains(w.Body.String(), "store.example") {
			t.Errorf("%s leaks: %s", line, w.Body)
		}
	}
	expect(t, b.call("GET /healthz", "", ""), 200, "ok")
	if strings.Count(b.log.String(), "store.example") != 1 {
		t.Errorf("log: %s", &b.log)
	}
}

func TestAProbeOfAFirstStartIsNoFailure(t *testing.T) {
	b := newBackend()
	b.err = errors.Join(ErrUnprepared, errors.New("no database"))
	for range 2 {
		expect(t, b.call("GET /readyz", "", ""), 503, "still being prepared")
	}
	if log := b.log.String(); strings.Contains(log, "WARN") || strings.Count(log, "no database") != 1 {
		t.Errorf("log: %s", log)
	}
}

func TestTraceIDs(t *testing.T) {
	const trace = "0123456789abcdef0123456789abcdef"
	b := newBackend()
	for _, c := range [][3]string{
		{"00-" + trace + "-0123456789abcdef-01", "mine", trace},
		{"01-" + trace + "-0123456789abcdef-01-more", "mine", trace},
		{"00-" + trace + "-0000000000000000-01", "mine", "mine"},
		{"junk", "order:17", "order:17"},
		{"", "<script>", ""},
		{"", strings.Repeat("x", 129), ""},
	} {
		got := b.call("POST /v1/events", appToken, "{}", "traceparent", c[0], traceHeader, c[1]).Header().Get(traceHeader)
		if fresh := c[2] == "" && len(got) == 32; got != b.traceID || got != c[2] && !fresh {
			t.Errorf("%q gave %q, and %q to the events", c, got, b.traceID)
		}
	}
}

func TestOpenAPIDescribesTheRoutes(t *testing.T) {
	w := newBackend().call("GET /openapi.json", "", "")
	for _, part := range []string{`"/v1/boards/{board}/members/{member}"`, `"/v1/events"`, `"name":"scope"`, `"as_of"`, `{"type":"null"}`, "every digit"} {
		expect(t, w, 200, part)
	}
}

func TestTheManualListsEveryRoute(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/api.md")
	if err != nil {
		t.Fatal(err)
	}
	for path := range newBackend().handler.(*server).api.OpenAPI().Paths {
		if !bytes.Contains(manual, []byte(" "+path+"`")) {
			t.Errorf("docs/reference/api.md does not list %s", path)
		}
	}
}

func TestAPanicIsAProblem(t *testing.T) {
	b := newBackend(func(o *Options) { o.Ready = func(context.Context) error { panic("oops") } })
	expect(t, b.call("GET /readyz", "", ""), 500, "log has the cause")
}

func TestABodyOfUnknownLengthIsCutOffAtTheLimit(t *testing.T) {
	b := newBackend()
	r := httptest.NewRequest(http.MethodPost, "/v1/events", io.MultiReader(strings.NewReader(strings.Repeat(" ", maxBatchBytes+1))))
	r.Header.Set("Authorization", appToken)
	w := httptest.NewRecorder()
	b.handler.ServeHTTP(w, r)
	expect(t, w, 413, "8 MiB")
}

func BenchmarkReadBoard(bench *testing.B) {
	b := newBackend()
	r := httptest.NewRequest(http.MethodGet, "/v1/boards/income?window=hour&limit=20", nil)
	bench.ReportAllocs()
	for bench.Loop() {
		b.handler.ServeHTTP(httptest.NewRecorder(), r)
	}
}
