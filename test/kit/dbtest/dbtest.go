// Package dbtest starts real database servers on loopback for one test.
package dbtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"remora/test/kit/needs"
	"remora/test/kit/porttest"
	"remora/tools/data/database"
)

// Password is that of the user in the returned addresses.
const Password = "pw-for-tests-41"

const nobody = 65534

type server struct {
	t         testing.TB
	dir, port string
	// stop ends the process that was started last.
	stop func()
}

func newServer(t testing.TB) *server {
	s := &server{t: t, port: porttest.Reserve(t)}
	var err error
	// Not t.TempDir: the server may run as another user.
	if s.dir, err = os.MkdirTemp("", "remora-db"); err == nil && os.Getuid() == 0 {
		err = os.Chown(s.dir, nobody, nobody)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	return s
}

func (s *server) command(name string, args ...string) *exec.Cmd {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	for _, candidate := range append(debian, name, "/usr/sbin/"+name) {
		if path, err := exec.LookPath(candidate); err == nil {
			cmd := exec.Command(path, args...)
			cmd.Dir = s.dir
			if os.Getuid() == 0 {
				cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
			}
			return cmd
		}
	}
	needs.Missing(s.t, name)
	return nil
}

func (s *server) write(name, content string) string {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *server) run(name string, args ...string) {
	if out, err := s.command(name, args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

// serve starts the server, waits until it answers at address, and returns that.
func (s *server) serve(address string, stop os.Signal, name string, args ...string) string {
	var log bytes.Buffer
	cmd, exited := s.command(name, args...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &log, &log
	source, err := database.Server(address)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	s.stop = func() {
		_ = cmd.Process.Signal(stop)
		<-exited
	}
	s.t.Cleanup(s.stop)
	for deadline := time.After(2 * time.Minute); source.Read(s.t.Context(), "SELECT 1", &database.Table{}) != nil; {
		select {
		case <-exited:
			s.t.Fatalf("%s ended:\n%s", name, &log)
		case <-deadline:
			s.t.Fatalf("%s never answered", name)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return address
}

// PostgreSQL returns the address of an empty database.
func PostgreSQL(t testing.TB) string { return StartPostgreSQL(t).URL }

// Postgres is a running server.
type Postgres struct {
	// URL is the address of an empty database.
	URL       string
	server    *server
	databases atomic.Int32
}

// StartPostgreSQL starts a server that ends with the test.
func StartPostgreSQL(t testing.TB) *Postgres {
	s := newServer(t)
	s.run("initdb", "-D", "data", "-U", "remora", "--pwfile", s.write("pw", Password), "-A", "password", "-E", "UTF8", "--no-locale", "--no-sync")
	p := &Postgres{server: s, URL: fmt.Sprintf("postgres://remora:%s@127.0.0.1:%s/postgres?sslmode=disable", Password, s.port)}
	p.Start()
	return p
}

// Stop ends the server as a crash would.
func (p *Postgres) Stop() { p.server.stop() }

// Start starts a stopped server on the same port, and waits until it answers.
func (p *Postgres) Start() {
	p.server.serve(p.URL, syscall.SIGQUIT, "postgres", "-D", "data", "-h", "127.0.0.1", "-p", p.server.port, "-k", "", "-F")
}

// NewDatabase returns the address of another empty database.
func (p *Postgres) NewDatabase(t testing.TB) string {
	name := fmt.Sprint("test", p.databases.Add(1))
	conn, err := pgx.Connect(t.Context(), p.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return strings.Replace(p.URL, "/postgres?", "/"+name+"?", 1)
}

// MariaDB returns the address of an empty database.
func MariaDB(t testing.TB) string {
	s := newServer(t)
	options := []string{"--no-defaults", "--datadir=" + s.dir + "/data", "--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--skip-name-resolve"}
	s.run("mariadb-install-db", append(options, "--skip-test-db")...)
	setUp := s.write("init.sql", "CREATE DATABASE shop CHARACTER SET utf8mb4;\nGRANT ALL ON shop.* TO remora@'127.0.0.1' IDENTIFIED BY '"+Password+"';\n")
	address := fmt.Sprintf("mysql://remora:%s@127.0.0.1:%s/shop", Password, s.port)
	return s.serve(address, syscall.SIGKILL, "mariadbd",
		append(options, "--bind-address=127.0.0.1", "--port="+s.port, "--socket="+s.dir+"/socket", "--init-file="+setUp)...)
}
