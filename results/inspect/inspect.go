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
	Run, Task     string
	Attempt, Step int
}

// Write puts in dir the step's screen, with its items numbered, and the request
// that decided it. It returns the step.
func Write(at Place, dir string) (results.Step, error) {
	folder, step, err := find(at)
	if err != nil {
		return step, err
	}
	i := slices.IndexFunc(step.Calls, func(c results.Call) bool { return c.Purpose == "decide" && len(c.Request) > 0 })
	if i < 0 {
		return step, fmt.Errorf("step %d in %s did not call a classifier; choose another --step", step.N, folder)
	}
	var request, screen bytes.Buffer
	if err := json.Indent(&request, step.Calls[i].Request, "", "  "); err != nil {
		return step, err
	}
	shot, err := os.OpenInRoot(folder, step.Screenshot)
	if err != nil {
		return step, fmt.Errorf("the screenshot of step %d in %s: %w", step.N, folder, err)
	}
	defer shot.Close()
	img, err := png.Decode(shot)
	if err != nil {
		return step, fmt.Errorf("%s: %w", shot.Name(), err)
	}
	if err := png.Encode(&screen, annotate(img, step)); err != nil {
		return step, err
	}
	if err := output.Replace(filepath.Join(dir, ScreenFile), screen.Bytes()); err != nil {
		return step, err
	}
	return step, output.Replace(filepath.Join(dir, RequestFile), append(request.Bytes(), '\n'))
}

func find(at Place) (folder string, step results.Step, err error) {
	run, err := results.Open(at.Run)
	if err != nil {
		return "", step, err
	}
	rows := slices.DeleteFunc(results.Final(run.Rows), func(row results.Row) bool {
		return !strings.HasPrefix(row.Task, at.Task) || row.Attempt != at.Attempt || run.Folder(row) == ""
	})
	if i := slices.IndexFunc(rows, func(row results.Row) bool { return row.Task == at.Task }); i >= 0 {
		rows = rows[i : i+1]
	}
	if len(rows) == 0 {
		return "", step, fmt.Errorf("%s has no recorded attempt %d of a task %q; check --task and --attempt", at.Run, at.Attempt, at.Task)
	} else if len(rows) > 1 {
		return "", step, fmt.Errorf("%s has %d such tasks; choose one, as in --task %s", at.Run, len(rows), rows[0].Task)
	}
	steps, err := run.Steps(rows[0])
	if err != nil {
		return "", step, err
	}
	i := slices.IndexFunc(steps, func(s results.Step) bool { return s.N == at.Step })
	if i < 0 {
		return "", step, fmt.Errorf("%s has %d steps, and no step %d", rows[0].Task, rows[0].Steps, at.Step)
	}
	return run.Folder(rows[0]), steps[i], nil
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
