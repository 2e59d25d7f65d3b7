package sheets

import (
	"context"

	"bench/osworld/evaluate/internal/frame"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/evaluate/internal/xlsx"
)

// Getters are this package's getters.
var Getters = getter.Set{"content_from_vm_file": getter.From(getLastRow)}

// getLastRow gives the last row of a workbook's first sheet, as pandas prints it.
func getLastRow(p struct {
	Path    string `json:"path" param:"required"`
	Type    string `json:"file_type" param:"required"`
	Content string `json:"file_content" param:"required"`
}) (getter.Getter, error) {
	g := getter.InDocument(p.Path, func(_ context.Context, _ *getter.State, d getter.Document) (any, error) {
		row, err := lastRow(d.Path)
		if err != nil {
			return nil, getter.Zerof("%s cannot be read: %v", p.Path, err)
		}
		if row == nil {
			return nil, getter.Zerof("%s has no row below its header", p.Path)
		}
		return row, nil
	})
	if p.Type != "xlsx" || p.Content != "last_row" {
		g.Needs.Missing = []string{"content_from_vm_file: " + p.Content + " of " + p.Type}
	}
	return g, nil
}

func lastRow(path string) ([]any, error) {
	book, err := xlsx.Open(path)
	if err != nil || len(book.Names()) == 0 {
		return nil, err
	}
	return frame.Of(book.Sheet(book.Names()[0])).LastRow(), nil
}
