package setup

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the driver

	"bench/osworld/internal/place"
	"bench/osworld/machine"
)

// historySchema is the part of Chrome's History, in its format 70, that holds
// visits. Chrome adds the other tables, and both older and newer releases accept it.
const historySchema = `
CREATE TABLE meta(key TEXT NOT NULL UNIQUE PRIMARY KEY, value TEXT);
INSERT INTO meta VALUES ('version', '70'), ('last_compatible_version', '16');
CREATE TABLE urls(
	id INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT, title TEXT, visit_count INTEGER NOT NULL DEFAULT 0,
	typed_count INTEGER NOT NULL DEFAULT 0, last_visit_time INTEGER NOT NULL, hidden INTEGER NOT NULL DEFAULT 0);
CREATE TABLE visits(
	id INTEGER PRIMARY KEY AUTOINCREMENT, url INTEGER NOT NULL, visit_time INTEGER NOT NULL, from_visit INTEGER,
	external_referrer_url TEXT, transition INTEGER NOT NULL DEFAULT 0, segment_id INTEGER,
	visit_duration INTEGER NOT NULL DEFAULT 0, incremented_omnibox_typed_score BOOLEAN NOT NULL DEFAULT FALSE,
	opener_visit INTEGER, originator_cache_guid TEXT, originator_visit_id INTEGER, originator_from_visit INTEGER,
	originator_opener_visit INTEGER, is_known_to_sync BOOLEAN NOT NULL DEFAULT FALSE,
	consider_for_ntp_most_visited BOOLEAN NOT NULL DEFAULT FALSE, visited_link_id INTEGER NOT NULL DEFAULT 0, app_id TEXT);`

const (
	// linkTransition is the transition of a visit by a link, with no redirect.
	linkTransition = 0x30000000
	// chromeEpoch is the start of 1601, in microseconds of Unix time.
	chromeEpoch = -11_644_473_600_000_000
)

type visit struct {
	URL        string  `json:"url"`
	Title      string  `json:"title"`
	SecondsAgo float64 `json:"visit_time_from_now_in_seconds"`
}

// updateHistory replaces Chrome's history, so it must come before Chrome starts.
func updateHistory(p struct {
	History []visit `json:"history" param:"required"`
}) (step, error) {
	for i, v := range p.History {
		if v.URL == "" {
			return step{}, fmt.Errorf(`history[%d] needs a "url"`, i)
		}
	}
	return step{needs: can(machine.CanFiles), run: func(ctx context.Context, r *machine.Rig) error {
		dir, err := os.MkdirTemp(r.Dir, ".history-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		local := filepath.Join(dir, "History")
		if err := writeHistory(ctx, local, p.History); err != nil {
			return fmt.Errorf("making the history: %w", err)
		}
		path, err := historyPath(ctx, r, r.Machine.Files)
		if err != nil {
			return err
		}
		return upload(ctx, r.Machine.Files, local, path)
	}}, nil
}

// historyPath picks the folder in which Chrome has run, or else the usual one.
func historyPath(ctx context.Context, r *machine.Rig, m machine.Files) (string, error) {
	paths := place.Chrome.Paths(r.System, "Default/History")
	for i, state := range place.Chrome.Paths(r.System, "Local State") {
		if err := m.Download(ctx, state, io.Discard); !errors.Is(err, fs.ErrNotExist) {
			return paths[i], err
		}
	}
	return paths[0], nil
}

func writeHistory(ctx context.Context, path string, visits []visit) error {
	db, err := sql.Open("sqlite", place.SQLite(path, "_pragma=synchronous(off)"))
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, historySchema); err != nil {
		return err
	}
	now := time.Now().UnixMicro() - chromeEpoch
	for i, v := range visits {
		_, err := db.ExecContext(ctx, `
			INSERT INTO urls(id, url, title, visit_count, last_visit_time) VALUES (?1, ?2, ?3, 1, ?4);
			INSERT INTO visits(url, visit_time, from_visit, transition, segment_id) VALUES (?1, ?4, 0, ?5, 0)`,
			i+1, v.URL, v.Title, now-int64(v.SecondsAgo*1e6), linkTransition)
		if err != nil {
			return err
		}
	}
	return db.Close()
}
