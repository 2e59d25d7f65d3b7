// Package pdfdoc reads a PDF's pages, text and pictures. The text comes in the
// order and the lines that PyMuPDF's get_text gives.
package pdfdoc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"bench/osworld/evaluate/internal/bounded"
)

const (
	maxNesting  = 64      // levels of the page tree, and of forms within forms
	maxNodes    = 100_000 // pages and their groups, which a small file can name without end
	maxPictures = 10_000
)

// A Document is a parsed PDF.
type Document struct {
	file *model.Context
	// pages have their inherited entries filled in.
	pages []types.Dict
	nodes int
}

// Parse reads a PDF, which may be encrypted if it needs no password.
func Parse(ctx context.Context, data []byte) (_ *Document, err error) {
	defer catchPanic(&err)
	conf := model.NewStatelessConfiguration()
	conf.Limits.MaxDecodeBytes, conf.Limits.MaxImagePixels = bounded.MaxFile, bounded.MaxPixels
	file, err := pdfcpu.Read(ctx, bytes.NewReader(data), conf)
	if err != nil {
		return nil, fmt.Errorf("not a readable PDF: %w", err)
	}
	d := &Document{file: file}
	catalog, _ := file.Catalog()
	if d.dict(catalog["Pages"]) == nil {
		return nil, errors.New("not a readable PDF: it has no pages")
	}
	return d, d.addPages(catalog["Pages"], nil, map[types.IndirectRef]bool{}, 0)
}

// catchPanic turns the library's panic on a malformed file into an error.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("not a readable PDF: %v", cause)
	}
}

func (d *Document) addPages(node types.Object, parent types.Dict, seen map[types.IndirectRef]bool, depth int) error {
	if d.nodes++; d.nodes > maxNodes {
		return fmt.Errorf("the PDF is %w of %d pages", bounded.ErrLimit, maxNodes)
	}
	own := maps.Clone(d.dict(node))
	if own == nil {
		return nil
	}
	for _, key := range []string{"Resources", "MediaBox", "CropBox"} {
		if own[key] == nil {
			own[key] = parent[key]
		}
	}
	if own["Kids"] == nil {
		d.pages = append(d.pages, own)
		return nil
	}
	if ref, ok := node.(types.IndirectRef); depth > maxNesting || ok && seen[ref] {
		return errors.New("not a readable PDF: its page tree has a loop")
	} else if ok {
		seen[ref] = true
	}
	for _, kid := range d.array(own["Kids"]) {
		if err := d.addPages(kid, own, seen, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Pages counts the pages.
func (d *Document) Pages() int { return len(d.pages) }

// A Picture is an image of a PDF as a PNG, JPEG or TIFF file, or the reason why it
// could not be made one.
type Picture struct {
	Data []byte
	Err  error
}

// Pictures returns the images that each page's resources name, drawn or not.
func (d *Document) Pictures(ctx context.Context) (pictures []Picture, err error) {
	defer catchPanic(&err)
	extracted, size := map[types.IndirectRef]Picture{}, 0
	for _, page := range d.pages {
		for _, ref := range d.images(page["Resources"], map[types.IndirectRef]bool{}, 0) {
			if _, ok := extracted[ref]; !ok {
				extracted[ref] = d.extract(ctx, ref)
				size += len(extracted[ref].Data)
			}
			pictures = append(pictures, extracted[ref])
			if len(pictures) > maxPictures || size > bounded.MaxFile {
				return nil, fmt.Errorf("the PDF is %w of %d pictures or %d bytes of them", bounded.ErrLimit, maxPictures, bounded.MaxFile)
			}
		}
	}
	return pictures, ctx.Err()
}

// images lists resources by object number, which is the order that writers name them in.
func (d *Document) images(resources types.Object, seen map[types.IndirectRef]bool, depth int) (found []types.IndirectRef) {
	var refs []types.IndirectRef
	for _, o := range d.dict(d.dict(resources)["XObject"]) {
		if ref, ok := o.(types.IndirectRef); ok && !seen[ref] && depth < maxNesting {
			seen[ref], refs = true, append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(a, b types.IndirectRef) int { return int(a.ObjectNumber - b.ObjectNumber) })
	var nested []types.IndirectRef
	for _, ref := range refs {
		if object := d.dict(ref); d.name(object["Subtype"]) == "Image" {
			found = append(found, ref)
		} else {
			nested = append(nested, d.images(object["Resources"], seen, depth+1)...)
		}
	}
	return append(found, nested...)
}

func (d *Document) extract(ctx context.Context, ref types.IndirectRef) (p Picture) {
	stream, _ := d.value(ref).(types.StreamDict)
	stream.Dict = maps.Clone(stream.Dict)
	delete(stream.Dict, "SMask") // PyMuPDF gives the colors alone
	image, err := pdfcpu.ExtractImage(ctx, d.file, &stream, false, "image", int(ref.ObjectNumber), false)
	if err != nil || image == nil || image.Reader == nil {
		return Picture{Err: errors.Join(fmt.Errorf("image %d is of a kind that cannot be read", ref.ObjectNumber), err)}
	}
	p.Data, p.Err = bounded.ReadAll(image)
	return p
}

// The readers below follow references, and give a zero value for a missing or
// mistyped entry, as a viewer would.

func (d *Document) value(o types.Object) types.Object {
	v, _ := d.file.Dereference(o)
	return v
}

func (d *Document) dict(o types.Object) types.Dict {
	switch v := d.value(o).(type) {
	case types.Dict:
		return v
	case types.StreamDict:
		return v.Dict
	}
	return nil
}

func (d *Document) array(o types.Object) types.Array {
	a, _ := d.value(o).(types.Array)
	return a
}

func (d *Document) name(o types.Object) string {
	n, _ := d.value(o).(types.Name)
	return string(n)
}

func (d *Document) number(o types.Object) float64 {
	switch v := d.value(o).(type) {
	case types.Integer:
		return float64(v)
	case types.Float:
		return float64(v)
	}
	return 0
}

func (d *Document) numbers(o types.Object) (list []float64) {
	for _, item := range d.array(o) {
		list = append(list, d.number(item))
	}
	return list
}

func (d *Document) stream(o types.Object) []byte {
	s, ok := d.value(o).(types.StreamDict)
	if !ok || d.file.DecodeStream(&s) != nil {
		return nil
	}
	return s.Content
}
