package slides

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/antchfx/xmlquery"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/getter"
	"bench/osworld/internal/param"
)

// Getters are this package's getters.
var Getters = getter.Set{
	"audio_in_slide":            getter.From(getAudio),
	"background_image_in_slide": getter.From(getBackground),
}

type slideParams struct {
	Deck string `json:"ppt_file_path" param:"required"`
	// Index counts the slides' files from 0, whatever their order in the show.
	Index param.Int `json:"slide_index" param:"required"`
	Dest  string    `json:"dest" param:"required"`
}

func getAudio(p slideParams) (getter.Getter, error) {
	return getter.InDocument(p.Deck, func(ctx context.Context, s *getter.State, d getter.Document) (any, error) {
		return p.media(ctx, s, d, "audio", "")
	}), getter.CheckDest(p.Dest)
}

func getBackground(p slideParams) (getter.Getter, error) {
	return getter.InDocument(p.Deck, func(ctx context.Context, s *getter.State, d getter.Document) (any, error) {
		slide, err := parsePart(d, fmt.Sprintf("ppt/slides/slide%d.xml", p.Index+1))
		if err != nil {
			return nil, err
		}
		picture := xmlquery.FindOne(slide, `//*[local-name()="bgPr"]//*[local-name()="blip"]/@*[local-name()="embed"]`)
		if picture == nil {
			s.Note("slide %d has no background image", p.Index+1)
			return nil, nil
		}
		return p.media(ctx, s, d, "image", picture.InnerText())
	}), getter.CheckDest(p.Dest)
}

// parsePart parses a member of the archive. One that is not there is empty.
func parsePart(d getter.Document, name string) (*xmlquery.Node, error) {
	data, err := d.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return &xmlquery.Node{}, nil
	}
	var root *xmlquery.Node
	if err == nil {
		root, err = bounded.ParseXML(data)
	}
	if err != nil {
		return nil, getter.Zerof("%s of the deck is broken: %v", name, err)
	}
	return root, nil
}

// media gives the slide's first file of a kind, or the one with the given ID. It is
// in the deck, or on the machine if the deck only links to it.
func (p slideParams) media(ctx context.Context, s *getter.State, d getter.Document, kind, id string) (any, error) {
	links, err := parsePart(d, fmt.Sprintf("ppt/slides/_rels/slide%d.xml.rels", p.Index+1))
	if err != nil {
		return nil, err
	}
	for _, link := range xmlquery.Find(links, `/*/*[local-name()="Relationship"]`) {
		if !strings.Contains(link.SelectAttr("Type"), kind) || id != "" && link.SelectAttr("Id") != id {
			continue
		}
		target := link.SelectAttr("Target")
		if linked, ok := strings.CutPrefix(target, "file://"); ok {
			return s.Copy(ctx, linked, p.Dest)
		}
		data, err := d.Read(path.Join("ppt/slides", target))
		if err != nil {
			return nil, getter.Zerof("the %s %.200q of slide %d is not in the deck", kind, target, p.Index+1)
		}
		// Not under dest itself, which a task may also give to its gold file.
		return s.Save(target, path.Join("media", p.Dest), func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		})
	}
	s.Note("slide %d has no %s", p.Index+1, kind)
	return nil, nil
}
