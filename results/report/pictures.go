package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"image"
	"image/jpeg"
	_ "image/png" // the format of screenshots
	"runtime"

	"golang.org/x/image/draw"
	"golang.org/x/sync/errgroup"

	"bench/results"
	"bench/results/internal/evidence"
)

const (
	// At this width and quality a 1920x1080 screen's text can still be read.
	pictureWidth   = 1280
	pictureQuality = 55
	maxPixels      = 64 << 20
)

// A pictureSet holds each distinct screenshot once, scaled down, as a data URL.
type pictureSet struct {
	urls  map[string]string
	bytes int
}

// add replaces each step's picture with its key in the set. One that cannot be read is left blank.
func (a *pictureSet) add(run *results.Run, row results.Row, steps []step) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	fresh := map[string]*string{}
	for i := range steps {
		file := evidence.File(run, row, steps[i].Picture)
		steps[i].Picture = ""
		if file == nil {
			continue
		}
		key := fmt.Sprintf("%.8x", sha256.Sum256(file))
		steps[i].Picture = key
		if _, held := a.urls[key]; held || fresh[key] != nil {
			continue
		}
		url := new(string)
		fresh[key] = url
		group.Go(func() error {
			*url = shrink(file)
			return nil
		})
	}
	_ = group.Wait() // the group only limits the work in flight
	for key, url := range fresh {
		a.urls[key], a.bytes = *url, a.bytes+len(*url)
	}
}

// shrink returns a picture as a data URL, or "" if the file is not one.
func shrink(file []byte) string {
	if size, _, err := image.DecodeConfig(bytes.NewReader(file)); err != nil || size.Width*size.Height > maxPixels {
		return ""
	}
	picture, format, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return ""
	}
	if size := picture.Bounds().Size(); size.X > pictureWidth {
		small := image.NewRGBA(image.Rect(0, 0, pictureWidth, max(1, size.Y*pictureWidth/size.X)))
		draw.ApproxBiLinear.Scale(small, small.Bounds(), picture, picture.Bounds(), draw.Src, nil)
		picture = small
	}
	// A plain screen may be smaller as it was.
	var out bytes.Buffer
	if err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: pictureQuality}); err == nil && out.Len() < len(file) {
		file, format = out.Bytes(), "jpeg"
	}
	return "data:image/" + format + ";base64," + base64.StdEncoding.EncodeToString(file)
}
