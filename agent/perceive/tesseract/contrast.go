package tesseract

import "image"

// What makes a patch of one shade a background and not a letter, in pixels.
const (
	shadeRange = 3
	widePatch  = 100 // wider than any letter: a page, a panel or a border
	solidSide  = 16  // with solidShare, the face of a small button
	solidShare = 0.7
)

// toDarkOnWhite turns text of any shade on any plain background into dark text on
// white, and erases fills and borders. Tesseract picks one threshold for a whole
// page, so would lose the light labels of dark buttons.
func toDarkOnWhite(img *image.Gray) {
	width := img.Rect.Dx()
	isBackground := findBackground(img)
	for y := range img.Rect.Dy() {
		grays, background := img.Pix[y*width:][:width], isBackground[y*width:][:width]
		out := make([]byte, width)
		for x := 0; x < width; {
			if background[x] {
				out[x] = 255
				x++
				continue
			}
			end := x
			for end < width && !background[end] {
				end++
			}
			left, right := x-1, end
			if left < 0 {
				left = right
			} else if right == width {
				right = left
			}
			for ; x < end; x++ {
				switch {
				case left == width: // no plain background, as in a photograph
					out[x] = grays[x]
				case distance(grays[left], grays[right]) > 4*shadeRange: // the soft edge of a fill
					out[x] = 255
				default:
					out[x] = shade(grays[x], grays[left])
				}
			}
		}
		copy(grays, out)
	}
}

// shade is white for the background's own gray, and black for the farthest from it.
func shade(gray, background byte) byte {
	return byte(255 - 255*int(distance(gray, background))/int(max(background, 255-background)))
}

func distance(a, b byte) byte { return max(a, b) - min(a, b) }

// findBackground marks the pixels of every patch that is a background.
func findBackground(img *image.Gray) []bool {
	width := img.Rect.Dx()
	isBackground, seen := make([]bool, len(img.Pix)), make([]bool, len(img.Pix))
	var patch []int
	for start, gray := range img.Pix {
		if seen[start] {
			continue
		}
		patch, seen[start] = append(patch[:0], start), true
		left, right, bottom := width, 0, 0
		for i := 0; i < len(patch); i++ {
			at := patch[i]
			x := at % width
			left, right, bottom = min(left, x), max(right, x), max(bottom, at/width)
			for _, next := range [4]int{at - min(x, 1), at + min(width-1-x, 1), at - width, at + width} {
				if next >= 0 && next < len(seen) && !seen[next] && distance(img.Pix[next], gray) <= shadeRange {
					patch, seen[next] = append(patch, next), true
				}
			}
		}
		w, h := right-left+1, bottom-start/width+1
		if w >= widePatch || min(w, h) >= solidSide && float64(len(patch)) >= solidShare*float64(w*h) {
			for _, at := range patch {
				isBackground[at] = true
			}
		}
	}
	return isBackground
}
