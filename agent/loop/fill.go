package loop

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bench/agent"
	"bench/agent/classify"
	"bench/agent/writer"
)

// askWriter asks the writer for a text. If it declines, that is a refusal, unless
// it declines because a fact is missing.
func (e *episode) askWriter(ctx context.Context, purpose writer.Purpose, packet classify.Object) (writer.Reply, error) {
	e.addKnowledge(&packet)
	reply, err := e.write(ctx, writer.Request{Purpose: purpose, Packet: packet})
	switch {
	case err != nil || reply.OK:
		return reply, err
	case reply.Question != "":
		return reply, e.needFact(ctx, reply.Question)
	}
	return reply, agent.Refuse("the writer declined: %s", reply.Reason)
}

// selectAction asks which option of a list to choose, a page of options at a time.
func (e *episode) selectAction(ctx context.Context, list agent.Item) (agent.Action, error) {
	a := agent.Action{Kind: agent.Select, Target: list.Ref}
	items := e.view.Options(list)
	if len(items) == 0 && e.Writer != nil { // some lists have no options until they open
		reply, err := e.askWriter(ctx, writer.Text, e.fieldPacket(&list))
		a.Text = reply.Text
		return a, err
	}
	state := e.baseState(recentActions)
	state.Add("list", e.view.Describe(list))
	for page := range slices.Chunk(items, classify.MaxOptions-1) {
		var options []classify.Option
		for _, it := range page {
			options = append(options, classify.Option{Key: strconv.Itoa(it.Index), Description: it.Text})
		}
		if page[len(page)-1].Index < len(items)-1 {
			options = append(options, classify.Option{Key: classify.OptionMore, Description: "None of these: it comes later in the list"})
		} else {
			options = append(options, classify.Option{Key: classify.OptionNone, Description: "None of these suits the goal"})
		}
		q := choice(classify.QuestionOption, "Which option of this list does the goal call for?", options)
		reply, err := e.ask(ctx, classify.QuestionOption, classify.Request{State: state, Questions: []classify.Question{q}, Items: items})
		if err != nil {
			return a, err
		}
		if i, err := strconv.Atoi(reply.Answers[classify.QuestionOption].Choice); err == nil {
			a.Text = items[i].Text
			return a, nil
		}
	}
	return a, agent.Refuse("the list has no suitable option")
}

// chordKey matches a key's name, or a plus sign that is itself a key, and what follows it.
var chordKey = regexp.MustCompile(`\s*([^+\s]+|\+)\s*\+?`)

func (e *episode) shortcutAction(ctx context.Context, chord string) (agent.Action, error) {
	a := agent.Action{Kind: agent.Key}
	if chord == classify.OptionOther {
		reply, err := e.askWriter(ctx, writer.Keys, e.baseState(recentActions))
		if err != nil {
			return a, err
		}
		chord = reply.Text
	}
	for _, m := range chordKey.FindAllStringSubmatch(strings.ToLower(chord), -1) {
		a.Keys = append(a.Keys, m[1])
	}
	if len(a.Keys) == 0 {
		return a, agent.Refuse("the shortcut names no key")
	}
	return a, nil
}

// schemes are those that may be opened. Others, such as javascript, run code.
var schemes = []string{"https", "http", "chrome", "about", "file"}

func (e *episode) openAction(ctx context.Context, address string) (agent.Action, error) {
	if address == classify.OptionOther {
		reply, err := e.askWriter(ctx, writer.URL, e.baseState(recentActions))
		if err != nil {
			return agent.Action{}, err
		}
		address = strings.TrimSpace(reply.Text)
	}
	if host, _, _ := strings.Cut(address, "/"); strings.Contains(host, ".") && !strings.Contains(host, ":") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || !slices.Contains(schemes, u.Scheme) || strings.ContainsFunc(address, unicode.IsSpace) {
		return agent.Action{}, agent.Refuse("%q is not an address that starts with one of %s", address, strings.Join(schemes, ", "))
	}
	return agent.Action{Kind: agent.Open, Text: address}, nil
}
