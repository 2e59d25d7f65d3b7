package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"bench/agent"
	"bench/agent/perceive"
	"bench/osworld"
	"bench/osworld/machine"
	"bench/results/table"
)

// A scene is a screen to measure, with the two controls that are clicked in turn.
type scene struct {
	name    string
	show    func(context.Context, *driver) error
	role    agent.Role
	targets [2]string
}

var scenes = []scene{
	{"settings", showSettings, agent.RoleCheckbox, [2]string{"Show tab preview images", "Show tab memory usage"}},
	{"table", showTable, agent.RoleButton, [2]string{"Buy 3", "Buy 9"}},
	{"calc", showSheet, agent.RoleCell, [2]string{"B2", "E9"}},
}

func browse(ctx context.Context, d *driver, address string) error {
	if err := d.observe(ctx); err != nil {
		return err
	}
	_, err := d.step(ctx, agent.Action{Kind: agent.Open, Text: address})
	return err
}

func showSettings(ctx context.Context, d *driver) error {
	// Chrome takes such an address only from its address bar.
	return errors.Join(browse(ctx, d, "about:blank"), browse(ctx, d, "chrome://settings/appearance"))
}

func showTable(ctx context.Context, d *driver) error {
	const path = "/tmp/speed-table.html"
	var page bytes.Buffer
	page.WriteString("<!doctype html><title>Table</title><table>")
	for i := range 280 {
		fmt.Fprintf(&page, `<tr><td>Item %d<td>%d.50<td><a href="#%[1]d">Link %[1]d</a><td><button>Buy %[1]d</button>`, i, 7*i)
	}
	if err := d.Upload(ctx, path, &page); err != nil {
		return err
	}
	return browse(ctx, d, "file://"+path)
}

func showSheet(ctx context.Context, d *driver) error {
	const path = "/tmp/speed-sheet.xlsx"
	book := excelize.NewFile()
	for row := 1; row <= 100; row++ {
		cells := make([]int, 30)
		for column := range cells {
			cells[column] = row * (column + 1)
		}
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", row), &cells); err != nil {
			return err
		}
	}
	file, err := book.WriteToBuffer()
	if err != nil {
		return err
	}
	// OSWorld's server reads every application, so the browser would count against it.
	if err := errors.Join(d.Upload(ctx, path, file), d.Launch(ctx, machine.Command{Args: []string{"pkill", "chrome"}})); err != nil {
		return err
	}
	return d.Launch(ctx, machine.Command{Args: []string{"soffice", "--calc", path}})
}

// A comparison times two servers on one desktop. Each pair has our client and then theirs.
type comparison struct {
	rounds        int
	bare, settled [2]*driver
	times, nodes  table.Table
}

func compareSteps(ctx context.Context, s settings, w io.Writer) (err error) {
	chosen := slices.DeleteFunc(slices.Clone(scenes), func(c scene) bool { return s.screen != "" && c.name != s.screen })
	if len(chosen) == 0 {
		return fmt.Errorf("there is no screen %q: choose settings, table or calc", s.screen)
	}
	bed, err := openTestbed(ctx, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bed.Close()) }()
	theirs := "that server"
	if s.against == "" && s.server == "" {
		theirs = "ours, by OSWorld's routes"
	}
	r := &comparison{
		rounds: s.rounds,
		times:  table.Table{Title: fmt.Sprint("Medians of ", s.rounds), Header: []string{"screen", "step", "ours", theirs, "ratio"}},
		nodes:  table.Table{Title: "Nodes on the screen", Header: []string{"screen", "from both", "only ours", "only theirs"}},
	}
	for i, pace := range []machine.Pace{machine.Fast, machine.Official} {
		if r.bare[i], err = bed.connect(ctx, osworld.Options{Pace: pace, Unsettled: true}); err != nil {
			return err
		}
		if r.settled[i], err = bed.connect(ctx, osworld.Options{Pace: pace}); err != nil {
			return err
		}
	}
	complete := true
	for _, c := range chosen {
		has, err := r.run(ctx, c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		complete = complete && has
	}
	err = errors.Join(show(w, r.times), show(w, r.nodes))
	if err == nil && !complete {
		err = errors.New("our tree lacks something that theirs has")
	}
	return err
}

// run measures a scene, and reports whether our tree of it has all that theirs has.
func (r *comparison) run(ctx context.Context, c scene) (complete bool, err error) {
	ours := r.settled[0]
	if err := c.show(ctx, ours); err != nil {
		return false, err
	}
	var clicks []agent.Action
	for _, name := range c.targets {
		n, err := ours.await(ctx, c.role, name)
		if err != nil {
			return false, err
		}
		clicks = append(clicks, agent.Action{Kind: agent.Click, At: new(perceive.Center(n.Box))})
	}
	if err := r.time(ctx, c.name, "act, screenshot, tree", r.bare, clicks); err != nil {
		return false, err
	}
	if err := r.time(ctx, c.name, "with settling, or the pause", r.settled, clicks); err != nil {
		return false, err
	}
	return r.compareNodes(ctx, c.name)
}

// time has the two take turns, so that a change in the machine's load affects both.
func (r *comparison) time(ctx context.Context, screen, what string, pair [2]*driver, clicks []agent.Action) error {
	var times [2][]time.Duration
	for turn := range 2 * r.rounds {
		// Each starts from a screen at rest, as it would while a model decides.
		if _, err := r.settled[0].step(ctx, agent.Action{Kind: agent.Wait}); err != nil {
			return err
		}
		d := pair[turn%2]
		took, err := d.step(ctx, clicks[turn%2])
		if err != nil {
			return err
		}
		began := time.Now()
		if _, err := d.screen.Picture.PNG(); err != nil {
			return err
		}
		times[turn%2] = append(times[turn%2], took+time.Since(began))
	}
	ours, theirs := median(times[0]), median(times[1])
	r.times.Add(screen, what, milliseconds(ours), milliseconds(theirs), fmt.Sprintf("%.1f", theirs.Seconds()/ours.Seconds()))
	return nil
}

// compareNodes reports whether our tree has all that theirs has on the screen. It may have more,
// and fuller names, as OSWorld's XML leaves descriptions out.
func (r *comparison) compareNodes(ctx context.Context, screen string) (complete bool, err error) {
	var shown [2][]string
	for i, d := range r.settled {
		if err := d.observe(ctx); err != nil {
			return false, err
		}
		for _, n := range d.screen.Nodes {
			if n.Role == agent.RoleSheet {
				n.Value = "" // the used range, which only ours has
			}
			if min(n.Box.Dx(), n.Box.Dy()) > 2 { // ours leaves out a sliver of a sheet's last row
				shown[i] = append(shown[i], fmt.Sprintf("%s %q %v %v", n.Role, n.Value, n.Box, n.State))
			}
		}
	}
	ours, theirs := perceive.Missing(shown[0], shown[1]), perceive.Missing(shown[1], shown[0])
	r.nodes.Add(screen, fmt.Sprint(len(shown[0])-len(ours)), fmt.Sprint(len(ours)), strings.Join(theirs, "; "))
	return len(theirs) == 0, nil
}
