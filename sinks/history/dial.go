package history

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

var errNoDatabase = errors.New("the database does not exist")

// dialer mends two habits of the driver: it ignores the context while it connects, and its read timeout
// bounds a whole query, however steadily rows arrive.
//
// It also spares ClickHouse's embedded library, which aborts when a handshake goes wrong: it never logs in
// to a database that is missing, and lets a handshake finish even when nobody waits for it any more.
type dialer struct {
	timeout time.Duration // how long to wait for one host
	silence time.Duration // how long one read or write may take
}

func (d dialer) install(options *clickhouse.Options) {
	options.DialTimeout = d.timeout * time.Duration(len(options.Addr))
	options.ReadTimeout = 365 * 24 * time.Hour
	options.DialStrategy = func(ctx context.Context, id int, options *clickhouse.Options, dial clickhouse.Dial) (clickhouse.DialResult, error) {
		return clickhouse.DefaultDialStrategy(ctx, id, options,
			func(ctx context.Context, addr string, options *clickhouse.Options) (clickhouse.DialResult, error) {
				return d.connect(ctx, addr, *options, dial)
			})
	}
}

func (d dialer) connect(ctx context.Context, addr string, options clickhouse.Options, dial clickhouse.Dial) (clickhouse.DialResult, error) {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	var result clickhouse.DialResult
	if options.Auth.Database != "" {
		options.Addr = []string{addr}
		if err := requireDatabase(ctx, options); err != nil {
			return result, err
		}
	}
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return result, err
	}
	options.DialTimeout = d.silence
	options.DialContext = func(context.Context, string) (net.Conn, error) { return d.wrap(socket, addr, options.TLS), nil }

	done := make(chan error)
	go func() {
		var err error
		if result, err = dial(ctx, addr, &options); err != nil {
			_ = socket.Close()
		}
		select {
		case done <- err:
		case <-ctx.Done():
			_ = socket.Close()
		}
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return clickhouse.DialResult{}, fmt.Errorf("ClickHouse at %s did not answer: %w", addr, ctx.Err())
	}
}

func requireDatabase(ctx context.Context, options clickhouse.Options) error {
	return fromOutside(ctx, options, "EXISTS DATABASE", func(ctx context.Context, conn driver.Conn, sql string) error {
		var exists uint8
		if err := conn.QueryRow(ctx, sql).Scan(&exists); err != nil || exists == 1 {
			return err
		}
		return fmt.Errorf("%w: %s", errNoDatabase, options.Auth.Database)
	})
}

// fromOutside runs a command on the database of options, over a connection that is not logged in to it.
func fromOutside(ctx context.Context, options clickhouse.Options, command string, run func(context.Context, driver.Conn, string) error) error {
	p := params{}
	sql := command + " " + p.add("Identifier", options.Auth.Database)
	options.Auth.Database = ""
	conn, err := clickhouse.Open(&options)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return run(p.bind(ctx), conn, sql)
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
