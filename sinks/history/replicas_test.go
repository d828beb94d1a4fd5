package history

import (
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/liverank/liverank/internal/teststores"
)

// The embedded ClickHouse cannot replicate, so this goes as far as its parser.
func TestTheSchemaOfAReplicatedDatabaseParsesAndReplicatesEveryTable(t *testing.T) {
	s, err := Connect(teststores.ClickHouseURL(t))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	migrations, err := loadMigrations(enginesFor("Replicated"))
	if err == nil {
		err = s.Migrate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range migrations {
		for _, statement := range m.statements {
			var parsed string
			if err := s.conn.QueryRow(t.Context(), "SELECT formatQuerySingleLine(?)", statement).Scan(&parsed); err != nil {
				t.Fatal(err)
			}
			if strings.HasPrefix(parsed, "CREATE TABLE") && !strings.Contains(parsed, "ENGINE = Replicated") {
				t.Errorf("not replicated: %s", parsed)
			}
		}
	}
}

func TestAnInsertWaitsItsTurnAndNoLonger(t *testing.T) {
	refusals := []error{&clickhouse.Exception{Code: 286}, &clickhouse.Exception{Code: 286}, &clickhouse.Exception{Code: unknownTable}, nil}
	calls := 0
	err := inTurn(t.Context(), func() error { calls++; return refusals[calls-1] })
	if calls != 3 || err == nil {
		t.Errorf("got %v after %d calls", err, calls)
	}
}
