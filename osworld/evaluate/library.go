package evaluate

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"bench/osworld/evaluate/internal/archive"
	"bench/osworld/evaluate/internal/chrome"
	"bench/osworld/evaluate/internal/documents"
	"bench/osworld/evaluate/internal/general"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/gimp"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/libreoffice"
	"bench/osworld/evaluate/internal/markup"
	"bench/osworld/evaluate/internal/media"
	"bench/osworld/evaluate/internal/pdf"
	"bench/osworld/evaluate/internal/sheets"
	"bench/osworld/evaluate/internal/site"
	"bench/osworld/evaluate/internal/slides"
	"bench/osworld/evaluate/internal/system"
	"bench/osworld/evaluate/internal/thunderbird"
	"bench/osworld/evaluate/internal/vlc"
	"bench/osworld/evaluate/internal/vscode"
	"bench/osworld/evaluate/metric"
)

var getterSets = []getter.Set{
	chrome.Getters,
	general.Getters,
	gimp.Getters,
	sheets.Getters,
	site.Getters,
	slides.Getters,
	system.Getters,
	vlc.Getters,
	vscode.Getters,
}

var metricSets = []metric.Set{
	archive.Metrics,
	chrome.Metrics,
	documents.Metrics,
	general.Metrics,
	gimp.Metrics,
	libreoffice.Metrics,
	markup.Metrics,
	media.Metrics,
	pdf.Metrics,
	sheets.Metrics,
	site.Metrics,
	slides.Metrics,
	system.Metrics,
	thunderbird.Metrics,
	vlc.Metrics,
	vscode.Metrics,
}

// A library holds the functions that tasks can name.
type library struct {
	getters getter.Set
	metrics metric.Set
}

var standard = sync.OnceValue(func() library {
	all := getter.Set{}
	for _, set := range getterSets {
		maps.Copy(all, set)
	}
	return library{getters: all, metrics: Metrics()}
})

// GetterNames returns the types of getter that there are, sorted.
func GetterNames() []string { return slices.Sorted(maps.Keys(standard().getters)) }

// MetricNames returns the metrics that there are, sorted.
func MetricNames() []string { return slices.Sorted(maps.Keys(standard().metrics)) }

// Metrics returns every metric, in a set that the caller may change. None of them
// panics, or gives a score that is not a finite number: either is an error. So is
// the end of its context, which none outlasts by more than a moment.
func Metrics() metric.Set {
	all := metric.Set{}
	for _, set := range metricSets {
		for name, m := range set {
			m.Score = withDeadline(recoverPanic(name, m.Score))
			all[name] = m
		}
	}
	return all
}

func recoverPanic(name string, score judge.Func) judge.Func {
	return func(ctx context.Context, in metric.Input) (v metric.Verdict, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				v, err = metric.Verdict{}, fmt.Errorf("a bug in bench stopped the metric %s: %v", name, cause)
			}
		}()
		v, err = score(ctx, in)
		if err == nil && (math.IsNaN(v.Score) || math.IsInf(v.Score, 0)) {
			return metric.Verdict{}, fmt.Errorf("the metric %s gave %v: %s", name, v.Score, v.Reason)
		}
		return v, err
	}
}

// grace is how long a metric gets to end its programs once its context is done.
const grace = time.Second

// withDeadline stops waiting for a metric whose context is done. Most compute without
// looking at it, and a guest's file can make that take hours.
func withDeadline(score judge.Func) judge.Func {
	return func(ctx context.Context, in metric.Input) (metric.Verdict, error) {
		var v metric.Verdict
		var err error
		done := make(chan struct{})
		go func() {
			defer close(done)
			v, err = score(ctx, in)
		}()
		select {
		case <-done:
			return v, err
		case <-ctx.Done():
		}
		select {
		case <-done:
			return v, err
		case <-time.After(grace):
			return metric.Verdict{}, fmt.Errorf("%w: %w", metric.ErrAbandoned, context.Cause(ctx))
		}
	}
}
