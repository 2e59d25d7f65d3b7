package documents

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/pil"
	"bench/osworld/evaluate/metric"
)

// A picture is an image, by two digests.
type picture struct {
	// raw is of the samples in the image's own mode, with no size and no palette.
	// It is what OSWorld compares.
	raw string
	// look is of the size and the colors, and serves only warnings.
	look   string
	isJPEG bool
}

// pictureParts returns the parts that hold pictures, in the order of their
// relationships. A picture that is only linked has the name "".
func (d *document) pictureParts() (parts []string) {
	for _, rel := range d.rels.List {
		if strings.Contains(rel.Kind, "image") && rel.External {
			parts = append(parts, "")
		} else if strings.Contains(rel.Kind, "image") {
			parts = append(parts, rel.Target)
		}
	}
	return parts
}

func (d *document) pictures() (pictures []picture, err error) {
	for i, part := range d.pictureParts() {
		if part == "" {
			return nil, errors.New("a picture is linked, and not stored in the document")
		}
		data, err := d.pkg.Read(part)
		if err != nil {
			return nil, err
		}
		p, err := digest(data)
		if err != nil {
			return nil, fmt.Errorf("picture %d: %w", i+1, err)
		}
		pictures = append(pictures, p)
	}
	return pictures, nil
}

func digest(data []byte) (picture, error) {
	img, err := pil.Decode(data)
	if err != nil {
		return picture{}, err
	}
	return picture{
		// Pillow packs the bits of a bilevel image, so its bytes equal those of no other mode.
		raw:    fmt.Sprint(img.Mode == pil.Bilevel, sha256.Sum256(img.Pix)),
		look:   fmt.Sprint(img.Size, sha256.Sum256(img.Convert(pil.RGBA).Pix)),
		isJPEG: bytes.HasPrefix(data, []byte("\xff\xd8")),
	}, nil
}

func samePictures(_ metric.Input, got, want *document) (metric.Verdict, error) {
	if a, b := len(got.pictureParts()), len(want.pictureParts()); a != b {
		return metric.Fail("want %d pictures, got %d", b, a), nil
	}
	a, b, err := judge.Both((*document).pictures, got, want)
	if err != nil {
		return metric.Verdict{}, err
	}
	v := metric.Pass("all %d pictures have the same pixels", len(a))
	for i := range a {
		if a[i].raw != b[i].raw {
			v = metric.Fail("picture %d has other pixels than the expected one", i+1)
			if a[i].isJPEG != b[i].isJPEG {
				v = v.Warn("only one of the two is a JPEG, and bench's decoder rounds differently from OSWorld's")
			}
			break
		}
	}
	switch same := slices.Equal(looks(a), looks(b)); {
	case same && v.Score == 0:
		v = v.Warn("the pictures look the same, but OSWorld compares raw samples in the order in which they are stored")
	case !same && v.Score == 1:
		v = v.Warn("the pictures look different, but OSWorld compares neither palettes nor shapes")
	}
	return v, nil
}

func looks(pictures []picture) (sorted []string) {
	for _, p := range pictures {
		sorted = append(sorted, p.look)
	}
	slices.Sort(sorted)
	return sorted
}
