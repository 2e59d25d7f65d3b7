package tally

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"bench/results/table"
)

// outcomes splits the group's episodes by how they ended, the commonest first.
func (g *Group) outcomes() []part {
	members := map[string][]*episode{}
	for _, e := range g.episodes {
		members[e.outcome] = append(members[e.outcome], e)
	}
	commonest := func(a, b string) int { return cmp.Or(cmp.Compare(len(members[b]), len(members[a])), cmp.Compare(a, b)) }
	var parts []part
	for _, name := range slices.SortedFunc(maps.Keys(members), commonest) {
		parts = append(parts, part{name, tasksOf(members[name])})
	}
	return parts
}

func byOutcome(g *Group) table.Table {
	t := table.Table{Title: "By outcome: " + g.String(), Header: []string{"outcome", "episodes", "passed", "failed", "steps", "tasks that did not pass"}}
	for _, part := range g.outcomes() {
		var names []string
		for _, task := range part.tasks {
			if task.Passes < task.Attempts() {
				names = append(names, task.Name)
			}
		}
		sum := Sum(part.tasks, 0)
		t.Add(part.name, Share(sum.Episodes, len(g.episodes)), strconv.Itoa(sum.Passes), strconv.Itoa(sum.Scored-sum.Passes),
			Figure(sum.Steps, ""), FirstFew(names))
	}
	return t
}
