package harness_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"bench/agent"
	"bench/harness"
	"bench/tasks"
)

func ExampleEnv() {
	ctx := context.Background()
	list := must(new(tasks.Library).Select(ctx, "web/buy-blue-mug"))
	env := must(harness.NewEnv(ctx, harness.Options{Provider: "browser"}))
	defer env.Close()

	goal := must(env.Reset(ctx, list[0]))
	screen := must(env.Desktop().Observe(ctx, agent.Tree))
	row := screen.Nodes[slices.IndexFunc(screen.Nodes, func(n agent.Node) bool { return n.Name == "Blue mug" }):]
	buy := row[slices.IndexFunc(row, func(n agent.Node) bool { return n.Role == agent.RoleButton })]
	must(env.Desktop().Do(ctx, agent.Action{Kind: agent.Click, Target: buy.Ref}))

	result := must(env.Score(ctx, agent.Outcome{Stop: agent.Done}))
	fmt.Println(goal.Text, result.Status, *result.Score)
	// Output: Buy the blue mug. pass 1
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
