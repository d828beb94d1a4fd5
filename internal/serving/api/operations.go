package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

var errOnReplica = huma.NewError(http.StatusMisdirectedRequest,
	"this server reads from a Redis replica and takes no writes: nothing was stored, so send the request to a server beside the master")

// group is operations that have one tag.
type group struct {
	*server
	tag string
}

// operation describes a route whose pattern is such as "GET /v1/boards".
func operation(pattern, id, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary}
}

// handle adds an operation, and returns its entry in the OpenAPI document.
// It is closed until routeRoles has an entry for it.
func handle[I, O any](g group, op huma.Operation, handler func(context.Context, *I) (*O, error)) *huma.Operation {
	op.Tags, op.Security = []string{g.tag}, rolesOf(op.Method+" "+op.Path).security()
	var known parameters
	writesHome := op.Method != http.MethodGet && (op.OperationID != postEventsID || !g.HasInbox)
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		w.Header().Set("Cache-Control", neverCached)
		problem := known.check(r.URL.RawQuery)
		if problem == nil && writesHome && g.OnReplica != nil && g.OnReplica() {
			problem = errOnReplica
		}
		if problem != nil {
			writeProblem(w, problem)
			return
		}
		next(ctx)
	})

	huma.Register(g.api, op, func(ctx context.Context, input *I) (*O, error) {
		output, err := handler(ctx, input)
		if err != nil {
			return nil, g.problemOf(ctx, err)
		}
		return output, nil
	})
	path := g.api.OpenAPI().Paths[op.Path]
	added := map[string]*huma.Operation{http.MethodGet: path.Get, http.MethodPost: path.Post, http.MethodPut: path.Put, http.MethodDelete: path.Delete}[op.Method]
	known = parametersOf(added)
	return added
}

type reply[T any] struct{ Body T }

// handleJSON is handle for an operation that answers 200 with a JSON body.
func handleJSON[I, Body any](g group, op huma.Operation, handler func(context.Context, *I) (Body, error)) {
	handle(g, op, func(ctx context.Context, input *I) (*reply[Body], error) {
		body, err := handler(ctx, input)
		return &reply[Body]{body}, err
	})
}
