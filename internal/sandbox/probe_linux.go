package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"remora/internal/programs"
)

// self keeps working when the binary is replaced while it runs.
func self() (string, error) { return "/proc/self/exe", nil }

// probe runs a real command, since a kernel or a container can refuse any step.
func (s *Sandbox) probe(kind Kind) (choice, error) {
	how := choice{kind: kind}
	if kind == Bubblewrap {
		for _, program := range []string{"bwrap", "nsenter"} {
			if _, err := programs.Find(program); err != nil {
				return how, err
			}
		}
	}
	err := s.try(how)
	if err != nil && strings.Contains(err.Error(), "--size") {
		how.unsized = true
		err = s.try(how)
	}
	return how, err
}

func (s *Sandbox) try(how choice) error {
	var said bytes.Buffer
	how.trial = true
	p, err := s.start(context.Background(), how, Command{Args: []string{"true"}, Stderr: &said, Timeout: time.Minute})
	exit := 0
	if err == nil {
		exit, err = p.Wait()
	}
	if err != nil && said.Len() > 0 || exit != 0 {
		return fmt.Errorf("a trial command failed: %s", bytes.TrimSpace(said.Bytes()))
	}
	return err
}
