package thunderbird

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"regexp"
	"time"

	_ "modernc.org/sqlite" // the driver

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// queryLimit bounds a query, which a view in the guest's database could make endless.
const queryLimit = time.Minute

// comparedCount finds a count on the right of a query's closing comparison.
var comparedCount = regexp.MustCompile(`(?is)=\s*\((SELECT\s+COUNT\([^()]*\)[^()]*)\)\s*;?\s*$`)

// query takes the first value that the rule's SQL gives for the score.
func query(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	statement := rules.Text("sql")
	path, err := judge.Path(in.Result)
	if rules.Err != nil || err != nil {
		return judge.Crash(err), rules.Err
	}
	source := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: "mode=ro&immutable=1&_pragma=query_only(1)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return metric.Verdict{}, err
	}
	defer db.Close()
	score, err := firstNumber(ctx, db, statement)
	if err != nil {
		return judge.Crash(fmt.Errorf("want a number from the query on %s, got: %w", judge.Name(path), err)), ctx.Err()
	}
	v := metric.Scored(score, "want 1 from %s, got %v", py.Brief(statement), score)
	if m := comparedCount.FindStringSubmatch(statement); m != nil && score == 1 {
		if count, err := firstNumber(ctx, db, m[1]); err == nil && count == 0 {
			v = v.Warn("the query compares two counts that are both 0, so it passes with no work done")
		}
	}
	return v, nil
}

func firstNumber(ctx context.Context, db *sql.DB, statement string) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	rows, err := db.QueryContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	if !rows.Next() {
		return 0, cmp.Or(rows.Err(), sql.ErrNoRows)
	}
	cells, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	if err := rows.Scan(targets...); err != nil || !py.Truth(cells[0]) {
		return 0, err
	}
	return py.Float(cells[0])
}
