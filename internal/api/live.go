package api

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/live"
)

// LiveOptions is what viewers are served from.
type LiveOptions struct{ Hub *live.Hub }

var liveParameters = parameters{"room": false, "board": true, "window": true, "scope": true, "limit": true}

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
	visit := visitOf(r.Context())
	if problem := s.tokens.admit(visit.role, publicRole); problem != nil {
		return problem
	}
	request, problem := readLiveQuery(r.URL.RawQuery)
	if problem != nil {
		return problem
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	request.From, request.Trusted = from.Addr(), visit.trusted()
	header := w.Header()
	viewer, err := s.Live.Hub.Admit(r.Context(), request)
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
	// Taking the connection frees net/http's buffers and goroutines, which are most of what a viewer would cost.
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		viewer.Close()
		return huma.NewError(http.StatusHTTPVersionNotSupported, "this route needs HTTP/1.1")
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

func badLiveQuery(format string, values ...any) huma.StatusError {
	return huma.Error422UnprocessableEntity(fmt.Sprintf(format, values...))
}

// readLiveQuery gives each window, scope and limit to the board before it, or else to the first.
func readLiveQuery(query string) (request live.Request, problem huma.StatusError) {
	if _, err := url.ParseQuery(query); err != nil {
		return request, liveParameters.check(query)
	}
	var page live.Page
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // ParseQuery has accepted both
		value, _ = url.QueryUnescape(value)
		_, known := liveParameters[name]
		switch value = strings.TrimSpace(value); {
		case !known && pair != "":
			problem = badLiveQuery("there is no parameter %.60q: %s", name, liveParameters.hint(name))
		case value == "":
		case name == "room":
			problem = setRoom(&request, value)
		case name == "board":
			if page.Board != "" {
				request.Pages, page = append(request.Pages, page), live.Page{}
			}
			page.Board = value
		default:
			problem = setOnPage(&page, name, value)
		}
		if problem != nil {
			return request, problem
		}
	}
	switch {
	case page.Board != "":
		request.Pages = append(request.Pages, page)
	case page != live.Page{}:
		return request, badLiveQuery("window, scope and limit belong to a board: name one in board")
	case request.Room == "":
		return request, badLiveQuery("there is nothing to follow: give a room, a board or both")
	}
	if len(request.Pages) > live.MaxPages {
		return request, badLiveQuery("board is given %d times: a connection follows at most %d", len(request.Pages), live.MaxPages)
	}
	return request, nil
}

func setRoom(request *live.Request, room string) huma.StatusError {
	switch {
	case request.Room != "":
		return badLiveQuery("room is given twice: a connection follows one")
	case len(room) > event.MaxIDBytes || !utf8.ValidString(room):
		return badLiveQuery("room is not an id, which is UTF-8 of at most %d bytes", event.MaxIDBytes)
	}
	request.Room = room
	return nil
}

func setOnPage(page *live.Page, name, value string) huma.StatusError {
	switch {
	case name == "window" && page.Window == "":
		page.Window = value
	case name == "scope" && page.Scope == "":
		page.Scope = value
	case name == "limit" && page.Limit == 0:
		if page.Limit, _ = strconv.ParseInt(value, 10, 64); page.Limit < 1 || page.Limit > live.MaxLimit {
			return badLiveQuery("limit must be from 1 to %d, not %.20q", live.MaxLimit, value)
		}
	default:
		return badLiveQuery("%s is given twice for one board: write each after the board that it belongs to", name)
	}
	return nil
}

func liveOperation() *huma.Operation {
	text := &huma.Schema{Type: huma.TypeString}
	repeated := func(name string, item *huma.Schema, description string) *huma.Param {
		return &huma.Param{Name: name, In: "query", Explode: new(true), Description: description, Schema: &huma.Schema{Type: huma.TypeArray, Items: item}}
	}
	const belongs = " Each belongs to the board before it."
	return &huma.Operation{
		OperationID: "follow", Method: http.MethodGet, Path: "/v1/live", Tags: []string{"Live"}, Security: publicRole.security(),
		Summary: "Follow a room and boards, as server-sent events",
		Parameters: []*huma.Param{
			{Name: "room", In: "query", Schema: text, Description: "The room whose reactions and events are sent."},
			repeated("board", text, fmt.Sprintf("Up to %d boards, whose present windows are sent.", live.MaxPages)),
			repeated("window", text, "Default: the board's first."+belongs),
			repeated("scope", text, "Required on a board with per."+belongs),
			repeated("limit", &huma.Schema{Type: huma.TypeInteger, Minimum: new(1.0), Maximum: new(float64(live.MaxLimit))}, "Default: 20."+belongs),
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
