// Package inspect shows what a classifier was asked at one recorded step.
//
// It is not a public package.
package inspect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"bench/results"
	"bench/results/decision"
	"bench/results/internal/evidence"
	"bench/results/output"
)

// The files that Write makes.
const (
	ScreenFile  = "screen.png"
	RequestFile = "request.json"
)

// A Place is a step of a run. Task may be the start of a name, or empty if the
// run has only one.
type Place struct {
	Run, Task string
	Attempt   int
	// Step is nil for the first, or for the starting screen if the agent took no step.
	Step *int
}

// A Step is a recorded step, with the episode that it belongs to.
type Step struct {
	results.Step
	Row results.Row

	run *results.Run
}

// Write puts in dir the step's screen, with its items numbered, and the request that decided
// it. A step may lack either. It returns the files that it wrote.
func (s *Step) Write(dir string) (files []string, err error) {
	screen, err := s.screen()
	if err != nil {
		return nil, err
	}
	var request bytes.Buffer
	if i := decision.Deciding(s.Step); i >= 0 {
		if err := json.Indent(&request, s.Calls[i].Request, "", "  "); err != nil {
			return nil, err
		}
		request.WriteByte('\n')
	}
	for i, data := range [][]byte{screen, request.Bytes()} {
		file := filepath.Join(dir, []string{ScreenFile, RequestFile}[i])
		if len(data) == 0 {
			_ = os.Remove(file) // an earlier step's would be taken for this one's
			continue
		}
		if err := output.Replace(file, data); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (s *Step) screen() ([]byte, error) {
	if s.Screenshot == "" {
		return nil, nil
	}
	shot, err := evidence.Open(s.run, s.Row, s.Screenshot)
	if err != nil {
		return nil, fmt.Errorf("the screenshot of step %d in %s: %w", s.N, s.run.Folder(s.Row), err)
	}
	defer shot.Close()
	img, err := png.Decode(shot)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shot.Name(), err)
	}
	var screen bytes.Buffer
	err = png.Encode(&screen, annotate(img, s.Step))
	return screen.Bytes(), err
}

// Find reads the step at a place.
func Find(at Place) (*Step, error) {
	run, err := results.Open(at.Run)
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(results.Final(run.Rows), func(row results.Row) bool {
		return !strings.HasPrefix(row.Task, at.Task) || row.Attempt != at.Attempt || run.Folder(row) == ""
	})
	if i := slices.IndexFunc(rows, func(row results.Row) bool { return row.Task == at.Task }); i >= 0 {
		rows = rows[i : i+1]
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s has no recorded attempt %d of a task %q; check --task and --attempt", at.Run, at.Attempt, at.Task)
	} else if len(rows) > 1 {
		return nil, fmt.Errorf("%s has %d such tasks; choose one, as in --task %s", at.Run, len(rows), rows[0].Task)
	}
	steps, err := run.Steps(rows[0])
	if err != nil {
		return nil, err
	}
	n := min(1, rows[0].Steps)
	if at.Step != nil {
		n = *at.Step
	}
	i := slices.IndexFunc(steps, func(s results.Step) bool { return s.N == n })
	if i < 0 {
		return nil, fmt.Errorf("%s has %d steps, and no step %d", rows[0].Task, rows[0].Steps, n)
	}
	return &Step{steps[i], rows[0], run}, nil
}

// annotate outlines and numbers the items: the chosen one in red, those that only
// OCR found in orange.
func annotate(shot image.Image, step results.Step) image.Image {
	out := image.NewRGBA(shot.Bounds())
	draw.Draw(out, out.Rect, shot, out.Rect.Min, draw.Src)
	width := cmp.Or(step.Size[0], out.Rect.Dx())
	for _, item := range step.Items {
		box := image.Rect(item.Box[0], item.Box[1], item.Box[2], item.Box[3])
		if box.Empty() {
			continue
		}
		box = image.Rectangle{Min: box.Min.Mul(out.Rect.Dx()).Div(width), Max: box.Max.Mul(out.Rect.Dx()).Div(width)}
		ink, thickness := color.RGBA{0, 90, 220, 255}, 1
		if step.Chosen != nil && *step.Chosen == item.Index {
			ink, thickness = color.RGBA{220, 0, 0, 255}, 3
		} else if item.Source == "ocr" {
			ink = color.RGBA{200, 100, 0, 255}
		}
		number, in := strconv.Itoa(item.Index), box.Inset(thickness)
		tag := image.Rect(0, 0, 7*len(number)+2, 13).Add(image.Pt(max(box.Min.X-4, 0), max(box.Min.Y-9, 0)))
		for _, part := range []image.Rectangle{
			image.Rect(box.Min.X, box.Min.Y, box.Max.X, in.Min.Y), image.Rect(box.Min.X, in.Max.Y, box.Max.X, box.Max.Y),
			image.Rect(box.Min.X, box.Min.Y, in.Min.X, box.Max.Y), image.Rect(in.Max.X, box.Min.Y, box.Max.X, box.Max.Y), tag,
		} {
			draw.Draw(out, part, image.NewUniform(ink), image.Point{}, draw.Src)
		}
		(&font.Drawer{Dst: out, Src: image.White, Face: basicfont.Face7x13, Dot: fixed.P(tag.Min.X+1, tag.Min.Y+11)}).DrawString(number)
	}
	return out
}
