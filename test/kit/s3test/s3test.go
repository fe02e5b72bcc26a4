// Package s3test starts a real SeaweedFS on loopback for one test.
package s3test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"remora/test/kit/needs"
	"remora/test/kit/porttest"
	"remora/tools/artifacts/storage"
)

// Start returns an empty bucket, and what kills its server before the test's end does.
func Start(t testing.TB) (bucket storage.S3, kill func()) {
	home, _ := os.UserHomeDir()
	weed, err := exec.LookPath(filepath.Join(home, ".cache/remora/seaweedfs/bin/weed"))
	if err != nil {
		if weed, err = exec.LookPath("weed"); err != nil {
			needs.Missing(t, "SeaweedFS")
		}
	}
	var ports [8]string
	for i := range ports {
		ports[i] = porttest.Reserve(t)
	}
	dir, host := t.TempDir(), "127.0.0.1:"+ports[6]
	bucket = storage.S3{Bucket: "remora", Endpoint: "http://" + host, AccessKey: "key-for-tests", SecretKey: "secret-for-tests"}
	// With no peers, the master leads at once and holds no election.
	cmd := exec.Command(weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.peers=none", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock")
	parts := []string{"master", "volume", "filer", "s3"}
	for i, part := range parts {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s.port=%s", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%s", part, ports[2*i+1]))
	}
	var log bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &log, &log
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "AWS_ACCESS_KEY_ID=" + bucket.AccessKey, "AWS_SECRET_ACCESS_KEY=" + bucket.SecretKey}
	// A young master waits 15 s before it makes a second volume.
	cmd.Env = append(cmd.Env, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	running, exited := context.WithTimeout(context.Background(), time.Minute)
	gone := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		exited()
		close(gone)
	}()
	kill = func() {
		_ = cmd.Process.Kill()
		<-gone
		// It puts these in /tmp whatever it is told.
		for i, part := range parts {
			_ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%s.sock", part, ports[2*i+1]))
		}
	}
	t.Cleanup(kill)
	client, err := minio.New(host, &minio.Options{Creds: credentials.NewStaticV4(bucket.AccessKey, bucket.SecretKey, ""), MaxRetries: 1})
	if err != nil {
		t.Fatal(err)
	}
	for client.MakeBucket(running, bucket.Bucket, minio.MakeBucketOptions{}) != nil {
		if running.Err() != nil {
			kill()
			t.Fatalf("SeaweedFS never answered:\n%s", &log)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return bucket, kill
}
