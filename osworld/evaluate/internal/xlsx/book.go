// Package xlsx reads workbooks as openpyxl does. It holds only the cells that a
// file spells out, so a sheet costs nothing for the size that it claims.
package xlsx

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/officexml"
	"bench/osworld/evaluate/internal/py"
)

type element = officexml.Element

// maxRecords limits a workbook's cells, row records and shared strings together.
const maxRecords = bounded.MaxElements

// A Book is a workbook.
type Book struct {
	Path string
	// Sheets are in the order of their tabs, and include sheets that are one chart.
	Sheets []*Sheet

	pkg      *officexml.Package
	part     string
	root     *element
	shared   []sharedString
	sharedOK bool // whether OSWorld's own reader of single cells can load them
	styles   stylesheet
	is1904   bool
	records  int
}

// Open reads the whole of the workbook at path.
func Open(path string) (*Book, error) {
	if !slices.Contains([]string{".xlsx", ".xlsm", ".xltx", ".xltm"}, strings.ToLower(filepath.Ext(path))) {
		return nil, fmt.Errorf("want an .xlsx file, got %s", py.Brief(filepath.Base(path)))
	}
	pkg, err := officexml.Open(path)
	if err != nil {
		return nil, err
	}
	b := &Book{Path: path, pkg: pkg}
	b.part, b.root, err = pkg.Main("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
		"application/vnd.openxmlformats-officedocument.spreadsheetml.template.main+xml",
		"application/vnd.ms-excel.sheet.macroEnabled.main+xml", "application/vnd.ms-excel.template.macroEnabled.main+xml")
	if err != nil {
		return nil, err
	}
	b.is1904 = IsTrue(b.root.Find("workbookPr").Attr("date1904"))
	rels, err := pkg.Rels(b.part)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(*officexml.Rels) error{b.readStrings, b.readStyles, b.readSheets} {
		if err := step(rels); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// IsTrue reads a flag as openpyxl does.
func IsTrue(text string) bool { return text != "" && text != "0" && text != "false" && text != "f" }

func (b *Book) count(records int) error {
	b.records += records
	if b.records > maxRecords {
		return fmt.Errorf("%w of %d cells, rows and strings", bounded.ErrLimit, maxRecords)
	}
	return nil
}

func (b *Book) readSheets(rels *officexml.Rels) error {
	charts := rels.OfKind("chartsheet")
	for _, e := range b.root.All("sheets", "sheet") {
		s := &Sheet{Name: e.Attr("name"), book: b, part: rels.Target(e.Attr("r:id")), id: e.Attr("sheetId")}
		if !b.pkg.Has(s.part) {
			continue
		}
		// Besides being openpyxl's rule, this keeps a name from leading out of the folder of its CSV file.
		if s.Name == "" || strings.ContainsAny(s.Name, `\/*?:[]`) {
			return fmt.Errorf("%s is not a sheet's name", py.Brief(s.Name))
		}
		s.isChart = slices.Contains(charts, s.part)
		if err := s.read(); err != nil {
			return fmt.Errorf("sheet %s: %w", py.Brief(s.Name), err)
		}
		b.Sheets = append(b.Sheets, s)
	}
	return nil
}

// Names lists the sheets of cells, as pandas does.
func (b *Book) Names() (names []string) {
	for _, s := range b.Sheets {
		if !s.isChart {
			names = append(names, s.Name)
		}
	}
	return names
}

// Sheet returns the sheet of exactly this name, or nil.
func (b *Book) Sheet(name string) *Sheet {
	return b.find(func(s *Sheet) bool { return s.Name == name })
}

func (b *Book) find(match func(*Sheet) bool) *Sheet {
	if i := slices.IndexFunc(b.Sheets, match); i >= 0 {
		return b.Sheets[i]
	}
	return nil
}

// Active returns the sheet that was showing when the workbook was saved, or nil.
func (b *Book) Active() *Sheet {
	i, err := py.Int(b.root.Find("bookViews", "workbookView").AttrOr("activeTab", "0"))
	if err != nil || i < 0 || i >= int64(len(b.Sheets)) {
		return nil
	}
	return b.Sheets[i]
}

// Application names the program that saved the workbook, if the file says.
func (b *Book) Application() string {
	_, root, _ := b.pkg.Related("", "extended-properties")
	return root.Find("app:Application").Text()
}

// A sharedString is a text as openpyxl reads it, and as OSWorld's own reader does.
type sharedString struct{ text, stored string }

func (b *Book) readStrings(rels *officexml.Rels) error {
	parts := rels.OfKind("sharedStrings")
	if len(parts) == 0 || !b.pkg.Has(parts[0]) {
		return nil
	}
	b.sharedOK = parts[0] == "xl/sharedStrings.xml"
	_, err := b.pkg.Stream(parts[0], func(e *element) (bool, error) {
		if e.Name != "si" {
			return false, nil
		}
		pieces := e.Descendants("t")
		b.sharedOK = b.sharedOK && !slices.ContainsFunc(pieces, func(t *element) bool { return t.Text() == "" })
		b.shared = append(b.shared, sharedString{strings.ReplaceAll(richText(e), "x005F_", ""), join(pieces)})
		return true, b.count(1)
	})
	return err
}

// richText leaves out phonetic guides.
func richText(e *element) string { return join(append(e.All("t"), e.All("r", "t")...)) }

func join(pieces []*element) string {
	if len(pieces) == 1 {
		return pieces[0].Text()
	}
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text())
	}
	return text.String()
}
