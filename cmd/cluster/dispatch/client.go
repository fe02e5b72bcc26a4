package dispatch

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"

	"remora/internal/setting"
	"remora/store"
)

// dial returns a client that connects when it is first used.
func dial(settings Settings, identity string, logger *slog.Logger, interceptors ...grpc.UnaryClientInterceptor) (client.Client, error) {
	options := client.Options{
		HostPort: settings.Address, Namespace: settings.Namespace, Identity: identity, Logger: log.NewStructuredLogger(logger),
		ConnectionOptions: client.ConnectionOptions{
			TLSDisabled: !settings.TLS, DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(interceptors...)},
		},
	}
	if settings.TLS {
		options.ConnectionOptions.TLS = &tls.Config{}
	}
	if settings.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(settings.APIKey)
	}
	temporal, err := client.NewLazyClient(options)
	if err != nil {
		return nil, fmt.Errorf("TEMPORAL_ADDRESS: %w", err)
	}
	return temporal, nil
}

// describe returns how a piece of work's workflow stands.
func (n *Node) describe(ctx context.Context, work store.Work) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	state, err := n.temporal.DescribeWorkflow(ctx, workflowID(work), "")
	if err != nil {
		return nil, err
	}
	return state.RawResponse, nil
}

// Diagnose checks the settings against Temporal, and counts the workers that it has seen lately.
func Diagnose(ctx context.Context) (string, error) {
	settings, err := ReadSettings(setting.Environment())
	if err != nil {
		return "", err
	}
	temporal, err := dial(settings, "doctor", slog.New(slog.DiscardHandler))
	if err != nil {
		return "", err
	}
	defer temporal.Close()
	workers, err := countWorkers(ctx, temporal)
	if err != nil {
		return "", fmt.Errorf("%w; check TEMPORAL_ADDRESS (%s) and TEMPORAL_NAMESPACE (%s)", err, settings.Address, settings.Namespace)
	}
	return settings.Address + "; " + workers, nil
}

// Workers says how many of each kind Temporal has seen lately.
func (n *Node) Workers(ctx context.Context) (string, error) { return countWorkers(ctx, n.temporal) }

func countWorkers(ctx context.Context, temporal client.Client) (string, error) {
	workers := map[string]int{}
	for _, queue := range []string{runsQueue, mediaQueue} {
		state, err := temporal.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
		if err != nil {
			return "", err
		}
		workers[queue] = len(state.GetPollers())
	}
	return fmt.Sprintf("seen in the last few minutes, workers: %d, media workers: %d", workers[runsQueue], workers[mediaQueue]), nil
}
