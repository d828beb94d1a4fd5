package httpserver

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

// exchange is one request's body and its http.ResponseWriter.
type exchange struct {
	fast    *fasthttp.RequestCtx
	conn    *conn
	in, out http.Header
	status  int
	unread  int // of the body, or chunked until its end
}

// chunked is the length of a body that does not tell it, in fasthttp as in net/http.
const chunked = -1

var exchanges = sync.Pool{New: func() any { return &exchange{in: http.Header{}, out: http.Header{}} }}

func bodyLength(head *fasthttp.RequestHeader) int {
	if length := head.ContentLength(); length >= chunked {
		return length
	}
	return 0
}

func serve(handler http.Handler, c *fasthttp.RequestCtx) {
	x := exchanges.Get().(*exchange)
	defer x.recycle()
	x.fast, x.conn, x.unread = c, c.Conn().(*conn), bodyLength(&c.Request.Header)
	request, err := x.request()
	if err != nil {
		c.Error("400 Bad Request: the URL is not valid", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	x.conn.watch(cancel)
	handler.ServeHTTP(x, request.WithContext(ctx))
	x.conn.watch(nil)
	if x.conn.midway = x.unread != 0; x.conn.hijacked {
		c.SetConnectionClose()
		return
	}
	head := &c.Response.Header
	head.SetStatusCode(cmp.Or(x.status, http.StatusOK))
	head.DisableNormalizing()
	for name, values := range x.out {
		for _, value := range values {
			head.Add(name, value)
		}
	}
}

// request copies all its text, as fasthttp uses its buffers again.
func (x *exchange) request() (r http.Request, err error) {
	head := &x.fast.Request.Header
	if x.conn.remote == "" {
		x.conn.remote = x.conn.RemoteAddr().String()
	}
	r = http.Request{
		Method: string(head.Method()), RequestURI: string(head.RequestURI()), Host: string(head.Host()), RemoteAddr: x.conn.remote,
		Header: x.in, Body: x, ContentLength: int64(x.unread),
	}
	for name, value := range head.All() {
		if string(name) != "Host" {
			x.in[string(name)] = append(x.in[string(name)], string(value))
		}
	}
	r.URL, err = url.ParseRequestURI(r.RequestURI)
	return r, err
}

func (x *exchange) recycle() {
	clear(x.in)
	clear(x.out)
	*x = exchange{in: x.in, out: x.out}
	exchanges.Put(x)
}

// Read tells a body that was cut short from a whole one, which fasthttp does not.
func (x *exchange) Read(into []byte) (int, error) {
	if x.unread == 0 {
		return 0, io.EOF
	}
	n, err := x.fast.RequestBodyStream().Read(into)
	if x.unread != chunked {
		x.unread -= n
	}
	if err != io.EOF {
		return n, err
	}
	if x.unread > 0 {
		return n, io.ErrUnexpectedEOF
	}
	x.unread = 0
	return n, io.EOF
}

func (*exchange) Close() error { return nil }

func (x *exchange) Header() http.Header { return x.out }

func (x *exchange) WriteHeader(status int) { x.status = cmp.Or(x.status, status) }

func (x *exchange) Write(data []byte) (int, error) {
	x.WriteHeader(http.StatusOK)
	return x.fast.Write(data)
}

// Hijack gives no buffers, so anything that the caller sent after its request may be lost.
func (x *exchange) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	// Its taker may write to the socket by number, so nothing else may be about to close it.
	if x.conn.hijacked = true; !x.conn.forget() {
		return nil, nil, net.ErrClosed
	}
	return x.conn.Conn, nil, x.conn.SetDeadline(time.Time{})
}
