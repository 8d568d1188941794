package history

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver

	"berth.dev/berth/internal/text"
)

const (
	// applicationID spells "brth" in the file's header, and format is the version of schema.sql.
	applicationID = 0x62727468
	format        = 1
)

//go:embed schema.sql
var schema string

// A File is a history on disk. It is safe for concurrent use.
type File struct {
	path string
	db   *sql.DB
}

// Files returns a history's path, and those that SQLite keeps beside it.
func Files(path string) []string { return []string{path, path + "-wal", path + "-shm"} }

// Open is for reading, which a recorder may go on beside.
func Open(ctx context.Context, path string) (*File, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, fmt.Errorf("%s: it is a folder, and a history is a file", text.Printable(path))
	}
	f, err := connect(path, "mode=ro")
	if err != nil {
		return nil, err
	}
	if err := f.checkFormat(ctx); err != nil {
		return nil, errors.Join(f.fault(err), f.Close())
	}
	return f, nil
}

// OpenToRecord makes the file if there is none. It writes nothing to one that is damaged, newer or another program's.
func OpenToRecord(ctx context.Context, path string) (*File, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || (err == nil && info.Size() == 0) {
		if err := create(ctx, path); err != nil {
			return nil, err
		}
	}
	f, err := Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.fault(f.checkPages(ctx)), f.Close()); err != nil {
		return nil, err
	}
	return connect(path, "mode=rw&_pragma=synchronous(FULL)&_pragma=journal_size_limit(16777216)")
}

// create gives the file its name only once it is whole, so that a kill leaves no half of one.
func create(ctx context.Context, path string) error {
	draft := path + ".new"
	for _, stale := range append(Files(path)[1:], draft, draft+"-journal") {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	f, err := connect(draft, "mode=rw")
	if err != nil {
		return err
	}
	_, err = f.db.ExecContext(ctx, fmt.Sprintf("BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT; PRAGMA journal_mode = WAL", schema, applicationID, format))
	if err := errors.Join(f.fault(err), f.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func connect(path, options string) (*File, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: absolute, RawQuery: options + "&_pragma=busy_timeout(10000)"}
	db, err := sql.Open("sqlite", address.String())
	return &File{path, db}, err
}

// Close ends its use.
func (f *File) Close() error { return f.fault(f.db.Close()) }

// fault names the file in an error, which may be nil.
func (f *File) fault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", text.Printable(f.path), err)
}

func (f *File) checkFormat(ctx context.Context) error {
	var id, version int
	switch err := f.db.QueryRowContext(ctx, "SELECT * FROM pragma_application_id, pragma_user_version").Scan(&id, &version); {
	case err != nil:
		return fmt.Errorf("it cannot be read as a history: %w", err)
	case id != applicationID:
		return errors.New("it is not a history that berth record made")
	case version != format:
		return fmt.Errorf("its format is %d, and this berth reads %d; use a newer one", version, format)
	default:
		return nil
	}
}

func (f *File) checkPages(ctx context.Context) error {
	var verdict string
	if err := f.db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil || verdict != "ok" {
		return fmt.Errorf("it is damaged: %w", cmp.Or(err, errors.New(text.Quote(verdict))))
	}
	return nil
}

// each calls scan for each row of a query.
func (f *File) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := f.db.QueryContext(ctx, query, args...)
	if err != nil {
		return f.fault(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return f.fault(err)
		}
	}
	return f.fault(rows.Err())
}

// period returns the time that the file covers.
func (f *File) period(ctx context.Context) (since, until Millis, err error) {
	err = f.db.QueryRowContext(ctx, "SELECT since, until FROM period").Scan(&since, &until)
	return since, until, f.fault(err)
}
