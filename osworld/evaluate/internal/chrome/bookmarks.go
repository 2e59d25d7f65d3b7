package chrome

import (
	"slices"

	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// The types of rule on bookmarks.
const (
	barFolders   = "bookmark_bar_folders_names"
	barURLs      = "bookmark_bar_websites_urls"
	likedAuthors = "liked_authors_websites_urls"
)

const likedFolder = "Liked Authors"

func bookmarks(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	ruleType := rules.Text("type")
	key, kind, field := "urls", "url", "url"
	if ruleType == barFolders {
		key, kind, field = "names", "folder", "name"
	}
	want := rules.List(key)
	if rules.Err != nil || !py.Truth(in.Result) {
		return metric.Fail("want the bookmarks %s, got none", py.Brief(want)), rules.Err
	}
	folder, err := py.Item(in.Result, "bookmark_bar")
	if err != nil {
		return judge.Crash(err), nil
	}
	if ruleType == likedAuthors {
		folders, names, err := children(folder, "folder", "name")
		if err != nil {
			return judge.Crash(err), nil
		}
		i := slices.Index(names, likedFolder)
		if i < 0 {
			return metric.Fail("want the folder %s on the bookmarks bar, got %s", py.Brief(likedFolder), py.Brief(names)), nil
		}
		folder = folders[i]
	}
	_, got, err := children(folder, kind, field)
	if err != nil {
		return judge.Crash(err), nil
	}
	if ruleType == likedAuthors {
		return judge.Want(anyChoiceMatches(want, nil, py.List(got)), want, got), nil
	}
	return judge.Want(py.SameSet(want, py.List(got)), want, got), nil
}

// children returns a folder's entries of one kind, and one field of each.
func children(folder any, kind, field string) (entries []any, values []string, err error) {
	all, err := judge.Get[[]any](folder, "children")
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range all {
		if entryKind, _ := py.Item(entry, "type"); entryKind == kind {
			entries = append(entries, entry)
		}
	}
	values, err = judge.Column(entries, field)
	return entries, values, err
}

// anyChoiceMatches reports whether picking one address from each slot, on top of
// those picked so far, can give the set got. A slot is an address or a list of them.
func anyChoiceMatches(slots, picked, got []any) bool {
	if len(slots) == 0 {
		return py.SameSet(picked, got)
	}
	choices, ok := slots[0].([]any)
	if !ok {
		choices = slots[:1]
	}
	return slices.ContainsFunc(choices, func(url any) bool {
		present, _ := py.In(url, got)
		return present && anyChoiceMatches(slots[1:], append(picked, url), got)
	})
}
