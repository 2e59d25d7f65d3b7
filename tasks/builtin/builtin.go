// Package builtin embeds bench's own tasks, <domain>/<id>.json, and their sites.
//
// It is not a public package.
package builtin

import "embed"

// Files holds a folder for each domain.
//
//go:embed */*
var Files embed.FS
