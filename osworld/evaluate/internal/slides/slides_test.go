package slides

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bench/osworld/evaluate/internal/metrictest"
	"bench/osworld/evaluate/internal/officetest"
	"bench/osworld/evaluate/metric"
)

type row = metrictest.Row

func xmlPage(root, background, shapes, after string) string {
	return `<p:` + root + officetest.Namespaces + `><p:cSld>` + background + `<p:spTree>` + shapes + `</p:spTree></p:cSld>` + after + `</p:` + root + `>`
}

func transform(prefix string, x, y, w, h int) string {
	return fmt.Sprintf(`<%s:xfrm><a:off x="%d" y="%d"/><a:ext cx="%d" cy="%d"/></%[1]s:xfrm>`, prefix, x, y, w, h)
}

func at(x, y int) string { return transform("a", x, y, 2000000, 1000000) }

func sp(mark, place, text string) string {
	return `<p:sp><p:nvSpPr><p:cNvPr id="2" name="s"/><p:cNvSpPr txBox="1"/><p:nvPr>` + mark + `</p:nvPr></p:nvSpPr><p:spPr>` + place +
		`<a:prstGeom prst="rect"/></p:spPr><p:txBody><a:bodyPr/>` + text + `</p:txBody></p:sp>`
}

func box(text string) string { return sp("", at(1000, 1000), text) }

func pic(place string) string {
	return `<p:pic><p:nvPicPr><p:nvPr/></p:nvPicPr><p:blipFill><a:blip r:embed="r2"/></p:blipFill><p:spPr>` + place + `</p:spPr></p:pic>`
}

func tbl(y int, text string) string {
	return `<p:graphicFrame>` + transform("p", 0, y, 9, 9) + `<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/table"><a:tbl>` +
		`<a:tblGrid><a:gridCol w="9"/></a:tblGrid><a:tr h="9"><a:tc><a:txBody>` + text + `</a:txBody></a:tc></a:tr></a:tbl></a:graphicData></a:graphic></p:graphicFrame>`
}

func para(props, runProps, text string) string {
	return `<a:p>` + props + `<a:r>` + runProps + `<a:t>` + text + `</a:t></a:r></a:p>`
}

func solid(rgb string) string { return `<a:solidFill><a:srgbClr val="` + rgb + `"/></a:solidFill>` }

func behind(fill string) string { return `<p:bg><p:bgPr>` + fill + `</p:bgPr></p:bg>` }

// deckParts makes a slide of each list of shapes. The master has a title at 5, 5 and a red slide number.
func deckParts(slides ...string) officetest.Parts {
	parts := officetest.Parts{
		"ppt/image":      "pixels",
		"ppt/layout.xml": xmlPage("sldLayout", "", sp(`<p:ph type="ctrTitle"/>`, "", ""), ""),
		"ppt/slideMasters/slideMaster1.xml": xmlPage("sldMaster", behind(solid("FFFFFF")),
			sp(`<p:ph type="title"/>`, at(5, 5), "")+sp(`<p:ph type="sldNum" idx="3"/>`, at(0, 0), para("", `<a:rPr>`+solid("FF0000")+`</a:rPr>`, "1")),
			`<p:sldLayoutIdLst><p:sldLayoutId id="2147483649" r:id="r1"/></p:sldLayoutIdLst>`),
	}
	parts.Relate("ppt/layout.xml", "slideMaster slideMasters/slideMaster1.xml")
	parts.Relate("ppt/slideMasters/slideMaster1.xml", "slideLayout ../layout.xml")
	ids, rels := "", []string{"slideMaster slideMasters/slideMaster1.xml"}
	for i, shapes := range slides {
		name := fmt.Sprintf("slides/slide%d.xml", i+1)
		parts["ppt/"+name] = xmlPage("sld", "", shapes, "")
		parts.Relate("ppt/"+name, "slideLayout ../layout.xml", "image ../image", "notesSlide ../notes.xml")
		ids, rels = ids+fmt.Sprintf(`<p:sldId id="%d" r:id="r%d"/>`, 256+i, i+2), append(rels, "slide "+name)
	}
	parts["ppt/notes.xml"] = xmlPage("notes", "", sp(`<p:ph type="body"/>`, "", para("", "", "Note")), "")
	parts["ppt/presentation.xml"] = `<p:presentation` + officetest.Namespaces + `><p:sldMasterIdLst><p:sldMasterId id="2147483648" r:id="r1"/></p:sldMasterIdLst>` +
		`<p:sldIdLst>` + ids + `</p:sldIdLst><p:sldSz cx="9000000" cy="6000000"/></p:presentation>`
	parts.Relate("ppt/presentation.xml", rels...)
	parts.Main("ppt/presentation.xml", "presentationml.presentation")
	return parts
}

func pptx(t testing.TB, slides ...string) metric.File { return deckParts(slides...).File(t, "a.pptx") }

// edited is a deck of one empty slide, with a replacement in one part.
func edited(t testing.TB, part, old, replacement string) metric.File {
	parts := deckParts("")
	parts["ppt/"+part] = strings.Replace(parts["ppt/"+part], old, replacement, 1)
	return parts.File(t, "a.pptx")
}

func runComparisons(t *testing.T, rows []row) {
	for i := range rows {
		rows[i].Func = "compare_pptx_files"
	}
	metrictest.Run(t, Metrics, rows)
}

func TestEachSwitchHidesItsDifference(t *testing.T) {
	word := func(props, runProps string) metric.File { return pptx(t, box(para(props, runProps, "Word"))) }
	gold, empty := word("", ""), pptx(t, "")
	var rows []row
	for option, pair := range map[string][2]metric.File{
		"alignment":        {word(`<a:pPr algn="r"/>`, ""), gold},
		"indent":           {word(`<a:pPr lvl="2"/>`, ""), gold},
		"bullets":          {word(`<a:pPr><a:buChar char="-"/></a:pPr>`, ""), gold},
		"font_name":        {word("", `<a:rPr><a:latin typeface="Serif"/></a:rPr>`), gold},
		"font_bold":        {word("", `<a:rPr b="1"/>`), gold},
		"font_italic":      {word("", `<a:rPr i="true"/>`), gold},
		"font_underline":   {word("", `<a:rPr u="sng"/>`), gold},
		"strike_through":   {word("", `<a:rPr strike="sngStrike"/>`), gold},
		"color_rgb":        {word("", `<a:rPr>`+solid("FF0001")+`</a:rPr>`), word("", `<a:rPr>`+solid("FF0000")+`</a:rPr>`)},
		"shape":            {pptx(t, sp("", at(1006, 1000), para("", "", "Word"))), gold},
		"text":             {pptx(t, box(`<a:p><a:fld><a:t>1</a:t></a:fld></a:p>`)), pptx(t, box(`<a:p><a:fld><a:t>2</a:t></a:fld></a:p>`))},
		"number_of_slides": {pptx(t, "", ""), empty},
		"note":             {edited(t, "notes.xml", "Note", "Other"), empty},
		"background_color": {edited(t, "slides/slide1.xml", "<p:cSld>", "<p:cSld>"+behind(solid("000000"))), empty},
	} {
		rows = append(rows, row{Name: option, Result: pair[0], Expected: pair[1], Reason: "want"},
			row{Name: option + " off", Result: pair[0], Expected: pair[1], Options: `{"examine_` + option + `":false}`, Score: 1})
	}
	runComparisons(t, rows)
}

func TestWhatOSWorldGetsWrong(t *testing.T) {
	text := para("", "", "Word")
	gold, split := pptx(t, box(text)), pptx(t, box(`<a:p><a:r><a:t>Wo</a:t></a:r><a:r><a:t>rd</a:t></a:r></a:p>`))
	grouped := func(runProps string) metric.File {
		return pptx(t, `<p:grpSp>`+box(para("", runProps, "Word"))+`</p:grpSp>`)
	}
	runComparisons(t, []row{
		{Name: "split", Result: split, Expected: gold, Warning: "same runs"},
		{Name: "split allowed", Result: split, Expected: gold, Options: `{"examine_run_count":false}`, Score: 1},
		{Name: "size", Result: pptx(t, box(para("", `<a:rPr sz="1800"/>`, "Word"))), Expected: gold, Reason: "got '1800'", Warning: "inherited"},
		{Name: "empty font name", Result: pptx(t, box(para("", `<a:rPr><a:latin typeface=""/></a:rPr>`, "Word"))), Expected: gold, Reason: "an empty name"},
		{Name: "one colour", Result: pptx(t, box(para("", `<a:rPr>`+solid("FF0000")+`</a:rPr>`, "Word"))), Expected: gold, Score: 1, Warning: "both are RGB"},
		{Name: "one level", Result: pptx(t, box(para(`<a:pPr lvl="1"/>`, "", "Word"))), Expected: gold, Score: 1, Warning: "one level"},
		{Name: "picture moved", Result: pptx(t, pic(at(9, 9))), Expected: pptx(t, pic(at(1, 1))), Score: 1, Warning: "without text"},
		{Name: "table text", Result: pptx(t, tbl(0, para("", "", "Other"))), Expected: pptx(t, tbl(0, text)), Score: 1, Warning: "cell differs"},
		{Name: "table bold", Result: pptx(t, tbl(0, para("", `<a:rPr b="1"/>`, "Word"))), Expected: pptx(t, tbl(0, text)), Options: `{"examine_font_bold":false}`, Reason: "bold"},
		{Name: "group", Result: grouped(`<a:rPr b="1"/>`), Expected: grouped(""), Score: 1, Warning: "in a group"},
		{Name: "no such option", Result: gold, Expected: gold, Options: `{"examine_shape_lenient_height":true}`, Score: 1, Warning: "does not read"},
		{Name: "no file", Expected: pptx(t), Score: 1, Warning: "empty deck"},
		{Name: "no place", Result: pptx(t, sp("", "", text)), Expected: gold, Reason: "slide 1, shape 1: the shape has no left", Warning: "raises"},
		{Name: "broken gold", Result: gold, Expected: metrictest.File(t, "a.pptx", "junk"), Err: "the expected file"},
	})
}

func TestPlaces(t *testing.T) {
	title := para("", "", movedTitle)
	rows := []row{{Name: "inherited", Result: pptx(t, sp(`<p:ph/>`, "", title)), Expected: pptx(t, sp(`<p:ph/>`, at(5, 5), title)), Score: 1}}
	for option, c := range map[string]struct {
		slide                 int
		original, good, wrong string
	}{
		"title_bottom_position": {1, box(title), sp("", at(0, lowEnough), title), sp("", at(0, lowEnough-1), title)},
		"table_bottom_position": {3, tbl(0, title), tbl(lowEnough, title), tbl(lowEnough-1, title)},
		"right_position":        {2, pic(at(0, 0)), pic(at(rightEnough, 0)), pic(at(rightEnough-1, 0))},
		"top_position":          {2, pic(at(0, lowEnough)), pic(at(0, highEnough)), pic(at(0, highEnough+1))},
		"image_size":            {1, pic(at(0, 0)), pic(at(9, 9)), pic(transform("a", 0, 0, 1, 1000000))},
		"modify_height":         {1, pic(at(0, 0)), pic(transform("a", 9, 9, 9, 1000000)), pic(transform("a", 0, 0, 2000000, 1))},
		"shape_for_shift_size":  {1, box(para("", "", resizedLabel)), sp("", at(9, 9), para("", "", resizedLabel)), sp("", at(9, 9), title)},
	} {
		on := func(shape string) metric.File { return pptx(t, append(make([]string, c.slide-1), shape)...) }
		options := `{"examine_shape":false,"examine_` + option + `":true}`
		rows = append(rows, row{Name: option, Result: on(c.good), Expected: on(c.original), Options: options, Score: 1},
			row{Name: option + " wrong", Result: on(c.wrong), Expected: on(c.original), Options: options, Reason: "want"})
	}
	runComparisons(t, rows)
}

func TestChecks(t *testing.T) {
	const distance, slide, master = "evaluate_presentation_fill_to_rgb_distance", "slides/slide1.xml", "slideMasters/slideMaster1.xml"
	empty, small := pptx(t, ""), pptx(t, pic(at(0, 0)))
	blue, red := metrictest.JSON(`{"rgb":[0,0,255],"original_rgb":[255,255,255]}`), metrictest.JSON(`{"color":"red"}`)
	dissolve := metrictest.JSON(`{"slide_idx":0,"transition_type":"dissolve"}`)
	metrictest.Run(t, Metrics, []row{
		{Name: "tall", Func: "check_slide_orientation_Portrait", Result: edited(t, "presentation.xml", `cx="9`, `cx="5`), Score: 1},
		{Name: "wide", Func: "check_slide_orientation_Portrait", Result: empty, Reason: "9000000 wide"},
		{Name: "full", Func: "check_image_stretch_and_center", Result: pptx(t, pic(transform("a", 457200, 0, 9000000, 6000000))), Expected: small, Score: 1},
		{Name: "small", Func: "check_image_stretch_and_center", Result: small, Expected: small, Reason: "width: want 9000000"},
		{Name: "blue master", Func: distance, Result: edited(t, master, "FFFFFF", "0000FF"), Expected: blue, Score: 1},
		{Name: "black", Func: distance, Result: edited(t, master, "FFFFFF", "000000"), Expected: blue, Score: 0.42, Warning: "earns credit"},
		{Name: "untouched", Func: distance, Result: empty, Expected: blue, Reason: "want 0000FF, got FFFFFF"},
		{Name: "set", Func: "check_transition", Result: edited(t, slide, "</p:cSld>", "</p:cSld><p:transition><p:dissolve/></p:transition>"), Expected: dissolve, Score: 1},
		{Name: "unset", Func: "check_transition", Result: empty, Expected: dissolve, Reason: "got none"},
		{Name: "no file", Func: "check_transition", Expected: dissolve, Warning: "raises"},
		{Name: "red", Func: "check_page_number_colors", Result: empty, Expected: red, Score: 1},
		{Name: "blue", Func: "check_page_number_colors", Result: edited(t, master, "FF0000", "0000FF"), Expected: red, Reason: "got 0000FF"},
		{Name: "another's", Func: "check_page_number_colors", Result: edited(t, master, "sldNum", "ftr"), Expected: red, Score: 1, Warning: "not the slide number"},
	})
}

func TestSavedByLibreOffice(t *testing.T) {
	with := func(rgb string) metric.File {
		return pptx(t, box(para(`<a:pPr algn="ctr"/>`, `<a:rPr sz="2400" b="1">`+solid(rgb)+`</a:rPr>`, "Word")))
	}
	saved := officetest.Resave(t, with("00AA00"), "pptx")
	const options = `{"examine_shape":false,"examine_font_name":false}` // LibreOffice rounds places, and names its font.
	runComparisons(t, []row{
		{Name: "same", Result: saved, Expected: with("00AA00"), Options: options, Score: 1},
		{Name: "other", Result: saved, Expected: with("00AA01"), Options: options, Reason: "want 00AA01, got 00AA00"},
	})
}

var richSlide = sp(`<p:ph/>`, "", para("", "", "Title")) + box(strings.Repeat(para(`<a:pPr><a:buChar char="-"/></a:pPr>`, `<a:rPr sz="1800"/>`, "A point"), 5)) +
	pic(at(1, 1)) + tbl(1, para("", "", "Cell")) + `<p:grpSp><p:grpSpPr>` + at(1, 1) + `</p:grpSpPr>` + box(para("", "", "Label")) + `</p:grpSp>`

func FuzzSlide(f *testing.F) {
	gold := pptx(f, richSlide)
	officetest.Seed(f, richSlide)
	f.Fuzz(func(t *testing.T, shapes string) {
		in := metric.Input{Result: pptx(t, shapes), Expected: gold}
		officetest.Survives(t, Metrics["check_image_stretch_and_center"], in)
		officetest.Survives(t, Metrics["compare_pptx_files"], in)
	})
}

func BenchmarkDeck(b *testing.B) {
	for _, n := range []int{20, 200} {
		b.Run(fmt.Sprint(n, " slides"), func(b *testing.B) {
			file := pptx(b, slices.Repeat([]string{richSlide}, n)...)
			officetest.Benchmark(b, Metrics["compare_pptx_files"], metric.Input{Result: file, Expected: file})
		})
	}
}
