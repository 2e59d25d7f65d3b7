// Package cases reads lists of metric cases and scores them. It is not a public package.
//
// A list has a JSON object a line: "name", "func", "result", and optionally
// "expected" and "options". {"$file": p}, at any depth, is the file p beside the list.
package cases

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
	"bench/tasks/suggest"
)

// A Case is one call of a metric.
type Case struct {
	Name, Func       string
	Result, Expected any
	Options          map[string]any
	// Fields is the whole line, with whatever else it records.
	Fields map[string]any
}

// Read returns the cases of a list. The error for a bad line names it.
func Read(path string) ([]Case, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	var list []Case
	for i, line := range bytes.Split(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c, err := parse(line, dir)
		if err != nil {
			return nil, fmt.Errorf(`%s:%d: %w; each line must be a JSON object with "name", "func" and "result"`, path, i+1, err)
		}
		list = append(list, c)
	}
	if len(list) == 0 {
		return nil, fmt.Errorf(`%s holds no cases; write a JSON object with "name", "func" and "result" on each line`, path)
	}
	return list, nil
}

func parse(line []byte, dir string) (Case, error) {
	v, err := py.ParseJSON(line)
	if err != nil {
		return Case{}, err
	}
	fields, _ := withFiles(v, dir).(map[string]any)
	c := Case{Result: fields["result"], Expected: fields["expected"], Fields: fields}
	c.Name, _ = fields["name"].(string)
	c.Func, _ = fields["func"].(string)
	c.Options, _ = fields["options"].(map[string]any)
	switch _, hasResult := fields["result"]; {
	case c.Name == "":
		return c, errors.New(`no "name"`)
	case c.Func == "":
		return c, errors.New(`no "func"`)
	case !hasResult:
		return c, errors.New(`no "result"`)
	case c.Options == nil && fields["options"] != nil:
		return c, errors.New(`"options" is not an object`)
	}
	return c, nil
}

func withFiles(v any, dir string) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = withFiles(item, dir)
		}
	case map[string]any:
		if path, ok := v["$file"].(string); ok && len(v) == 1 {
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			return metric.File(path)
		}
		for key, item := range v {
			v[key] = withFiles(item, dir)
		}
	}
	return v
}

// An Outcome is the line that is printed for a case: a score, or else an error.
type Outcome struct {
	Name     string   `json:"name"`
	Score    *float64 `json:"score,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Error    string   `json:"error,omitempty"`
}

// Outcome is [Case.Score] in the form that is printed.
func (c Case) Outcome(ctx context.Context, set metric.Set) Outcome {
	v, err := c.Score(ctx, set)
	if err != nil {
		return Outcome{Name: c.Name, Error: err.Error()}
	}
	return Outcome{Name: c.Name, Score: &v.Score, Reason: v.Reason, Warnings: v.Warnings}
}

// Score calls the case's metric from set, with a scratch folder of its own.
func (c Case) Score(ctx context.Context, set metric.Set) (metric.Verdict, error) {
	m, ok := set[c.Func]
	if !ok {
		return metric.Verdict{}, fmt.Errorf("no metric is named %q; the nearest are %s", c.Func, suggest.Nearest(c.Func, py.Keys(set)))
	}
	var unknown []string
	if m.Unknown != nil {
		unknown = m.Unknown(c.Expected, c.Options)
	}
	dir, err := os.MkdirTemp("", "bench-metric-")
	if err != nil {
		return metric.Verdict{}, err
	}
	defer os.RemoveAll(dir)
	v, err := m.Score(ctx, metric.Input{Result: c.Result, Expected: c.Expected, Options: c.Options, Dir: dir, Now: time.Now(), Metrics: set})
	if len(unknown) == 0 {
		return v, err
	}
	if err == nil && v.Score == 0 { // OSWorld, too, may fail a result before it comes to a bad rule.
		return v.Warn("%s does not support %s", c.Func, py.Brief(unknown)), nil
	}
	return metric.Verdict{}, fmt.Errorf("%s does not support %s", c.Func, py.Brief(unknown))
}
