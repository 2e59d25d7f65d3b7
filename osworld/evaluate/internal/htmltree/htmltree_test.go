package htmltree

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTreesAndLinesAsLxml(t *testing.T) {
	for source, want := range map[string]string{
		"<title>t</title><p>a<p>b &amp; c":    "<html>\n<head><title>t</title></head>\n<body>\n<p>a</p>\n<p>b &amp; c</p>\n</body>\n</html>\n",
		"<table><td>a<td><b>b</table>c":       "<html><body>\n<table>\n<td>a</td>\n<td><b>b</b></td>\n</table>c</body></html>\n",
		"<b><div>a</b>b</div><br><!--note-->": "<html><body><b><div>ab</div>\n<br><!--note--></b></body></html>\n",
		`<div a="1" A="2"/>x`:                 "<html><body>\n<div a=\"1\"></div>x</body></html>\n",
	} {
		document, err := Parse(source)
		require.NoError(t, err)
		assert.Equal(t, want, Pretty(document.FirstChild), source)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("<!DOCTYPE html><head><script>a<b</script><li></p></html>x<body/>")
	f.Fuzz(func(t *testing.T, source string) {
		if document, err := Parse(source); err == nil {
			for n := range document.ChildNodes() {
				assert.NotEmpty(t, Pretty(n))
			}
		}
	})
}

func TestTextIsJoinedAcrossStrayTags(t *testing.T) {
	document, err := Parse("<p>a</i>b</i>c")
	require.NoError(t, err)
	assert.Equal(t, "abc", document.FirstChild.FirstChild.FirstChild.FirstChild.Data)
}
