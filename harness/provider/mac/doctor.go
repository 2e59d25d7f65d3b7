package mac

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"bench/agent"
	"bench/agent/desktoptest"
	"bench/harness/provider"
	"bench/tasks"
)

// finding makes a Finding from an error that is a cause, "; " and a remedy.
func finding(name, detail string, err error) provider.Finding {
	f := provider.Finding{Name: name, OK: err == nil, Detail: detail}
	if err != nil {
		f.Detail, f.Fix, _ = strings.Cut(err.Error(), "; ")
	}
	return f
}

func (h host) doctor(ctx context.Context, c provider.Config) []provider.Finding {
	s, err := h.begin(c)
	if err != nil {
		return []provider.Finding{finding("macOS", "", err)}
	}
	defer s.Close()
	found, ready := []provider.Finding{finding("macOS", "version "+s.own.Version(ctx), nil)}, true
	for _, p := range s.own.CheckPermissions(ctx, c.Act) {
		f := finding(p.Setting, "works", p.Err)
		f.Fix, ready = p.Fix, ready && f.OK
		found = append(found, f)
	}
	chrome := finding("Chrome", "for the self-test and the web tasks", findChrome())
	chrome.Optional = !c.Act
	found = append(found, chrome)
	switch {
	case !c.Act:
		return append(found, provider.Finding{
			Name: "self-test", Optional: true, Detail: "not run, since it takes the pointer and keyboard", Fix: "add --act",
		})
	case ready && chrome.OK:
		fmt.Fprintln(c.Progress, "The self-test takes the pointer and keyboard. To stop it, put the pointer in the top left corner.")
		return append(found, s.selfTest(ctx)...)
	}
	return found
}

// selfTest runs the conformance suite in a throwaway Chrome, and reads its page by OCR.
func (s *session) selfTest(ctx context.Context) (found []provider.Finding) {
	w, err := s.start(ctx)
	if err != nil {
		return []provider.Finding{finding("self-test", "", err)}
	}
	defer func() { found = append(found, finding("clean-up", "", w.Close())) }()
	if err := errors.Join(w.ServeSite(ctx, desktoptest.Page()), w.OpenBrowser(ctx, tasks.SiteOrigin+"/")); err != nil {
		return []provider.Finding{finding("self-test", "", err)}
	}
	for _, r := range desktoptest.Conform(ctx, w.desktop) {
		f := provider.Finding{Name: r.Name, OK: r.Err == nil}
		if r.Err != nil {
			f.Detail = r.Err.Error()
		}
		found = append(found, f)
	}
	return append(found, finding("Vision reads the page", "", s.readPage(ctx, w.desktop)))
}

// readPage requires OCR to find a label where the tree has its field, which also
// proves that pictures and points agree.
func (s *session) readPage(ctx context.Context, d agent.Desktop) error {
	const label = "Passphrase"
	screen, err := d.Observe(ctx, agent.Pixels|agent.Tree)
	if err != nil {
		return err
	}
	img, err := screen.Picture.Image()
	if err != nil {
		return err
	}
	lines, err := s.own.Read(ctx, img)
	if err != nil {
		return err
	}
	for _, line := range lines {
		middle := (line.Box.Min.Y + line.Box.Max.Y) / 2 * screen.Size.Y / img.Bounds().Dy()
		for _, n := range screen.Nodes {
			if strings.Contains(line.Text, label) && strings.Contains(n.Name, label) && n.Box.Min.Y <= middle && middle < n.Box.Max.Y {
				return nil
			}
		}
	}
	return fmt.Errorf("none of the %d lines that Vision read is %q, level with that field", len(lines), label)
}
