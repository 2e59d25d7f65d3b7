package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScrub(t *testing.T) {
	t.Setenv("SOME_API_KEY", "plain-looking-value")
	t.Setenv("HOME", "/Users/Ada Byron")
	clean := Scrubber()
	for text, want := range map[string]string{
		"401 for plain-looking-value":                  "401 for [hidden]",
		"systemone:m@https://ada:pw@example.com/v1/x":  "systemone:m@https://example.com/v1/x",
		"GET http://example.com/a/b?key=abc&n=1":       "GET http://example.com/a/b?key=[hidden]&n=1",
		"exec:run --api-key abc --token=def DB_KEY=gh": "exec:run --api-key [hidden] --token=[hidden] DB_KEY=[hidden]",
		`{"password": "hunter"} Bearer abcdefgh12`:     `{"password": "[hidden]"} Bearer [hidden]`,
		"bad key sk-ant-0123456789abcdefgh":            "bad key [hidden]",
		"python:/home/ada/src/agent.py:Agent":          "python:…/agent.py:Agent",
		"open /var/tmp/x/rows.jsonl: denied":           "open …/rows.jsonl: denied",
		`read "file:///srv/a/b.html" in /home/ada`:     `read "file://…/b.html" in ~`,
		`C:\Users\ada\a.txt`:                           "…/a.txt",
		"/Users/Ada Byron/runs/a":                      "…/a",
	} {
		assert.Equal(t, want, clean(text))
		assert.Equal(t, want, clean(want), "cleaning twice changes nothing")
	}
	for _, text := range []string{"chrome/do-not-track", "web/task-with-a-rather-long-name", "POST /basket/add", "3/5 passed", "input_tokens", "2026-12-25T10:15:00Z"} {
		assert.Equal(t, text, clean(text))
	}
}
