package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"bench/agent"
	"bench/osworld"
	"bench/results/table"
	"bench/tasks"
)

//go:embed stale.html
var stalePage string

const longestDelay = 1500 // milliseconds

// delayed are the page's buttons whose outcome takes time.
var delayed = []string{"network", "navigation", "spinner", "notice", "animation", "slide"}

// A trial is a run of clicks on a page. The outcome of each is that its result counts
// up, in its name, its colour and its place.
type trial struct {
	buttons []string
	delays  []int
	// at is the index of the click under way.
	at atomic.Int64
}

// newTrial ends with clicks that leave something moving for ever.
func newTrial(seed uint64, actions int) *trial {
	random, t := rand.New(rand.NewPCG(seed, 0)), &trial{}
	for i := range actions {
		t.buttons = append(t.buttons, delayed[i%len(delayed)])
		t.delays = append(t.delays, random.IntN(longestDelay+1))
	}
	random.Shuffle(actions, func(i, j int) { t.buttons[i], t.buttons[j] = t.buttons[j], t.buttons[i] })
	for _, button := range []string{"caret", "caret", "endless", "endless", "endless"} {
		t.buttons = append(t.buttons, button)
		t.delays = append(t.delays, 0)
	}
	return t
}

func (t *trial) site() http.Handler {
	page := template.Must(template.New("").Parse(stalePage))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n := 0
		if at := t.at.Load(); r.URL.Path == "/answer" || strings.HasPrefix(r.URL.Path, "/page/") {
			time.Sleep(time.Duration(t.delays[at]) * time.Millisecond)
			n = int(at) + 1
		}
		_ = page.Execute(w, map[string]any{"N": n, "Delays": t.delays}) // it fails only if the browser has gone
	})
}

// A clickResult is the result of one click.
type clickResult struct {
	button string
	// overhead is how much longer the step took than the page's delay.
	overhead time.Duration
	// busy is set if the screen said that it had not settled.
	busy bool
	// staleness says what was wrong with the screen, if anything.
	staleness string
}

// run makes the clicks in a fresh sandbox.
func (t *trial) run(ctx context.Context) (clicks []clickResult, err error) {
	bed, err := openTestbed(ctx, settings{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, bed.Close()) }()
	d, err := bed.connect(ctx, osworld.Options{})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(d.ServeSite(ctx, t.site()), d.OpenBrowser(ctx, tasks.SiteOrigin), d.observe(ctx)); err != nil {
		return nil, err
	}
	for i, name := range t.buttons {
		if staleness(d, i) != "" {
			if _, err := d.await(ctx, agent.RoleButton, fmt.Sprint("Result ", i)); err != nil {
				return clicks, err
			}
		}
		t.at.Store(int64(i))
		button := d.find(agent.RoleButton, name)
		if button == nil {
			return clicks, fmt.Errorf("the page has no button %q", name)
		}
		took, err := d.step(ctx, agent.Action{Kind: agent.Click, Target: button.Ref})
		if err != nil {
			return clicks, err
		}
		v := clickResult{name, took - time.Duration(t.delays[i])*time.Millisecond, d.screen.Busy, staleness(d, i+1)}
		if v.staleness != "" {
			v.staleness = fmt.Sprintf("click %d (%s, %d ms), after %s: %s", i+1, name, t.delays[i], milliseconds(took), v.staleness)
		}
		clicks = append(clicks, v)
	}
	return clicks, nil
}

// staleness says how the screen differs from that of the nth result, or returns "".
func staleness(d *driver, n int) string {
	result := d.find(agent.RoleButton, fmt.Sprint("Result ", n))
	if result == nil {
		return "the tree lacks the outcome"
	}
	img, err := d.screen.Picture.Image()
	if err != nil {
		return err.Error()
	}
	want, box := color.RGBA{uint8(n * 37), 200, 100, 255}, result.Box.Inset(3)
	if slices.ContainsFunc([]image.Point{box.Min, box.Max}, func(p image.Point) bool { return img.At(p.X, p.Y) != want }) {
		return "the pixels lack the outcome where the tree has it"
	}
	if left := 20 + n%5*250; max(result.Box.Min.X-left, left-result.Box.Min.X) > 10 {
		return "the outcome has not reached its position"
	}
	return ""
}

func checkStale(ctx context.Context, s settings, w io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for ctx.Err() == nil {
			continue // this is the load
		}
	}()
	clicks, err := newTrial(s.seed, s.actions).run(ctx)
	t := table.Table{Title: "Steps, less the page's own delay", Header: []string{"outcome", "clicks", "stale", "marked busy", "median", "longest"}}
	for _, button := range append(slices.Clone(delayed), "caret", "endless") {
		var times []time.Duration
		var stale, busy int
		for _, v := range clicks {
			if v.button != button {
				continue
			}
			times = append(times, v.overhead)
			if v.busy {
				busy++
			}
			if v.staleness != "" {
				stale++
				err = errors.Join(err, errors.New(v.staleness))
			}
		}
		if len(times) > 0 {
			t.Add(button, fmt.Sprint(len(times)), fmt.Sprint(stale), fmt.Sprint(busy), milliseconds(median(times)), milliseconds(slices.Max(times)))
		}
	}
	return errors.Join(show(w, t), err)
}
