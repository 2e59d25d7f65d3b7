package chrome

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"time"

	_ "modernc.org/sqlite" // the driver

	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/metric"
	"bench/osworld/internal/place"
	"bench/osworld/machine"
)

const (
	maxRows    = 1_000_000
	queryLimit = 30 * time.Second
)

func history(p getter.Dest) (getter.Getter, error) {
	return database(p, "SELECT url, title, last_visit_time FROM urls", func(string) string { return "Default/History" })
}

func cookies(p getter.Dest) (getter.Getter, error) {
	return database(p, "SELECT * FROM cookies", func(system string) string {
		if system == machine.SystemWindows {
			return "Default/Network/Cookies"
		}
		return "Default/Cookies"
	})
}

// database gives the rows that query finds in a file of the profile, each as a list.
func database(p getter.Dest, query string, name func(system string) string) (getter.Getter, error) {
	// Chrome does not save its databases when pkill ends it.
	late := &getter.Late{Paths: func(system string) []string { return place.Chrome.Paths(system, name(system))[:1] }}
	return getter.Getter{Needs: readsProfile, Late: late, Get: func(ctx context.Context, s *getter.State) (any, error) {
		copied, err := s.CopyFrom(ctx, place.Chrome, name(s.System), p.Dest)
		file, ok := copied.(metric.File)
		if !ok {
			return nil, err
		}
		rows, err := selectRows(ctx, string(file), query)
		if err == nil || getter.IsZero(err) {
			return rows, err
		}
		err = fmt.Errorf("reading Chrome's %s: %w", name(s.System), err)
		if info, unreadable := os.Stat(string(file)); unreadable == nil {
			err = damaged(ctx, s, name(s.System), info.Size(), err)
		}
		return nil, err
	}}, getter.CheckDest(p.Dest)
}

func selectRows(ctx context.Context, path, query string) ([]any, error) {
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	db, err := sql.Open("sqlite", place.SQLite(path, "mode=ro&immutable=1&_pragma=trusted_schema(off)"))
	if err != nil {
		return nil, err
	}
	defer db.Close()
	// A view could compute without end, where a table is bounded by its file.
	var views int
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_master WHERE type = 'view' AND lower(name) IN ('urls', 'cookies')`).Scan(&views); err != nil {
		return nil, err
	}
	if views > 0 {
		return nil, getter.Zerof("Chrome's database has a view in place of its table")
	}
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	all := []any{}
	for rows.Next() {
		if len(all) == maxRows {
			return nil, getter.Zerof("Chrome's database has more rows than the limit of %d", maxRows)
		}
		row, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i, value := range row {
			switch value := value.(type) {
			case []byte:
				row[i] = string(value)
			case time.Time: // the driver parses a column that is declared as a date
				row[i] = value.Format(time.DateTime)
			}
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
