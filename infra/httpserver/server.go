// Package httpserver serves an http.Handler with fasthttp, under which a small page costs a third less than under net/http.
//
// Handlers see net/http's types and keep its guarantees: a request's context ends when its caller leaves, no more than
// 8 KiB of a body is read before the handler asks, one that is cut short is an error, and a connection can be hijacked.
// fasthttp's own adaptor lacks the first two, and starts a goroutine for each request.
// A reply is sent whole, once the handler has returned.
package httpserver

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"
)

// These keep slow or oversized requests from tying the server up.
const (
	headTimeout  = 10 * time.Second
	bodyTimeout  = 60 * time.Second
	writeTimeout = 90 * time.Second
	idleTimeout  = 120 * time.Second
	mostHead     = 68 << 10 // the URL and headers may have 64 KiB, and this leaves room for a proxy's
)

// Server serves one listener.
type Server struct{ fast fasthttp.Server }

// New makes a Server. The handler must not panic.
func New(handler http.Handler) *Server {
	return &Server{fasthttp.Server{
		Handler:     func(c *fasthttp.RequestCtx) { serve(handler, c) },
		ReadTimeout: headTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout, ReadBufferSize: mostHead,
		HeaderReceived: func(head *fasthttp.RequestHeader) (config fasthttp.RequestConfig) {
			if bodyLength(head) != 0 {
				config.ReadTimeout = bodyTimeout
			}
			return config
		},
		ConnState: func(c net.Conn, state fasthttp.ConnState) {
			if state == fasthttp.StateIdle { // what was left of a body has been read, so a shutdown need not linger for it
				c.(*conn).midway = false
			}
		},
		StreamRequestBody: true, DisablePreParseMultipartForm: true, CloseOnShutdown: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true,
		Logger: silent{},
	}}
}

// silent is fasthttp's log, which tells only of bad requests and hijacked connections, and may quote tokens.
type silent struct{}

func (silent) Printf(string, ...any) {}

// Serve returns nil once the listener, which must be TCP's, is closed.
// When ctx ends, so do all its connections but the hijacked ones.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	return s.fast.Serve(&listener{Listener: l, serving: ctx})
}

// Shutdown closes the listener, and waits for the requests in hand until ctx ends.
func (s *Server) Shutdown(ctx context.Context) error { return s.fast.ShutdownWithContext(ctx) }
