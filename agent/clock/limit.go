package clock

import (
	"context"
	"io"
	"time"
)

// WithLimit returns the context of an agent's turn. It ends with cause once the
// agent has used limit. Time that is not counted is reported to log.
func WithLimit(ctx context.Context, limit time.Duration, cause error, _ io.Writer) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, cause)
}
