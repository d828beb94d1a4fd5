package teststores

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/ClickHouse/clickhouse-go/v2" // the driver of database/sql

	"github.com/liverank/liverank/internal/tools/devstack"
)

// ClickHouseServer is a ClickHouse of one test's own.
type ClickHouseServer struct {
	*process
	URL string // clickhouse://..., naming a database that is not created yet
}

// ClickHouse starts an empty ClickHouse, which ends with the test. A test that will not
// kill or pause it is quicker with ClickHouseURL.
func ClickHouse(t testing.TB) *ClickHouseServer {
	t.Helper()
	store := NewClickHouse(t)
	return &ClickHouseServer{process: startProcess(t, store.Start), URL: store.URL("liverank")}
}

// NewClickHouse describes a ClickHouse of the test's own and starts nothing, for a test that first adds to its configuration.
func NewClickHouse(t testing.TB) devstack.ClickHouse {
	t.Helper()
	store, err := describeClickHouse(t.TempDir(), Port(t), Port(t))
	must(t, err)
	return store
}

// ClickHouseURL names a new database, not created yet, on a server that the package's tests share.
func ClickHouseURL(t testing.TB) string {
	t.Helper()
	store, err := sharedClickHouse()
	must(t, err)
	name := fmt.Sprint("liverank_", sharedDatabases.Add(1))
	t.Cleanup(func() { // idle tables cost the server time too
		db, err := sql.Open("clickhouse", store.URL(name))
		must(t, err)
		defer db.Close()
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_, _ = db.ExecContext(ctx, "DROP DATABASE "+name) // the test may not have created it
	})
	return store.URL(name)
}

// describeClickHouse gives the user the rights that it has under `liverank dev`, so that
// a query which needs more fails in a test first.
func describeClickHouse(folder string, port, httpPort int) (devstack.ClickHouse, error) {
	if !mainRuns {
		return devstack.ClickHouse{}, errors.New("add this to the package: func TestMain(m *testing.M) { teststores.Main(m) }")
	}
	program, err := devstack.FindClickHouse(context.Background())
	return devstack.ClickHouse{
		Program: program, Folder: folder, Port: port, HTTPPort: httpPort,
		Password: rand.Text(), Databases: "liverank*",
	}, err
}

var (
	sharedDatabases atomic.Int64
	stopShared      = func() {}
)

// sharedClickHouse is started by the first test that asks for it.
var sharedClickHouse = sync.OnceValues(func() (store devstack.ClickHouse, err error) {
	port, claim, portErr := claimPort()
	httpPort, httpClaim, httpErr := claimPort()
	folder, err := os.MkdirTemp("", "liverank-clickhouse-")
	if err = errors.Join(portErr, httpErr, err); err != nil {
		return store, err
	}
	var server *devstack.Server
	stopShared = func() {
		if server != nil {
			server.Kill()
		}
		_ = errors.Join(os.RemoveAll(folder), claim.Close(), httpClaim.Close())
	}
	if store, err = describeClickHouse(folder, port, httpPort); err == nil {
		err = useOneThread(folder)
	}
	if err == nil {
		server, err = store.Start(context.Background())
	}
	return store, err
})

// useOneThread spares the many small queries of tests a fifth of their time. A test's own server has all its threads.
func useOneThread(folder string) error {
	const profile = "<clickhouse><profiles><default><max_threads>1</max_threads></default></profiles></clickhouse>"
	users := filepath.Join(folder, "users.d")
	return errors.Join(os.Mkdir(users, 0o700), os.WriteFile(filepath.Join(users, "threads.xml"), []byte(profile), 0o600))
}
