package osworld_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/agent/perceive"
	"bench/harness/provider/booted"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld"
	"bench/osworld/internal/rigtest"
	"bench/osworld/machine"
)

func TestCalcShowsOnlyTheCellsOnScreen(t *testing.T) {
	b := &driver{Machine: sandboxtest.Start(t, "soffice").(*booted.Machine).Machine, t: t}
	require.NoError(t, b.Launch(t.Context(), machine.Command{Args: []string{"soffice", "--calc"}}))
	b.await("B2")
	b.click("B2")
	b.do(agent.Action{Kind: agent.Type, Text: "=6*7", Submit: true})
	assert.Equal(t, "42", b.node("B2").Value)
	assert.Less(t, len(b.screen.Nodes), 4000)

	b.do(agent.Action{Kind: agent.Type, Target: b.node("A1").Ref, Text: "Chains", Replace: true, Submit: true})
	b.do(agent.Action{Kind: agent.Type, Target: b.node("A2").Ref, Text: "Chain", Replace: true, Submit: true})
	assert.Equal(t, "Chain", b.node("A2").Value, "Calc's completion is dropped")
	assert.Equal(t, "42", b.node("B2").Value, "the other cells are kept")

	goTo := func(cells string) {
		b.do(agent.Action{Kind: agent.Type, Target: b.node(perceive.NameBox).Ref, Text: cells, Replace: true, Submit: true})
	}
	goTo("B3")
	b.do(agent.Action{Kind: agent.Type, Text: "=SUM(B$2:B2)*0+1", Submit: true})
	goTo("B3:B333")
	b.do(agent.Action{Kind: agent.Key, Keys: []string{"ctrl", "d"}})
	goTo("B200")
	sheet := b.view().Sheet
	assert.Equal(t, "A1:B333", sheet.UsedRange, "both ends are out of sight")
	assert.Equal(t, []string{"A1: Chains"}, sheet.Headers)
	assert.Equal(t, "=SUM(B$2:B199)*0+1", sheet.Formula)

	// A reading that does not wait keeps no cell from the one before.
	fresh, err := osworld.Connect(t.Context(), b.Machine, osworld.Options{Unsettled: true})
	require.NoError(t, err)
	defer fresh.Close()
	cells := func(s *agent.Screen) (list []agent.Node) {
		for _, n := range s.Nodes {
			if n.Role == agent.RoleCell || n.Role == agent.RoleSheet {
				list = append(list, agent.Node{Name: n.Name, Value: n.Value, Box: n.Box, State: n.State})
			}
		}
		return list
	}
	typeIn := func(text string) func() {
		return func() { b.do(agent.Action{Kind: agent.Type, Text: text, Submit: true}) }
	}
	keys := func(keys ...string) func() { return func() { b.do(agent.Action{Kind: agent.Key, Keys: keys}) } }
	for i, step := range []func(){
		func() { goTo("A1") }, func() { b.click("E9") }, func() { goTo("C2:D5") }, func() { goTo("A5") },
		// The end of this text is cut off by the cell beside it, so a change to it moves no pixel.
		typeIn(`="a text that is wider than its cell "&H20`), func() { goTo("H20") }, typeIn("one"),
		keys("ctrl", "z"), keys("ctrl", "1"), keys("escape"), keys("pagedown"),
		// Without gridlines, a column grows and moves no pixel of an empty cell.
		func() { b.click("View") }, func() { b.click("View Grid Lines") }, keys("alt", "right"), keys("alt", "right"), keys("alt", "left"),
	} {
		step()
		whole, err := fresh.Desktop().Observe(t.Context(), agent.Tree)
		require.NoError(t, err)
		require.Equal(t, cells(whole), cells(b.screen), "the kept cells, after step %d", i)
	}
}

func (b *driver) view() *perceive.View {
	v, err := new(perceive.Perceiver).Perceive(b.t.Context(), b.screen, time.Time{})
	require.NoError(b.t, err)
	return v
}

func TestWriterReplacesOneParagraph(t *testing.T) {
	b := &driver{Machine: sandboxtest.Start(t, "lowriter").(*booted.Machine).Machine, t: t}
	require.NoError(t, b.Launch(t.Context(), machine.Command{Args: []string{"soffice", "--writer"}}))
	b.await("Bold")
	paragraphs := func() (texts []string, last agent.Ref) {
		for _, n := range b.screen.Nodes {
			if n.Role == agent.RoleField && b.screen.Nodes[n.Parent].Role == agent.RoleDocument {
				texts, last = append(texts, n.Value), n.Ref
			}
		}
		return texts, last
	}
	b.do(agent.Action{Kind: agent.Type, Text: "Keep this.\nDrop this. And this."})
	_, second := paragraphs()
	b.do(agent.Action{Kind: agent.Type, Target: second, Text: "New.", Replace: true})
	texts, _ := paragraphs()
	assert.Equal(t, []string{"Keep this.", "New."}, texts)

	b.do(agent.Action{Kind: agent.Type, Text: " Then more."})
	_, second = paragraphs()
	b.do(agent.Action{Kind: agent.Highlight, Target: second, Text: "Then"})
	assert.Equal(t, "Then", b.view().Selection())

	b.click("Insert")
	b.click("Text from File...")
	b.await("Cancel")
	b.do(agent.Action{Kind: agent.Type, Text: "/etc/hosts", Submit: true})
	rigtest.Await(t, "the chooser to take the Enter that follows a path", func() bool {
		b.observe()
		return b.find("Location") == nil
	})
}
