package backup

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/tests/testhistory"
	"github.com/liverank/liverank/internal/tests/teststores"
)

func TestMain(m *testing.M) { teststores.Main(m) }

func quiet(string, int64, int64) {}

func TestBackup(t *testing.T) {
	from, folder := testhistory.NewStore(t), filepath.Join(t.TempDir(), "new")
	odd := testhistory.JudgedAs(testhistory.Gift(2, " {id:String} ", `\N`, "?$1@a", 1), event.Invalid, "", "\t\n\r\x00'\\")
	odd.Attrs = []event.Field{{Name: "raw", Value: "\xff\xfe\n"}, {}}
	testhistory.Archive(t, from, testhistory.Gift(1, "g", "小明", "r1", event.MaxValue), odd)
	_, err := Save(t.Context(), from, folder, quiet)
	testhistory.Check(t, err)

	to := testhistory.Connect(t, teststores.ClickHouseURL(t))
	refused := func(what string, err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", what, err, want)
		}
	}
	_, err = Save(t.Context(), from, folder, quiet)
	refused("a folder in use", err, "is not empty")
	_, err = Save(t.Context(), to, t.TempDir(), quiet)
	refused("no history", err, "nothing to back up")
	_, err = Restore(t.Context(), from, folder, quiet)
	refused("a database in use", err, "is in use")

	events, manifest := fileOf(folder, "event_rows"), filepath.Join(folder, manifestName)
	for _, c := range []struct {
		what, file string
		damage     func([]byte) []byte // nil to delete it
		want       string
	}{
		{"a missing table", events, nil, "not whole"},
		{"a table cut short", events, func(b []byte) []byte { return b[:len(b)-1] }, "damaged"},
		{"a flipped bit", events, func(b []byte) []byte { b[len(b)/2] ^= 1; return b }, "damaged"},
		{"no manifest", manifest, nil, "never finished"},
		{"a manifest cut short", manifest, func(b []byte) []byte { return b[:len(b)/2] }, "damaged"},
		{"an edited manifest", manifest, func(b []byte) []byte { return bytes.Replace(b, []byte(`"runs"`), []byte(`"rums"`), 1) }, "damaged"},
	} {
		whole, err := os.ReadFile(c.file)
		testhistory.Check(t, errors.Join(err, os.Remove(c.file)))
		if c.damage != nil {
			testhistory.Check(t, os.WriteFile(c.file, c.damage(bytes.Clone(whole)), 0o600))
		}
		_, err = Restore(t.Context(), to, folder, quiet)
		refused(c.what, err, c.want)
		testhistory.Check(t, os.WriteFile(c.file, whole, 0o600))
	}
	if version, _, err := to.SchemaVersion(t.Context()); version != 0 || err != nil {
		t.Fatalf("the refused backups have written schema %d, %v", version, err)
	}

	killed, kill := context.WithCancel(t.Context())
	_, err = Restore(killed, to, folder, func(doing string, done, total int64) {
		if doing == "restoring" && done > total*3/4 {
			kill()
		}
	})
	kill()
	refused("a restore that is killed", err, "Run the restore again")
	refused("a worker on half a backup", to.Migrate(t.Context()), "not yet wholly restored")

	_, err = Restore(t.Context(), to, folder, func(doing string, done, total int64) {
		if doing == "restoring" && done == total {
			testhistory.Check(t, to.Exec(t.Context(), "insert late", nil, "INSERT INTO event_rows SELECT * FROM event_rows"))
		}
	})
	refused("a late insert of the killed restore", err, "another restore has written")
	refused("a worker on doubled rows", to.Migrate(t.Context()), "not yet wholly restored")

	_, err = Restore(t.Context(), to, folder, quiet)
	testhistory.Check(t, errors.Join(err, to.Migrate(t.Context())))
	for _, sql := range []string{"SELECT hex(toString(tuple(*))) FROM event_rows ORDER BY ts", "SELECT toString(tuple(*)) FROM committed"} {
		testhistory.ExpectRows(t, to, sql, testhistory.QueryRows(t, from, sql)...)
	}
}
