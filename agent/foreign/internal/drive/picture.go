package drive

import (
	"errors"
	"image"

	"golang.org/x/image/draw"

	"bench/agent"
)

// Screenshot returns the screen as a PNG file of the given size. At s.Size a pixel
// is a point, also on a Retina display.
func Screenshot(s *agent.Screen, size image.Point) ([]byte, error) {
	return Detail(s, image.Rectangle{Max: s.Size}, size)
}

// Detail is [Screenshot] for a part of the screen, given in points.
func Detail(s *agent.Screen, part image.Rectangle, size image.Point) ([]byte, error) {
	if s.Picture == nil || s.Size.X <= 0 || s.Size.Y <= 0 {
		return nil, &agent.ServiceError{Service: "the desktop", Err: errors.New("the observation has no screenshot")}
	}
	whole, err := s.Picture.Image()
	if err != nil {
		return nil, &agent.ServiceError{Service: "the desktop", Err: err}
	}
	pixels := whole.Bounds()
	inPixels := func(p image.Point) image.Point {
		return image.Pt(p.X*pixels.Dx()/s.Size.X, p.Y*pixels.Dy()/s.Size.Y).Add(pixels.Min)
	}
	part = image.Rectangle{Min: inPixels(part.Min), Max: inPixels(part.Max)}
	if part == pixels && size == pixels.Size() {
		return s.Picture.PNG()
	}
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	draw.BiLinear.Scale(scaled, scaled.Rect, whole, part, draw.Src, nil)
	return agent.NewPicture(scaled).PNG()
}
