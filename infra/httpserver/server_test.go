package httpserver_test

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/liverank/liverank/infra/httpserver"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) net.Listener {
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func start(ctx context.Context, t *testing.T, handler http.HandlerFunc) (*httpserver.Server, net.Addr) {
	l, server := listen(t), httpserver.New(handler)
	go func() { _ = server.Serve(ctx, l) }()
	return server, l.Addr()
}

func send(t *testing.T, to net.Addr, text string) *net.TCPConn {
	conn, err := net.DialTCP("tcp", nil, to.(*net.TCPAddr))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, text) // a refusal may come first
	return conn
}

// replies reads until the connection ends, and gives the body of each reply that has the header Echo.
func replies(conn net.Conn, method string) (all []string) {
	for reader := bufio.NewReader(conn); ; {
		reply, err := http.ReadResponse(reader, &http.Request{Method: method})
		if err != nil {
			return all
		}
		body, _ := io.ReadAll(reply.Body)
		if _ = reply.Body.Close(); reply.Header["Echo"] == nil {
			body = nil
		}
		all = append(all, fmt.Sprintf("%d %q %s", reply.StatusCode, reply.Header["Echo"], body))
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	w.Header()["Echo"] = append([]string{r.Method}, r.Header["X-Sent"]...)
	if r.URL.Path == "/refuse" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	body, err := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %.60q %.60q %.60q %d %d %.20s %v", r.Host, r.URL.Path, r.URL.RawPath, r.URL.RawQuery, r.ContentLength, len(body), body, err)
}

func TestRequestsAreAnsweredAsNetHTTPAnswersThem(t *testing.T) {
	_, ours := start(t.Context(), t, echo)
	l, reference := listen(t), &http.Server{Handler: http.HandlerFunc(echo), MaxHeaderBytes: 64 << 10}
	go func() { _ = reference.Serve(l) }()
	defer reference.Close()

	const rest, last = " HTTP/1.1\r\nHost: h\r\n", "GET /last HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n"
	sized := func(path string, declared int, body string) string {
		return fmt.Sprintf("POST %s%sContent-Length: %d\r\n\r\n%s", path, rest, declared, body)
	}
	long := strings.Repeat("x", 60<<10)
	for name, request := range map[string]string{
		"escapes and dots":       "GET /a%2Fb/../%7B//é?q=%zz+;" + rest + "x-sent: 1\r\nX-Sent: 2\r\n\r\n" + last,
		"a bad escape":           "GET /%zz" + rest + "Connection: close\r\n\r\n",
		"an absolute URL":        "GET http://h/a?b" + rest + "\r\n" + last,
		"HTTP/1.0":               "GET / HTTP/1.0\r\n\r\n",
		"HEAD":                   "HEAD /" + rest + "Connection: close\r\n\r\n",
		"a long URL":             "GET /?" + long + rest + "\r\n" + last,
		"too long a URL":         "GET /?" + long + long + rest + "\r\n",
		"no body":                "POST /" + rest + "\r\n" + last,
		"bodies":                 sized("/", 2, "{}") + sized("/", len(long), long) + last,
		"a form":                 "POST /" + rest + "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 2\r\n\r\n{}" + last,
		"chunks":                 "POST /" + rest + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n" + last,
		"100 Continue":           "POST /" + rest + "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n{}" + last,
		"two lengths":            "POST /" + rest + "Content-Length: 2\r\nContent-Length: 3\r\n\r\n{}" + last,
		"a request in a body":    sized("/refuse", len(long+last), long+last) + last,
		"a large body, refused":  sized("/refuse", 100*len(long), strings.Repeat(long, 20)),
		"cut short, a body":      sized("/", len(long)+1, long),
		"cut short, some chunks": "POST /" + rest + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			var got [2]string
			for i, server := range []net.Addr{ours, l.Addr()} {
				conn := send(t, server, request)
				if strings.HasPrefix(name, "cut short") {
					must(t, conn.CloseWrite())
				}
				got[i] = strings.Join(replies(conn, strings.Fields(request)[0]), "\n")
			}
			if got[0] != got[1] || got[0] == "" {
				t.Errorf("got\n%s\nand net/http gives\n%s", got[0], got[1])
			}
		})
	}
}

func TestARequestEndsWithItsCallerOrItsServer(t *testing.T) {
	serving, stop := context.WithCancel(t.Context())
	began, ended := make(chan struct{}), make(chan string)
	_, address := start(serving, t, func(_ http.ResponseWriter, r *http.Request) {
		began <- struct{}{}
		<-r.Context().Done()
		ended <- r.URL.Path
	})
	send(t, address, "GET /stays HTTP/1.1\r\nHost: h\r\n\r\n")
	<-began
	leaves := send(t, address, "GET /leaves HTTP/1.1\r\nHost: h\r\n\r\n")
	<-began
	must(t, leaves.Close())
	first := <-ended
	stop()
	if second := <-ended; first != "/leaves" || second != "/stays" {
		t.Errorf("%s ended, and then %s", first, second)
	}
}

func TestAShutdownAnswersWhatIsInHandAndLeavesWhatIsHijacked(t *testing.T) {
	serving, stop := context.WithCancel(t.Context())
	hijacked, inHand := make(chan net.Conn), make(chan struct{})
	server, address := start(serving, t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hijack" {
			conn, _, _ := http.NewResponseController(w).Hijack()
			hijacked <- conn
			return
		}
		inHand <- struct{}{}
		echo(w, r)
	})
	far := send(t, address, "GET /hijack HTTP/1.1\r\nHost: h\r\n\r\n")
	near := <-hijacked
	slow := send(t, address, "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n")
	<-inHand
	shut := make(chan error)
	go func() { shut <- server.Shutdown(t.Context()) }()
	_, err := io.WriteString(slow, "4\r\nlate\r\n0\r\n\r\n")
	if must(t, err); !strings.Contains(fmt.Sprint(replies(slow, http.MethodPost)), "late <nil>") {
		t.Error("the request in hand was not answered")
	}
	must(t, <-shut)
	stop()
	_, err = io.WriteString(near, "own")
	must(t, err)
	must(t, near.Close())
	if got, _ := io.ReadAll(far); string(got) != "own" {
		t.Errorf("the hijacked connection carried %q", got)
	}
}

func TestAConnectionThatIsAboutToBeClosedIsNotHijacked(t *testing.T) {
	serving, stop := context.WithCancel(t.Context())
	refused := make(chan error)
	_, address := start(serving, t, func(w http.ResponseWriter, _ *http.Request) {
		stop()
		_, _, err := http.NewResponseController(w).Hijack()
		refused <- err
	})
	if send(t, address, "GET / HTTP/1.1\r\nHost: h\r\n\r\n"); <-refused == nil {
		t.Error("the handler was given it")
	}
}

func TestAShutdownDoesNotLingerOnIdleConnections(t *testing.T) {
	server, address := start(t.Context(), t, echo)
	for range 200 { // lingering on each in turn would take 100 seconds
		conn := send(t, address, "POST /refuse HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\n{}")
		_, err := conn.Read(make([]byte, 1))
		must(t, err)
	}
	patience, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, cmp.Or(server.Shutdown(patience), patience.Err()))
}

// outOfFiles fails its first Accept.
type outOfFiles struct {
	net.Listener
	failed atomic.Bool
}

func (l *outOfFiles) Accept() (net.Conn, error) {
	if !l.failed.Swap(true) {
		return nil, syscall.EMFILE
	}
	return l.Listener.Accept()
}

func TestServingOutlastsALackOfFiles(t *testing.T) {
	l := &outOfFiles{Listener: listen(t)}
	go func() {
		_ = httpserver.New(http.HandlerFunc(echo)).Serve(t.Context(), l)
		_ = l.Close()
	}()
	if got := replies(send(t, l.Addr(), "GET / HTTP/1.0\r\n\r\n"), http.MethodGet); len(got) != 1 {
		t.Errorf("got %q", got)
	}
}
