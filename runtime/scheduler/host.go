package scheduler

import "context"

// Host is what a dispatcher that spans several processes tells a handler about this call.
type Host struct {
	// Keeps reports whether the next step, a call of the named tool or else a question to
	// the model, is to be taken here. If not, the handler leaves its work due and returns.
	Keeps func(ctx context.Context, tool string) (bool, error)
	// Survived means that the try before this one failed without its process dying.
	Survived bool
}

type hostKey struct{}

// WithHost returns a context for a handler.
func WithHost(ctx context.Context, host Host) context.Context {
	return context.WithValue(ctx, hostKey{}, host)
}

// HostOf returns the context's Host, or else one that keeps everything.
func HostOf(ctx context.Context) Host {
	if host, ok := ctx.Value(hostKey{}).(Host); ok {
		return host
	}
	return Host{Keeps: func(context.Context, string) (bool, error) { return true, nil }}
}
