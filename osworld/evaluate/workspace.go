package evaluate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"bench/osworld/evaluate/metric"
	"bench/osworld/internal/place"
	"bench/tasks/cache"
)

// Metrics work in a temporary folder of links, the workspace, which stands for OSWorld's
// cache folder. A file enters it when its getter's turn comes, under the task's name for
// it. So a check never sees a later check's files, and gold files are not copied.

// link puts the episode's file stored into the workspace as name, and returns the link.
func (j *judgment) link(name, stored string) (string, error) {
	if err := place.CheckName(stored); err != nil {
		return "", err
	}
	target := filepath.Join(j.dir, stored)
	if _, err := os.Stat(target); err != nil {
		return "", &NotCollectedError{What: "the file " + target}
	}
	return place.Link(j.workspace, name, target)
}

// restore puts the files of a reading into the workspace, and returns its value.
func (j *judgment) restore(reading Reading) (any, error) {
	links := map[metric.File]metric.File{}
	for name, stored := range reading.Files {
		link, err := j.link(name, stored)
		if err != nil {
			return nil, err
		}
		links[metric.File(filepath.Clean(stored))] = metric.File(link)
		j.fromMachine[link] = true
	}
	return mapFiles(reading.Value.data, 0, func(stored metric.File) (metric.File, error) {
		link, ok := links[stored]
		if !ok {
			return "", &NotCollectedError{What: "the file " + string(stored)}
		}
		return link, nil
	})
}

// fetchGold returns the path of one of the task's own files. It looks beside the task's
// file, so that a correction there counts; then where the episode found it; and for a
// URL, last, in the download cache, which may download it.
func (j *judgment) fetchGold(ctx context.Context, name string) (string, error) {
	if j.live != nil {
		return j.live.fetchGold(ctx, name)
	}
	isURL := strings.Contains(name, "://")
	if !isURL && j.task.Files != nil {
		if data, err := fs.ReadFile(j.task.Files, path.Clean(name)); err == nil {
			return j.scratchFile(data)
		}
	}
	gold, recorded := j.evidence.Gold[name]
	if !filepath.IsAbs(gold.Path) {
		gold.Path = filepath.Join(j.dir, gold.Path)
	}
	if sum, err := checksum(gold.Path); recorded && err == nil && sum == gold.SHA256 {
		return gold.Path, nil
	}
	if !isURL {
		return "", &NotCollectedError{What: "the task's file " + name}
	}
	file, err := cache.New("", nil).Fetch(ctx, name)
	if err != nil {
		return "", err
	}
	sum, err := checksum(file)
	if recorded && sum != gold.SHA256 {
		j.warn(fmt.Sprintf("the task's file %s has changed since the episode", name))
	}
	return file, err
}

func (j *judgment) scratchFile(data []byte) (string, error) {
	dir, err := os.MkdirTemp(j.scratch, "gold-")
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, "file")
	return file, os.WriteFile(file, data, 0o600)
}

// checksum returns the SHA-256 of a regular file.
func checksum(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	hash := sha256.New()
	err = place.CopyTo(hash, path)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
