package backup

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/schema"
	"github.com/liverank/liverank/windows/sqltext"
)

// insertBytes is how much text one insert takes. Inserts go in turn, as a replicated table takes only one at a time under a quorum.
const insertBytes = 32 << 20

// Restore loads a backup into a database that is missing or empty, or into which a restore was never finished.
// It writes nothing before it has checked every file.
func Restore(ctx context.Context, store *history.Store, folder string, progress Progress) (*Manifest, error) {
	m, err := readManifest(folder)
	if err != nil {
		return nil, err
	}
	r := &restorer{Manifest: m, store: store, folder: folder, progress: progress, tables: slices.Sorted(maps.Keys(m.Tables))}
	unfinished, err := r.checkDatabase(ctx)
	if err == nil {
		err = r.eachFile(ctx, "checking", func(_ string, file io.Reader) error {
			_, err := io.Copy(io.Discard, file)
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%w. Nothing was written", err)
	}
	if !unfinished {
		err = store.BeginRestore(ctx, m.Schema)
	}
	if err == nil {
		err = r.eachFile(ctx, "restoring", func(table string, file io.Reader) error { return r.load(ctx, table, file) })
	}
	if err == nil {
		err = r.checkRows(ctx)
	}
	if err == nil {
		err = store.EndRestore(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%w. Run the restore again", err)
	}
	return m, nil
}

type restorer struct {
	*Manifest
	store    *history.Store
	folder   string
	progress Progress
	tables   []string
}

// checkDatabase refuses a backup that this liverank has no schema for, and a database that holds anything.
func (r *restorer) checkDatabase(ctx context.Context) (unfinished bool, err error) {
	migrations, err := schema.Migrations(schema.Engines{})
	if err != nil {
		return false, err
	}
	last := slices.IndexFunc(migrations, func(m schema.Migration) bool { return m.Version == r.Schema })
	if last < 0 || !slices.Equal(schema.Tables(migrations[:last+1]), r.tables) {
		return false, fmt.Errorf("the backup has schema version %d, which this liverank does not know: restore it with the one that made it, or a later one", r.Schema)
	}
	version, unfinished, err := r.store.SchemaVersion(ctx)
	if err != nil || version == 0 {
		return false, err
	}
	var rows uint64
	p := sqltext.Params{}
	sql := "SELECT ifNull(sum(total_rows), 0) FROM system.tables WHERE database = currentDatabase() AND name IN " + p.Texts(schema.Tables(migrations))
	if err := r.store.Scan(ctx, "count history's rows", p, sql, &rows); err != nil {
		return false, err
	}
	if rows > 0 && !unfinished || version > r.Schema || unfinished && version != r.Schema {
		return false, fmt.Errorf("the ClickHouse database %s is in use, and a backup goes only into an empty one: name a new database, and start no worker on it first", r.store.Name())
	}
	return unfinished, nil
}

// eachFile has read take each table's file to its end, and then compares that with the manifest.
func (r *restorer) eachFile(ctx context.Context, doing string, read func(table string, file io.Reader) error) error {
	counted := &counter{ctx: ctx, report: func(done int64) { r.progress(doing, done, r.Total().Bytes) }}
	for _, table := range r.tables {
		file, err := os.Open(fileOf(r.folder, table))
		if err != nil {
			return fmt.Errorf("the backup is not whole: %w", err)
		}
		sum := sha256.New()
		if err := errors.Join(read(table, io.TeeReader(file, io.MultiWriter(sum, counted))), file.Close()); err != nil {
			return err
		}
		if fmt.Sprintf("%x", sum.Sum(nil)) != r.Tables[table].SHA256 {
			return fmt.Errorf("%s is damaged or cut short", file.Name())
		}
	}
	return nil
}

// counter reports the bytes that are written to it, until its context ends.
type counter struct {
	ctx    context.Context
	report func(done int64)
	done   int64
}

func (c *counter) Write(data []byte) (int, error) {
	c.done += int64(len(data))
	c.report(c.done)
	return len(data), c.ctx.Err()
}

func (r *restorer) load(ctx context.Context, table string, file io.Reader) error {
	if err := r.store.Exec(ctx, "empty "+table, nil, "TRUNCATE TABLE "+table); err != nil {
		return err
	}
	unpacked, err := zstd.NewReader(file)
	if err != nil {
		return err
	}
	defer unpacked.Close()
	lines := bufio.NewReader(unpacked)
	names, err := lines.ReadString('\n')
	if err != nil {
		return err
	}
	// A replicated table would drop a block that an unfinished restore had sent too.
	statement := "INSERT INTO " + table + " SETTINGS input_format_skip_unknown_fields = 0, insert_deduplicate = 0 FORMAT TSVWithNames\n" + names
	for {
		rows, err := readLines(lines)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := r.store.ExecOnce(ctx, "restore "+table, nil, statement+string(rows)); err != nil {
			return err
		}
	}
}

// checkRows notices a second restore, and an insert that ClickHouse finished for a killed one after its table was emptied.
func (r *restorer) checkRows(ctx context.Context) error {
	replacing, err := r.store.Texts(ctx, "list the tables that merge rows", nil,
		"SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%Replacing%'")
	if err != nil {
		return err
	}
	for _, table := range r.tables {
		var rows int64
		if err := r.store.Scan(ctx, "count the rows of "+table, nil, "SELECT toInt64(count()) FROM "+table, &rows); err != nil {
			return err
		}
		if want := r.Tables[table].Rows; rows != want && !slices.Contains(replacing, table) {
			return fmt.Errorf("%s has %d rows and the backup %d, so another restore has written to it too", table, rows, want)
		}
	}
	return nil
}

// readLines reads whole lines, until it has insertBytes or there are no more.
func readLines(lines *bufio.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(lines, insertBytes))
	if err != nil {
		return nil, err
	}
	rest, err := lines.ReadBytes('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return append(text, rest...), err
}
