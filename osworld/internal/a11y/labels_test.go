package a11y

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAnUnambiguousLabelIsGuessed(t *testing.T) {
	box := func(role string, children ...*Element) *Element { return shown(role, "", 0, 0, 100, 100, children...) }
	text := func(name string) *Element { return shown("label", name, 0, 0, 50, 20) }
	for _, inPages := range []bool{false, true} {
		named, twoTexts, twoInputs, inPage := box("entry"), box("entry"), box("entry"), box("radio-button")
		GuessLabels(box("application",
			box("panel", text("Name"), box("filler", named)),
			box("panel", text("Width"), text("cm"), twoTexts),
			box("panel", text("Size"), twoInputs, box("entry")),
			box("document-web", box("section", text("Bing"), inPage))), inPages)
		assert.Equal(t, []string{"Name", "", ""}, []string{named.Description, twoTexts.Description, twoInputs.Description})
		assert.Equal(t, inPages, inPage.Description == "Bing")
	}
}
