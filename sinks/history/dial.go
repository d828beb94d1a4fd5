package history

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// dialer mends two habits of the driver: it ignores the context while it connects, and its read timeout
// bounds a whole query, however steadily rows arrive.
type dialer struct {
	timeout time.Duration // to connect to one host
	silence time.Duration // for one read or write
}

func (d dialer) install(options *clickhouse.Options) {
	options.DialTimeout = d.timeout * time.Duration(len(options.Addr))
	options.ReadTimeout = 365 * 24 * time.Hour
	options.DialStrategy = func(ctx context.Context, id int, options *clickhouse.Options, dial clickhouse.Dial) (clickhouse.DialResult, error) {
		return clickhouse.DefaultDialStrategy(ctx, id, options, d.interruptible(dial))
	}
}

// interruptible closes the socket if the context ends before the handshake does.
func (d dialer) interruptible(dial clickhouse.Dial) clickhouse.Dial {
	return func(ctx context.Context, addr string, shared *clickhouse.Options) (clickhouse.DialResult, error) {
		ctx, cancel := context.WithTimeout(ctx, d.timeout)
		defer cancel()
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return clickhouse.DialResult{}, err
		}
		keep := context.AfterFunc(ctx, func() { _ = socket.Close() })

		options := *shared
		options.DialContext = func(context.Context, string) (net.Conn, error) { return d.wrap(socket, addr, shared.TLS), nil }
		result, err := dial(ctx, addr, &options)
		if !keep() {
			err = fmt.Errorf("ClickHouse at %s did not answer: %w", addr, ctx.Err())
		}
		if err != nil {
			_ = socket.Close()
		}
		return result, err
	}
}

func (d dialer) wrap(socket net.Conn, addr string, secure *tls.Config) net.Conn {
	if tcp, ok := socket.(*net.TCPConn); ok {
		socket = watchedConn{TCPConn: tcp, silence: d.silence}
	}
	if secure == nil {
		return socket
	}
	if secure.ServerName == "" {
		secure = secure.Clone()
		secure.ServerName, _, _ = net.SplitHostPort(addr)
	}
	return tls.Client(socket, secure)
}

// watchedConn closes itself when ClickHouse, which reports a running query's progress, falls silent.
type watchedConn struct {
	*net.TCPConn
	silence time.Duration
}

func (c watchedConn) Read(buffer []byte) (int, error)  { return c.watch(c.TCPConn.Read, buffer) }
func (c watchedConn) Write(buffer []byte) (int, error) { return c.watch(c.TCPConn.Write, buffer) }

func (c watchedConn) watch(transfer func([]byte) (int, error), buffer []byte) (int, error) {
	timer := time.AfterFunc(c.silence, func() { _ = c.Close() })
	n, err := transfer(buffer)
	if !timer.Stop() {
		err = fmt.Errorf("ClickHouse was silent for %s", c.silence)
	}
	return n, err
}
