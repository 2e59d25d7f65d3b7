package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/internal/general"
	mt "bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/internal/pdf"
	"bench/osworld/evaluate/metric"
)

func TestArchives(t *testing.T) {
	set := maps.Clone(Metrics)
	maps.Copy(set, general.Metrics)
	maps.Copy(set, pdf.Metrics)
	zip := func(members ...string) metric.File { return mt.File(t, "a.zip", mt.Zip(t, members...)) }
	var packed bytes.Buffer
	squeezed := gzip.NewWriter(&packed)
	members := tar.NewWriter(squeezed)
	require.NoError(t, members.WriteHeader(&tar.Header{Name: "./a"}))
	require.NoError(t, members.Close())
	require.NoError(t, squeezed.Close())
	gold, essay := zip("a", "x", "b", "y"), strings.Repeat("abcdefghij", 5)
	paper := func(text string) metric.File { return zip("d/a.PDF", string(mt.TextPDF(text))) }
	mt.Run(t, set, []mt.Row{
		{Name: "half", Func: "compare_archive", Result: zip("b", "y", "a", "X"), Expected: gold, Score: 0.5, Reason: "want 'x', got 'X'"},
		{Name: "options are passed on", Func: "compare_archive", Result: zip("b", "y", "a", "X"), Expected: gold, Score: 1, Options: `{"ignore_case":true}`},
		{Name: "other names", Func: "compare_archive", Result: zip("a", "x"), Expected: gold, Reason: "want ['a', 'b'], got ['a']"},
		{Name: "a member raises", Func: "compare_archive", Result: zip("a", "x", "b", "\xff"), Expected: gold, Warning: "raises"},
		{Name: "tar", Func: "compare_archive", Result: mt.File(t, "a.tar.gz", packed.Bytes()), Expected: zip("a", ""), Score: 1},
		{Name: "folder", Func: "compare_archive", Result: paper("a"), Expected: paper("a "), Score: 1, Options: `{"file_path":"d","file_type":"pdf"}`},
		{Name: "no folder", Func: "compare_archive", Result: gold, Expected: paper("a"), Options: `{"file_path":"d"}`, Warning: "raises"},
		{Name: "way out", Func: "compare_archive", Result: gold, Expected: gold, Options: `{"file_path":"../.."}`, Err: "out of the archive"},
		{Name: "odd type", Func: "compare_archive", Result: gold, Expected: gold, Options: `{"file_type":"xcf"}`, Err: "file_type xcf"},
		{Name: "odd option", Func: "compare_archive", Result: gold, Expected: gold, Options: `{"file_type":"pdf","x":1}`, Err: "option x"},
		{Name: "any order", Func: "compare_zip_files", Result: zip("b", "y", "a", "x"), Expected: gold, Score: 1},
		{Name: "other bytes", Func: "compare_zip_files", Result: zip("b", "y", "a", "X"), Expected: gold},
		{Name: "near text", Func: "compare_zip_files", Result: paper(essay + "!"), Expected: paper(essay), Score: 1, Warning: "PyPDF2"},
		{Name: "other text", Func: "compare_zip_files", Result: paper("z"), Expected: paper(essay), Reason: "at least 0.95"},
		{Name: "broken", Func: "compare_zip_files", Result: mt.File(t, "a.zip", "no"), Expected: gold, Warning: "raises"},
	})
}
