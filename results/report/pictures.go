package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"image"
	"image/jpeg"
	_ "image/png" // the format of screenshots
	"runtime"

	"golang.org/x/image/draw"
	"golang.org/x/sync/errgroup"

	"bench/results/internal/evidence"
)

const (
	// At this width and quality a 1920x1080 screen's text can still be read.
	pictureWidth   = 1280
	pictureQuality = 55
	maxPixels      = 64 << 20
)

type digest = [sha256.Size]byte

// A pictureSet holds each distinct screenshot once, scaled down.
type pictureSet struct {
	pictures []string
	places   map[digest]int
	bytes    int
}

// add gives the steps their pictures. One that cannot be read is left blank.
func (a *pictureSet) add(e *evidence.Episode, steps []step) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	fresh := make([]string, len(steps))
	n := 0
	for i := range steps {
		file := e.File(steps[i].screenshot)
		if file == nil {
			continue
		}
		sum := sha256.Sum256(file)
		if a.places[sum] == 0 {
			into := &fresh[n]
			n++
			a.places[sum] = len(a.pictures) + n
			group.Go(func() error {
				*into = shrink(file)
				return nil
			})
		}
		steps[i].Picture = a.places[sum]
	}
	_ = group.Wait() // the group only limits the work in flight
	for _, picture := range fresh[:n] {
		a.pictures, a.bytes = append(a.pictures, picture), a.bytes+len(picture)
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
