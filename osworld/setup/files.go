package setup

import (
	"context"
	"fmt"
	"os"
	"time"

	"bench/osworld/internal/place"
	"bench/osworld/machine"
)

// downloadLimit bounds a whole step. Each download also ends if it stalls, and each
// upload has a deadline by its size.
const downloadLimit = time.Hour

// slowestUpload is the lowest rate that is waited for, in bytes a second.
const slowestUpload = 256 << 10

func download(p struct {
	Files []struct{ URL, Path string } `json:"files" param:"required"`
}) (step, error) {
	needs := can(machine.CanFiles)
	for i, file := range p.Files {
		if file.URL == "" || file.Path == "" {
			return step{}, fmt.Errorf(`files[%d] needs a "url" and a "path"`, i)
		}
		needs.Add(place.Downloads(file.URL))
	}
	return step{needs: needs, limit: downloadLimit, run: func(ctx context.Context, r *machine.Rig) error {
		for _, file := range p.Files {
			local, err := r.Fetch(ctx, file.URL)
			if err != nil {
				return err
			}
			if err := upload(ctx, r.Machine.Files, local, file.Path); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

func upload(ctx context.Context, m machine.Files, local, path string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	limit := defaultLimit + time.Duration(info.Size()/slowestUpload)*time.Second
	err = within(ctx, limit, func(ctx context.Context) error { return m.Upload(ctx, path, file) })
	if err != nil {
		return fmt.Errorf("sending %s to the machine: %w", path, fileError(err))
	}
	return nil
}
