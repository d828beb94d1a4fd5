package api

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/liverank/liverank/internal/serving/live"
)

// liveRoutes goes around huma, which loses the order of parameters and encodes a frame for each viewer.
func (s *server) liveRoutes() {
	op := liveOperation()
	s.api.OpenAPI().AddOperation(op)
	s.router.HandleFunc(op.Method+" "+op.Path, func(w http.ResponseWriter, r *http.Request) {
		if problem := s.serveViewer(w, r); problem != nil {
			writeProblem(w, problem)
		}
	})
}

func (s *server) serveViewer(w http.ResponseWriter, r *http.Request) huma.StatusError {
	request, problem := readLiveQuery(r.URL.RawQuery)
	if problem != nil {
		return problem
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	c := callerOf(r.Context())
	request.From, request.Trusted, request.Grants = from.Addr(), c.ReadsAll(), c.Grants
	if verifier, holder := s.Verifier, c.Caller; holder.Subject != "" { // the stream may outlive this server's configuration
		request.Ended = func() bool { return verifier.Ended(holder) != nil }
	}
	header := w.Header()
	viewer, err := s.Hub.Admit(r.Context(), request)
	switch {
	case errors.Is(err, live.ErrTooMany):
		header.Set("Connection", "close")
		header.Set("Retry-After", "5")
		return huma.Error429TooManyRequests(err.Error() + ": close one, or follow several boards on one")
	case errors.Is(err, live.ErrFull), errors.Is(err, live.ErrClosed):
		header.Set("Connection", "close")
		return huma.Error503ServiceUnavailable(err.Error() + ": try again shortly")
	case err != nil:
		return s.problemOf(r.Context(), err)
	}

	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
	if r.Method == http.MethodHead {
		viewer.Close()
		return nil
	}
	// Taking the connection frees the server's buffers and goroutine, which are most of what a viewer would cost.
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		viewer.Close()
		return huma.Error503ServiceUnavailable(live.ErrClosed.Error())
	}
	// The body ends with the connection, so frames need no chunking.
	header.Set("Connection", "close")
	header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	head := bytes.NewBufferString("HTTP/1.1 200 OK\r\n")
	_ = header.Write(head) // a buffer takes everything
	head.WriteString("\r\n")
	viewer.Attach(conn, head.Bytes())
	return nil
}

func liveOperation() *huma.Operation {
	text := &huma.Schema{Type: huma.TypeString}
	repeated := func(name string, item *huma.Schema, description string) *huma.Param {
		return &huma.Param{Name: name, In: "query", Explode: new(true), Description: description, Schema: &huma.Schema{Type: huma.TypeArray, Items: item}}
	}
	const belongs = " Each belongs to the board before it."
	return &huma.Operation{
		OperationID: "follow", Method: http.MethodGet, Path: "/v1/live", Tags: []string{"Live"}, Security: rolesOf("GET /v1/live").security(),
		Summary: "Follow a room and boards, as server-sent events",
		Parameters: []*huma.Param{
			{Name: "room", In: "query", Schema: text, Description: "The room whose reactions are sent, and its events: those of public types, and all for a token that may read the room."},
			repeated("board", text, fmt.Sprintf("Up to %d boards, whose present windows are sent.", live.MaxPages)),
			repeated("window", text, "Default: the board's first."+belongs),
			repeated("round", text, "A round's id. Default: the scope's that started last, and then each that follows."+belongs),
			repeated("scope", text, "Required on a board with per."+belongs),
			repeated("limit", &huma.Schema{Type: huma.TypeInteger, Minimum: new(1.0), Maximum: new(float64(live.MaxLimit))}, "Default: 20."+belongs),
			repeated("me", text, "A member whose entry is sent as the page's me, whatever its rank."+belongs),
		},
		Responses: map[string]*huma.Response{
			"200": {
				Description: "Frames named reactions (sums by type), event (one counted event) and board (a Page), with JSON as their data.",
				Content:     map[string]*huma.MediaType{"text/event-stream": {Schema: text}},
			},
			"default": {Description: "Error", Content: map[string]*huma.MediaType{
				"application/problem+json": {Schema: &huma.Schema{Ref: "#/components/schemas/ErrorModel"}},
			}},
		},
	}
}
