// Package judge holds what every metric needs: reading its arguments, and telling
// a fault in what the agent left from a fault in the task.
package judge

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// A Func is a metric's Score.
type Func = func(context.Context, metric.Input) (metric.Verdict, error)

// Plain makes a metric of a function that runs no program and never waits.
func Plain(score func(metric.Input) (metric.Verdict, error)) metric.Metric {
	return metric.Metric{Score: func(_ context.Context, in metric.Input) (metric.Verdict, error) { return score(in) }}
}

// If is a verdict of 1 or 0, with the same reason for both.
func If(ok bool, format string, args ...any) metric.Verdict {
	if ok {
		return metric.Pass(format, args...)
	}
	return metric.Fail(format, args...)
}

// Want is a verdict of 1 or 0 whose reason sets two values side by side.
func Want(ok bool, want, got any) metric.Verdict {
	return If(ok, "want %s, got %s", py.Brief(want), py.Brief(got))
}

// Crash is the verdict for something that the agent left and on which OSWorld
// raises an exception: 0, with the cause and a warning.
func Crash(cause error) metric.Verdict {
	return metric.Fail("%v", cause).Warn(crashWarning)
}

const crashWarning = "OSWorld raises an exception on this result and leaves the task out of its average; it is scored 0"

// TaskFault is the verdict for a bad rule or expected file where OSWorld scores 0.
func TaskFault(format string, args ...any) metric.Verdict {
	return metric.Fail(format, args...).Warn("OSWorld counts this fault of the task against the agent")
}

// Crashed reports whether v came from [Crash].
func Crashed(v metric.Verdict) bool { return slices.Contains(v.Warnings, crashWarning) }

// Unusable is the verdict for a file that could not be read, in a metric where
// OSWorld scores a missing file 0 and raises on a broken one.
func Unusable(cause error) metric.Verdict {
	if errors.Is(cause, ErrNoFile) {
		return metric.Fail("%v", cause)
	}
	return Crash(cause)
}

// Files makes a Score of a comparison of two files' contents, the result and the
// expected one. A result that cannot be read is [Unusable].
func Files[T any](read func(path string) (T, error), compare func(in metric.Input, got, want T) (metric.Verdict, error)) func(metric.Input) (metric.Verdict, error) {
	return func(in metric.Input) (metric.Verdict, error) {
		got, err := Read(in.Result, read)
		if err != nil {
			return Unusable(err), nil
		}
		want, err := Gold(in.Expected, read)
		if err != nil {
			return metric.Verdict{}, err
		}
		return compare(in, got, want)
	}
}

// Similarity is a verdict whose score is a raw similarity, which OSWorld counts as
// it stands.
func Similarity(score float64, format string, args ...any) metric.Verdict {
	v := metric.Scored(score, format, args...)
	if score < 0 {
		return v.Warn("the similarity is below zero, and OSWorld adds it to its total as it stands")
	} else if score > 0 && score < 0.9 {
		return v.Warn("OSWorld takes the raw similarity for the score, so even unrelated work earns a part of it")
	}
	return v
}

// ErrNoFile is the error of [Path] for nil, which a getter gives for a missing file.
var ErrNoFile = errors.New("want a file, got none")

// Path returns the path of a [metric.File].
func Path(v any) (string, error) {
	if v == nil {
		return "", ErrNoFile
	}
	file, ok := v.(metric.File)
	if !ok {
		return "", fmt.Errorf("want a file, got %s", py.Brief(v))
	}
	return string(file), nil
}

// Name is a file's name without the host's folders, for a reason.
func Name(v any) string { return py.Brief(filepath.Base(py.Str(v))) }

// Read calls read, such as bounded.ReadText, with the path of the file v.
func Read[T any](v any, read func(path string) (T, error)) (content T, err error) {
	path, err := Path(v)
	if err != nil {
		return content, err
	}
	return read(path)
}

// Gold is [Read] for the task's own file, whose faults are the task's.
func Gold[T any](v any, read func(path string) (T, error)) (T, error) {
	content, err := Read(v, read)
	if err != nil {
		err = fmt.Errorf("the expected file: %w", err)
	}
	return content, err
}

// Get returns v[k1][k2]..., which must be a T.
func Get[T any](v any, keys ...any) (T, error) {
	found, err := py.Item(v, keys...)
	typed, ok := found.(T)
	if err == nil && !ok {
		err = fmt.Errorf("want %s, got %s", kind(typed), py.Brief(found))
	}
	return typed, err
}

func kind(v any) string {
	switch v.(type) {
	case string:
		return "text"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	}
	return "a value"
}

// Column returns the string at row[k1][k2]... for each row of a list.
func Column(rows any, keys ...any) ([]string, error) {
	list, err := py.Iter(rows)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(list))
	for i, row := range list {
		if texts[i], err = Get[string](row, keys...); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// Pairs returns the results and expected values of a metric that takes one of
// each, or a list of each. The lists may differ in length.
func Pairs(in metric.Input) (results, expected []any, err error) {
	expected, ok := in.Expected.([]any)
	if !ok {
		return []any{in.Result}, []any{in.Expected}, nil
	}
	results, err = Get[[]any](in.Result)
	return results, expected, err
}

// Catching turns m's crashes into plain failures, for a metric that catches
// Python's exceptions.
func Catching(m metric.Metric) metric.Metric {
	score := m.Score
	m.Score = func(ctx context.Context, in metric.Input) (metric.Verdict, error) {
		v, err := score(ctx, in)
		if Crashed(v) {
			v.Warnings = nil
		}
		return v, err
	}
	return m
}

// Mean averages the verdicts on one or more parts. Its reason is that of the worst.
func Mean(parts []metric.Verdict) metric.Verdict {
	var v metric.Verdict
	worst := parts[0]
	for _, part := range parts {
		v.Score += part.Score
		if part.Score < worst.Score {
			worst = part
		}
		v.Warnings = append(v.Warnings, part.Warnings...)
	}
	v.Score, v.Reason = v.Score/float64(len(parts)), worst.Reason
	v.Warnings = slices.Compact(slices.Sorted(slices.Values(v.Warnings)))
	if len(parts) > 1 {
		v.Reason = fmt.Sprintf("the worst of %d: %s", len(parts), v.Reason)
	}
	return v
}
