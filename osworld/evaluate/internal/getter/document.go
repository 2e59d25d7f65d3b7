package getter

import (
	"context"
	"strings"

	"bench/osworld/evaluate/internal/bounded"
	"bench/osworld/evaluate/metric"
	"bench/osworld/machine"
)

// A Document is the host's copy of an office file, opened as an archive.
type Document struct {
	*bounded.Zip
	Path string
}

// InDocument makes a getter from a function of the machine's document at path.
func InDocument(path string, get func(context.Context, *State, Document) (any, error)) Getter {
	return Getter{Needs: Can(machine.CanFiles), Late: LateAt(path), Get: func(ctx context.Context, s *State) (any, error) {
		copied, err := s.Copy(ctx, path, path[strings.LastIndexAny(path, `/\`)+1:])
		file, ok := copied.(metric.File)
		if !ok {
			return nil, err
		}
		archive, err := bounded.OpenZip(string(file))
		if err != nil {
			return nil, Zerof("%s is broken: %v", path, err)
		}
		return get(ctx, s, Document{archive, string(file)})
	}}
}
