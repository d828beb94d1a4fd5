package teststores

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/liverank/liverank/internal/tools/devstack"
)

// Replica starts a replica of master, and returns once it is in step.
func Replica(t testing.TB, master *RedisServer) *RedisServer {
	t.Helper()
	must(t, master.Client().ConfigSet(context.Background(), "repl-diskless-sync-delay", "0").Err())
	replica := Redis(t, "replicaof "+master.hostAndPort())
	replica.await("master_link_status:up", "info", "replication")
	return replica
}

// Sentinel watches master and its one replica, and returns the redis-sentinel:// URL once it knows both.
func Sentinel(t testing.TB, master *RedisServer) string {
	t.Helper()
	program, err := devstack.FindRedis(context.Background())
	must(t, err)
	// Redis is a sentinel when it is called by this name.
	store := devstack.Redis{Program: filepath.Join(t.TempDir(), "redis-sentinel"), Folder: t.TempDir(), Port: Port(t), Settings: []string{
		"sentinel monitor boards " + master.hostAndPort() + " 1", "sentinel down-after-milliseconds boards 5000", "sentinel failover-timeout boards 5000",
	}}
	must(t, os.Symlink(program, store.Program))
	sentinel := &RedisServer{process: startProcess(t, store.Start), Addr: devstack.Loopback(store.Port)}
	sentinel.await("slaves=1", "info", "sentinel")
	return "redis-sentinel://" + sentinel.Addr + "/boards"
}

// AwaitMaster returns once a replica has been promoted.
func (r *RedisServer) AwaitMaster() {
	r.t.Helper()
	r.await("role:master", "info", "replication")
}

func (r *RedisServer) hostAndPort() string {
	host, port, _ := net.SplitHostPort(r.Addr)
	return host + " " + port
}
