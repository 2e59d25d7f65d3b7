// Package archive has the metrics on zip and tar archives.
package archive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// Metrics are this package's metrics.
var Metrics = metric.Set{
	"compare_archive":   {Score: similarMembers, Unknown: unknownFileType},
	"compare_zip_files": judge.Reading(metric.Metric{Score: sameZip}),
}

// comparedBy gives the metric for each file_type.
var comparedBy = map[string]string{
	"audio": "compare_audios", "csv": "compare_csv", "docx": "compare_docx_files", "image": "compare_images",
	"pdf": "compare_pdfs", "ppt": "compare_pptx_files", "table": "compare_table", "text": "compare_text_file",
	"video": "compare_videos",
}

func unknownFileType(_ any, options map[string]any) []string {
	if kind, ok := options["file_type"]; ok && comparedBy[py.Str(kind)] == "" {
		return []string{"file_type " + py.Str(kind)}
	}
	return nil
}

// A folder is a place in an unpacked archive, and the names in it.
type folder struct {
	path  string
	names []string
}

func (f folder) file(name string) metric.File { return metric.File(filepath.Join(f.path, name)) }

// unpacker unpacks an archive into dir, and lists the folder inner.
func unpacker(dir, inner string) func(archive string) (folder, error) {
	return func(archive string) (folder, error) {
		f := folder{path: filepath.Join(dir, inner)}
		if err := os.Mkdir(dir, 0o700); err != nil {
			return f, err
		}
		if err := bounded.Unpack(archive, dir); err != nil {
			return f, err
		}
		entries, err := os.ReadDir(f.path)
		if err != nil {
			return f, fmt.Errorf("want the folder %s in %s, got none", py.Brief(inner), judge.Name(archive))
		}
		for _, entry := range entries {
			f.names = append(f.names, entry.Name())
		}
		return f, nil
	}
}

// memberMetric returns the metric for the members, the options that are left for
// it, and the folder that holds them.
func memberMetric(in metric.Input) (m metric.Metric, rest map[string]any, inner string, err error) {
	options := judge.RulesOf(in.Options).Default("file_path", "").Default("file_type", "text")
	inner, kind := options.Text("file_path"), options.Text("file_type")
	rest = maps.Clone(in.Options)
	delete(rest, "file_path")
	delete(rest, "file_type")
	m, ok := in.Metrics[comparedBy[kind]]
	switch {
	case !ok:
		options.Check("file_type", fmt.Errorf("want one of %v, got %s", py.Keys(comparedBy), py.Brief(kind)))
	case inner != "" && !filepath.IsLocal(inner):
		options.Check("file_path", errors.New("the path leads out of the archive"))
	case m.Unknown != nil && len(m.Unknown(nil, rest)) > 0:
		options.Check("file_type", fmt.Errorf("%s does not support %s", comparedBy[kind], py.Brief(m.Unknown(nil, rest))))
	}
	return m, rest, inner, options.Err
}

// similarMembers wants the same names in one folder of two archives, and averages
// another metric over them.
func similarMembers(ctx context.Context, in metric.Input) (metric.Verdict, error) {
	m, options, inner, err := memberMetric(in)
	if err != nil {
		return metric.Verdict{}, err
	}
	dir, err := os.MkdirTemp(in.Dir, "archives-")
	if err != nil {
		return metric.Verdict{}, err
	}
	defer os.RemoveAll(dir)
	got, err := judge.Read(in.Result, unpacker(filepath.Join(dir, "result"), inner))
	if errors.Is(err, syscall.ENOSPC) {
		return metric.Verdict{}, err
	} else if err != nil {
		return judge.Unusable(err), nil
	}
	want, err := judge.Gold(in.Expected, unpacker(filepath.Join(dir, "expected"), inner))
	if err != nil || !slices.Equal(want.names, got.names) {
		return judge.Want(false, want.names, got.names), err
	} else if len(want.names) == 0 {
		return judge.Crash(errors.New("want some files in the archives, got none in either")), nil
	}
	var parts []metric.Verdict
	for _, name := range want.names {
		in.Result, in.Expected, in.Options = got.file(name), want.file(name), options
		v, err := m.Score(ctx, in)
		if err != nil || judge.Crashed(v) {
			return v, err
		}
		parts = append(parts, v)
	}
	return judge.Mean(parts), nil
}
