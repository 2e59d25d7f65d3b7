package osworld_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/agent"
	"bench/harness/provider/booted"
	"bench/harness/provider/sandbox/sandboxtest"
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
}
