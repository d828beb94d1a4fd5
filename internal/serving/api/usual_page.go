package api

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/liverank/liverank/internal/serving/ranking"
)

// usualPage is middleware that answers the request that crowds send, for which huma's reflection would cost more than the read does.
// It leaves any other parameter, and every mistake, to huma's handler.
func (s *server) usualPage(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	in := pageInput{TableInput: TableInput{Board: r.PathValue("board")}, Limit: ranking.DefaultLimit, IfNoneMatch: r.Header.Get("If-None-Match")}
	if in.readUsual(r.URL.RawQuery) {
		s.writePage(w, r, &in)
	} else {
		next(ctx)
	}
}

func (s *server) writePage(w http.ResponseWriter, r *http.Request, in *pageInput) {
	header := w.Header()
	out, err := s.readPage(r.Context(), in)
	if err != nil {
		header.Set("Cache-Control", neverCached)
		writeProblem(w, s.problemOf(r.Context(), err))
		return
	}
	values := []string{cmp.Or(out.CacheControl, neverCached), out.ETag, out.Vary}
	if header["Cache-Control"] = values[:1:1]; out.ETag != "" {
		header["Etag"], header["Vary"] = values[1:2:2], values[2:]
	}
	if out.Status != http.StatusOK {
		w.WriteHeader(out.Status)
		return
	}
	header["Content-Type"] = jsonType
	_ = jsonFormat.Marshal(w, out.Body) // it fails only if the caller has gone
}

var jsonType = []string{"application/json"}

// readUsual reports whether a query has only the usual parameters, each once and well formed.
func (in *pageInput) readUsual(query string) bool {
	var limit string
	for pair := range strings.SplitSeq(query, "&") {
		var into *string
		name, escaped, _ := strings.Cut(pair, "=")
		switch name {
		case "window":
			into = &in.Window
		case "scope":
			into = &in.Scope
		case "me":
			into = &in.Me
		case "limit":
			into = &limit
		default:
			return query == ""
		}
		value, _ := url.QueryUnescape(escaped)
		if *into != "" || value == "" || strings.Contains(escaped, ";") {
			return false
		}
		*into = value
	}
	if limit != "" {
		in.Limit, _ = strconv.ParseInt(limit, 10, 64)
	}
	return 1 <= in.Limit && in.Limit <= ranking.MaxLimit
}
