package e2e

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liverank/liverank/internal/tests/testapp"
	"github.com/liverank/liverank/internal/tests/teststores"
)

func openTill(a *testapp.App) *till {
	a.Start()
	a.Settle()
	return newTill(a, 1)
}

func onCluster(t *testing.T) (*till, []*teststores.RedisServer) {
	nodes := teststores.Cluster(t, 3)
	return openTill(testapp.On(t, tillConfiguration, nodes[0], teststores.ClickHouseURL(t))), nodes
}

func TestSlotsMoveUnderLoad(t *testing.T) {
	t.Parallel()
	till, nodes := onCluster(t)
	till.during(func() {
		moved := map[int64]bool{}
		keys, err := nodes[0].Client().Keys(t.Context(), "*").Result()
		till.Must(err)
		for _, key := range append(keys, "till:0", "till:1", "till:2", "{control}") {
			if slot := nodes[0].Client().ClusterKeySlot(t.Context(), key).Val(); !moved[slot] {
				moved[slot] = true
				teststores.MoveSlot(t, nodes, int(slot))
			}
		}
	})
	till.balance()
}

func TestAClusterMasterFailsUnderLoad(t *testing.T) {
	t.Parallel()
	till, nodes := onCluster(t)
	replica := teststores.ClusterReplica(t, nodes, nodes[1])
	till.during(func() {
		till.Settle()
		nodes[1].Kill()
		replica.AwaitMaster()
	})
	till.resend()
	till.balance()
}

func TestEachShardInTurnFallsBehindTheOthers(t *testing.T) {
	t.Parallel()
	till, nodes := onCluster(t)
	for _, node := range nodes {
		client := node.Client()
		till.sell("u")
		till.Settle()
		till.Must(client.Save(t.Context()).Err())
		till.during(till.Settle)
		till.Settle()
		// History has what the node now loses, so no producer need send anything again.
		till.Must(client.Do(t.Context(), "debug", "reload", "nosave").Err())
		till.sell("u")
		till.balance()
	}
}

func TestASentinelFailoverLosesTheLastWrites(t *testing.T) {
	t.Parallel()
	a := testapp.New(t, tillConfiguration)
	replica := teststores.Replica(t, a.Redis)
	a.RedisURL = teststores.Sentinel(t, a.Redis)
	till := openTill(a)
	till.during(till.Settle)
	replica.Pause() // Sentinel would not promote one that knew for how long it had been cut off
	till.Must(a.Redis.Client().ClientKillByFilter(t.Context(), "type", "replica").Err())
	till.during(till.Settle)
	till.Settle()
	a.Redis.Kill()
	replica.Resume()
	till.during(replica.AwaitMaster)
	till.balance()
}

// The rule is the one that the manual gives.
func TestAnACLUserOverMutualTLS(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/how-to/deploy.md")
	_, rule, found := strings.Cut(string(page), "ACL SETUSER ")
	if err != nil || !found {
		t.Fatal("the page gives no rule:", err)
	}
	rule, _, _ = strings.Cut(rule, "\n")
	certificate, port := selfSigned(t), teststores.Port(t)
	a := testapp.New(t, tillConfiguration, fmt.Sprint("tls-port ", port), "tls-cert-file "+certificate, "tls-key-file "+certificate,
		"tls-ca-cert-file "+certificate, "user "+strings.ReplaceAll(rule, "'", "")+" ~till:* ~{till:*")
	files := url.Values{"tls_ca": {certificate}, "tls_cert": {certificate}, "tls_key": {certificate}}
	a.RedisURL = fmt.Sprintf("rediss://liverank:PASSWORD@127.0.0.1:%d?%s", port, files.Encode())
	till := openTill(a)
	till.during(till.Settle)
	stores := till.Stores()
	till.Must(stores.Rebuild(t.Context(), stores.Config.Boards, true, nil))
	till.balance()
	denied, err := a.Redis.Client().ACLLog(t.Context(), 5).Result()
	a.Must(err)
	for _, denial := range denied {
		t.Errorf("the rule denied %+v", denial)
	}
}

// selfSigned writes a certificate for loopback, and its key, to one file.
func selfSigned(t *testing.T) (path string) {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "liverank tests"
	certificate, err := x509.CreateCertificate(nil, template, template, public, private)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	path = filepath.Join(t.TempDir(), "loopback.pem")
	if err == nil {
		text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
		err = os.WriteFile(path, append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}
