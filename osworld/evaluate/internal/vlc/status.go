package vlc

import (
	"errors"
	"fmt"
	"strings"

	"github.com/antchfx/xmlquery"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/internal/judge"
	"bench/osworld/evaluate/internal/py"
	"bench/osworld/evaluate/metric"
)

// describedBy lists, for each type of rule, the entries of status.xml (category
// and name) that may say what is playing. The first that has text counts.
var describedBy = map[string][][2]string{
	"file_name": {{"meta", "filename"}, {"meta", "title"}, {"meta", "uri"}, {"meta", "location"}, {"meta", "name"}},
	"url": {
		{"meta", "url"}, {"meta", "URI"}, {"meta", "location"}, {"meta", "title"}, {"meta", "filename"},
		{"Stream 0", "Codec"}, {"Stream 0", "Type"}, {"Stream 0", "Language"},
	},
}

func playing(in metric.Input) (metric.Verdict, error) {
	rules := judge.RulesOf(in.Expected)
	kind := rules.Text("type")
	want := rules.Text(kind)
	status, err := judge.Read(in.Result, bounded.ReadXML)
	if rules.Err != nil || err != nil {
		return judge.Crash(fmt.Errorf("VLC's status: %w", err)), rules.Err
	}
	state := xmlquery.FindOne(status, "/*/state")
	if state == nil {
		return judge.Crash(errors.New("want a state in VLC's status, got none")), nil
	} else if state.InnerText() != "playing" {
		return judge.Want(false, "playing", state.InnerText()), nil
	}
	got := ""
	for _, entry := range describedBy[kind] {
		path := fmt.Sprintf("/*/information/category[@name=%q]/info[@name=%q]", entry[0], entry[1])
		if info := xmlquery.FindOne(status, path); got == "" && info != nil {
			got = info.InnerText()
		}
	}
	if got == "" || kind == "file_name" {
		return judge.Want(got != "" && strings.HasSuffix(got, want), want, got), nil
	}
	return sameStream(want, got), nil
}

func sameStream(want, got string) metric.Verdict {
	a, b := py.ParseURL(want), py.ParseURL(got)
	if got != want && got == a.Path[strings.LastIndex(a.Path, "/")+1:] {
		return judge.Want(true, want, got).Warn("VLC names only the stream's file, and OSWorld accepts that from any site")
	}
	samePlace := strings.Contains(got, "://") && a.Netloc == b.Netloc && strings.Contains(b.Path, a.Path)
	return judge.Want(samePlace || strings.Contains(got, want), want, got)
}
