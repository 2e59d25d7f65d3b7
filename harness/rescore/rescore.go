// Package rescore judges a run's stored evidence again, with no machine.
//
// It is not a public package.
package rescore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"bench/harness"
	"bench/harness/internal/episode"
	"bench/harness/internal/redact"
	"bench/harness/internal/runfolder"
	"bench/harness/internal/variant"
	"bench/harness/setting"
	"bench/osworld/evaluate"
	"bench/results"
)

// A Result is the new run, beside the rows that it was made from.
type Result struct {
	harness.Result
	// Before holds the old row for each of Rows.
	Before []results.Row
	// NoEvidence counts the rows that are skip because their episodes stored none.
	NoEvidence int
}

// Run scores the run in from again, into the new run folder o.Out. Each of o.Tasks replaces
// the stored task of its name. Of the other options it reads the metrics and the label.
// The error is a [*harness.UsageError], or says what stopped it; no row is written then.
func Run(ctx context.Context, from string, o harness.Options) (result Result, err error) {
	r, err := prepare(from, o)
	if err != nil {
		return result, &harness.UsageError{Err: err}
	}
	folder, err := runfolder.Open(o.Out, r.settings, nil)
	if _, unwritten := errors.AsType[*runfolder.WriteError](err); unwritten {
		return result, err
	} else if err != nil {
		return result, &harness.UsageError{Err: err}
	}
	defer func() { err = errors.Join(err, folder.Close()) }()

	rows := slices.Clone(r.old.Rows)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range rows {
		group.Go(func() (err error) {
			rows[i], err = r.rescore(ctx, rows[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return result, err
	}
	for _, row := range rows {
		if err := folder.Add(row); err != nil {
			return result, err
		}
	}
	result.Dir, result.Rows, result.Before = o.Out, results.Final(rows), results.Final(r.old.Rows)
	for _, row := range result.Rows {
		if row.Reason == episode.NoEvidence {
			result.NoEvidence++
		}
	}
	return result, nil
}

// A rescoring is all that is decided before anything is written.
type rescoring struct {
	old      *results.Run
	out      string
	progress io.Writer
	settings results.Settings
	metrics  evaluate.Custom
	secrets  redact.Secrets
	// versions holds the tasks to judge by, under the folders of their episodes.
	versions map[string]version
}

func prepare(from string, o harness.Options) (r *rescoring, err error) {
	r = &rescoring{out: o.Out, progress: cmp.Or(o.Progress, io.Discard), secrets: redact.Environment()}
	if err := setting.Complete(&o); err != nil {
		return nil, err
	}
	if r.metrics, err = evaluate.NewCustom(o.Metrics, o.MetricTimeout); err != nil {
		return nil, err
	}
	if r.old, err = results.Open(from); err != nil {
		return nil, err
	}
	otherRun := func(row results.Row) bool { return row.Run != r.old.Rows[0].Run }
	switch {
	case r.old.Dir == "":
		return nil, fmt.Errorf("%s holds only rows, and the evidence is in the episodes' folders; name the run folder", r.old.File)
	case len(r.old.Rows) == 0:
		return nil, fmt.Errorf("%s holds no rows", from)
	case slices.ContainsFunc(r.old.Rows, otherRun):
		return nil, fmt.Errorf("%s holds the rows of several runs; rescore each by itself", from)
	case o.Out == "":
		return nil, errors.New("give --out, a new folder for the rescored run")
	case runfolder.HoldsRows(o.Out):
		return nil, fmt.Errorf("%s holds a run already; choose another --out", o.Out)
	case o.Label != "" && !variant.ValidName(o.Label):
		return nil, fmt.Errorf(`--label %q names files: use letters, digits, ".", "_" and "-"`, o.Label)
	}
	s := r.old.Settings
	s.V, s.Label = results.Version, cmp.Or(o.Label, s.Label)
	// Tables would take two runs with one id for tries of the same attempts.
	s.Run = fmt.Sprintf("%s-rescored-%s", r.old.Rows[0].Run, time.Now().UTC().Format("20060102T150405.000Z"))
	s.Flags = map[string]string{}
	maps.Copy(s.Flags, r.old.Settings.Flags)
	delete(s.Flags, "metric")
	if len(o.Metrics) > 0 {
		s.Flags["metric"] = r.secrets.Flag(strings.Join(o.Metrics, ","))
	}
	r.settings = s
	return r, r.chooseTasks(o.Tasks)
}

// rescore copies an episode's folder, and judges the copy.
func (r *rescoring) rescore(ctx context.Context, row results.Row) (results.Row, error) {
	from := r.old.Folder(row)
	row.Run, row.Label = r.settings.Run, cmp.Or(r.settings.Label, row.Label)
	to := (&results.Run{Dir: r.out}).Folder(row)
	if from != "" {
		if err := linkFolder(from, to); err != nil {
			return row, &runfolder.WriteError{Err: err}
		}
	}
	v, found := r.versions[from]
	if !found {
		return episode.WithoutEvidence(row), nil
	}
	if v.err != nil {
		row.Status, row.Score, row.Reason = results.Error, nil, v.err.Error()
		return row, nil
	}
	if v.replaced {
		row.Provenance.TaskHash, row.Provenance.OSWorldCommit = v.task.Hash, v.task.OSWorldCommit
	}
	rescored, err := episode.Rescore(ctx, episode.Config{
		Task: v.task, Row: row, Dir: to, Metrics: r.metrics, Secrets: r.secrets.With(v.task.Bench.Secrets),
		Variant: &variant.Variant{Agent: row.Agent, Classifier: cmp.Or(r.settings.Flags["classifier"], row.Classifier)},
	}, v.warnings...)
	if !v.replaced && len(v.task.Bench.Secrets) > 0 && rescored.Status != row.Status {
		rescored.Warnings = append(rescored.Warnings, "the stored task has ${name} for each secret; if a check needs their values, give bench rescore the task's file")
	}
	return rescored, err
}
