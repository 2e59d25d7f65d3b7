package slides

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/evaluate/internal/gettertest"
)

func TestADeckThatImpressWrote(t *testing.T) {
	b := gettertest.New(t, sandboxtest.Start(t, "loimpress"), Getters)
	b.Step(t, "download", `"files": [{"url": "testdata/deck.fodp", "path": "deck.fodp"}]`)
	b.Shell(t, `python3 -c "import wave; w = wave.open('tone.wav', 'w'); w.setparams((1, 1, 8000, 0, 'NONE', '')); w.writeframes(b'tone' * 99)"
		soffice --headless --convert-to pptx deck.fodp`)
	slide := func(i int) string {
		return fmt.Sprintf(`"ppt_file_path": "/home/user/deck.pptx", "slide_index": "%d", "dest": "part"`, i)
	}
	assert.Contains(t, b.Text(t, "audio_in_slide", slide(0)), "tonetone")
	assert.Contains(t, b.Text(t, "background_image_in_slide", slide(1)), "PNG\r\n")
	assert.Nil(t, b.Get(t, "audio_in_slide", slide(1)))
	assert.Nil(t, b.Get(t, "background_image_in_slide", slide(0)))
	assert.Nil(t, b.Get(t, "background_image_in_slide", slide(7)))
	assert.Equal(t, []string{"slide 8 has no background image"}, b.State.Notes)
}
