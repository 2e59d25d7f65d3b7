// Package table prints tables for a terminal, as Markdown and as CSV. Whatever a
// cell holds stays text: it cannot move a cursor, become markup or run as a formula.
//
// It is not a public package.
package table

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// A Format is a way to print a table. A *Format is a flag's value.
type Format string

// The formats.
const (
	Terminal Format = "terminal"
	Markdown Format = "markdown"
	CSV      Format = "csv"
)

// Set parses the name of a format.
func (f *Format) Set(name string) error {
	format, ok := map[string]Format{
		"terminal": Terminal, "text": Terminal, "table": Terminal, "markdown": Markdown, "md": Markdown, "csv": CSV,
	}[strings.ToLower(name)]
	if !ok {
		return fmt.Errorf("unknown format %q; use terminal, markdown or csv", name)
	}
	*f = format
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the flag's argument in help.
func (*Format) Type() string { return "format" }

// A Table is a header and rows of as many cells.
type Table struct {
	// Title, if any, stands above the table. CSV has none.
	Title  string
	Header []string
	Rows   [][]string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Write prints the table. Columns of figures are aligned to the right.
func (t *Table) Write(w io.Writer, format Format) error {
	if format == CSV {
		return csv.NewWriter(w).WriteAll(t.cells(escapeFormula))
	}
	clean, title := Text, "%s\n"
	var look tw.Renderer = renderer.NewBlueprint(tw.Rendition{Symbols: tw.NewSymbols(tw.StyleRounded)})
	if format == Markdown {
		clean, title, look = Escape, "### %s\n\n", renderer.NewMarkdown()
	}
	// The renderer writes a few bytes at a time, and drops their errors.
	var text strings.Builder
	if t.Title != "" {
		fmt.Fprintf(&text, title, clean(t.Title))
	}
	align := tw.CellAlignment{PerColumn: t.alignment()}
	out := tablewriter.NewTable(&text,
		tablewriter.WithRenderer(look),
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithHeaderAlignmentConfig(align),
		tablewriter.WithRowAlignmentConfig(align),
	)
	cells := t.cells(clean)
	out.Header(cells[0])
	if err := out.Bulk(cells[1:]); err != nil {
		return err
	}
	if err := out.Render(); err != nil {
		return err
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// A Page is sentences, and then tables.
type Page struct {
	Lines  []string
	Tables []Table
}

// Write prints the page for a terminal or as Markdown. An empty table is left out.
func (p Page) Write(w io.Writer, format Format) error {
	var blocks []string
	if format == Markdown {
		for _, line := range p.Lines {
			blocks = append(blocks, Escape(line)+"\n")
		}
	} else if len(p.Lines) > 0 {
		var text strings.Builder
		for _, line := range p.Lines {
			text.WriteString(Text(line) + "\n")
		}
		blocks = append(blocks, text.String())
	}
	for _, t := range p.Tables {
		if len(t.Rows) == 0 {
			continue
		}
		var text strings.Builder
		if err := t.Write(&text, format); err != nil {
			return err
		}
		blocks = append(blocks, text.String())
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n"))
	return err
}

// cells returns the header and the rows, cleaned.
func (t *Table) cells(clean func(string) string) [][]string {
	all := append([][]string{t.Header}, t.Rows...)
	for i, row := range all {
		all[i] = make([]string, len(row))
		for j, cell := range row {
			all[i][j] = clean(cell)
		}
	}
	return all
}

var figure = regexp.MustCompile(`^([-+<≥$]*[0-9][0-9.,/]*(%| ?m?s| of [0-9]+)?|unknown|-|)$`)

// Figures reports whether a column holds nothing but figures.
func (t *Table) Figures(column int) bool {
	for _, row := range t.Rows {
		if column < len(row) && !figure.MatchString(row[column]) {
			return false
		}
	}
	return true
}

func (t *Table) alignment() []tw.Align {
	align := make([]tw.Align, len(t.Header))
	for i := range align {
		align[i] = tw.AlignLeft
		if t.Figures(i) {
			align[i] = tw.AlignRight
		}
	}
	return align
}

// Text makes s safe for one line of a terminal. Line breaks and tabs become
// spaces; other control characters, and those that reorder text, are escaped.
func Text(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case r == '\n' || r == '\r' || r == '\t' || r == '\u2028' || r == '\u2029':
			out.WriteByte(' ')
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// markup matches what Markdown, as GitHub renders it, would act on within a line.
// An underscore inside a word is harmless, and task names are full of them.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|~&$]|\\b_+|_+\\b|://|\\bwww\\.")

// Escape is [Text] for Markdown.
func Escape(s string) string {
	return markup.ReplaceAllStringFunc(Text(s), func(m string) string {
		switch m {
		case "://":
			return `\://`
		case "www.":
			return `www\.`
		}
		return `\` + strings.Join(strings.Split(m, ""), `\`)
	})
}

var number = regexp.MustCompile(`^[-+]?[0-9]+(\.[0-9]+)?%?$|^-$`)

// escapeFormula puts an apostrophe before what a spreadsheet would take for a formula.
func escapeFormula(s string) string {
	s = Text(s)
	if start := strings.TrimSpace(s); start != "" && strings.ContainsRune("=+-@", rune(start[0])) && !number.MatchString(s) {
		return "'" + s
	}
	return s
}

// Clip shortens s to at most n characters, for a cell that holds free text.
func Clip(s string, n int) string {
	if runes := []rune(s); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return s
}
