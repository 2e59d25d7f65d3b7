// Package solutions embeds model-written reference solutions for OSWorld's
// tasks. Each <domain>/<id>.json stands in for that task's "bench" key.
//
// It is not a public package.
package solutions

import "embed"

// Files holds a folder for each domain.
//
//go:embed */*.json
var Files embed.FS
