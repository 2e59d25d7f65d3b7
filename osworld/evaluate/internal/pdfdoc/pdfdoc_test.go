package pdfdoc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/osworld/evaluate/internal/bounded"
	mt "bench/osworld/evaluate/internal/metrictest"
)

// onePage has the fonts F (core), D (with differences) and C (composite), and a
// form X that may draw itself.
func onePage(content, form, annotations string) []byte {
	return mt.PDF(
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 600 800]>>",
		"<</Type/Page/Parent 2 0 R/Contents[4 0 R]/Annots["+annotations+"]/Resources<</XObject<</X 5 0 R>>/Font<<"+
			"/F<</Subtype/Type1/BaseFont/Courier>>"+
			"/D<</Subtype/Type1/BaseFont/Courier/Encoding<</Differences[65/eacute/fi/uni96EA]>>>>"+
			"/C<</Subtype/Type0/ToUnicode 6 0 R/DescendantFonts[<</DW 0/W[1[500]2 3 500]>>]>>>>>>>>",
		mt.PDFStream("", "BT /F 10 Tf 100 700 Td "+content+" ET"),
		mt.PDFStream("/Subtype/Form/BBox[0 0 99 20]", form),
		mt.PDFStream("", "1 beginbfchar <0001> <00660069> endbfchar 2 beginbfrange <0002> <0003> <0041> <0004> <0004> [<0021>] endbfrange"),
	)
}

func textOf(t *testing.T, data []byte) (string, error) {
	d, err := Parse(t.Context(), data)
	require.NoError(t, err)
	return d.Text(t.Context())
}

func TestLinesAsMuPDFJoinsThem(t *testing.T) {
	for content, want := range map[string]string{
		`[(a) -100 (b) -200 (c) -900 (d)] TJ`:            "ab c\nd\n",
		`(low) Tj 0 50 Td (high) Tj`:                     "low\nhigh\n",
		`(x) Tj 4 Ts (2) Tj`:                             "x2\n",
		`(a) Tj 0.2 0 Td (a) Tj`:                         "a\n",
		`(a) Tj 0 1 -1 0 106 700 Tm (b) Tj`:              "a\nb\n",
		`12 TL (a\(\051(b)) ' 0 3 (cd) "`:                "a()(b)\nc d\n",
		`(on) Tj 0 900 Td (off) Tj`:                      "on\n",
		`/D 10 Tf (ABC) Tj`:                              "éﬁ雪\n",
		`/C 10 Tf <0001 0002> Tj 10 0 Td <00030004> Tj`:  "fiAB!\n",
		"BI /W 1 ID (a) Tj EI % (b) Tj\n(c) Tj":          "c\n",
		`ET q 1 0 0 1 0 5000 cm /X Do Q /X Do BT`:        "form\n",
		`/P <</MCID 0>> BDC 50 Tz [(a) -200 (b)] TJ EMC`: "ab\n",
	} {
		got, err := textOf(t, onePage(content, "BT /F 10 Tf 5 5 Td (form) Tj ET", ""))
		require.NoError(t, err)
		assert.Equal(t, want, got, content)
	}
}

func TestFormFieldsAndNotesAreText(t *testing.T) {
	got, err := textOf(t, onePage("(Name) Tj", "BT /F 10 Tf (Ada) Tj ET",
		"<</Subtype/Widget/V(typed)/Rect[0 0 9 9]>> <</Subtype/FreeText/AP<</N 5 0 R>>/Rect[9 9 99 30]>> <</Subtype/Widget/F 2/V(hidden)>>"))
	require.NoError(t, err)
	assert.Equal(t, "Name\nAda\ntyped\n", got)
}

func TestAFormThatDrawsItselfIsStopped(t *testing.T) {
	_, err := textOf(t, onePage("/X Do", "/X Do /X Do %"+string(make([]byte, 20000)), ""))
	assert.ErrorContains(t, err, "over the limit")
}

func TestALoopOfPagesIsAnError(t *testing.T) {
	_, err := Parse(t.Context(), mt.PDF("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[2 0 R]/Count 1>>"))
	assert.ErrorContains(t, err, "not a readable PDF")
}

func TestAStreamNamedManyTimesIsStopped(t *testing.T) {
	_, err := textOf(t, mt.PDF("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Contents["+strings.Repeat("4 0 R ", 10_000)+"]>>", mt.PDFStream("", strings.Repeat("x", 64<<10))))
	assert.ErrorIs(t, err, bounded.ErrLimit)
}

func TestPagesThatDoubleAtEachLevelAreStopped(t *testing.T) {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids 3 0 R/Count 1>>"}
	for range 50 {
		objects = append(objects, fmt.Sprintf("[<</Kids %d 0 R>> <</Kids %[1]d 0 R>>]", len(objects)+2))
	}
	_, err := Parse(t.Context(), mt.PDF(append(objects, "[<</Type/Page>>]")...))
	assert.ErrorIs(t, err, bounded.ErrLimit)
}

func FuzzContent(f *testing.F) {
	f.Add(`[(a\)) -1 <4>] TJ /C 1 Tf <<>> BI ID x EI q Q 1 2 (a) " <1> <9> [<41>] endbfrange`)
	f.Fuzz(func(t *testing.T, content string) {
		(&font{texts: map[int]string{}}).loadUnicode([]byte(content))
		if d, err := Parse(t.Context(), onePage(content, "", "")); err == nil {
			_, err := d.Text(t.Context())
			assert.NoError(t, err)
		}
	})
}
