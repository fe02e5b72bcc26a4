# MINIMAL=1 installs only ffmpeg and the sandbox. BENCH= chooses benchmarks, PKG= packages to test.
BENCH ?= .
PKG ?= ./...
level = $(if $(filter-out 0,$(MINIMAL)),minimal,$(1))

# One set of flags for building, vetting and linting, so that they share compiled packages.
export CGO_ENABLED = 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.PHONY: run build build-cluster dist fixture test test-cluster soak fuzz bench eval lint lint-go

run:
	@scripts/install $(call level,full)
	@$(MAKE) --no-print-directory build
	@exec bin/remora serve

build:
	go build -ldflags='-s -w' -o bin/remora ./cmd/bot

build-cluster:
	go build -ldflags='-s -w' -o bin/remora-cluster ./cmd/cluster

# VERSION= names the release, SYSTEMS=linux/arm64 chooses among the four archives.
dist:
	scripts/dist $(SYSTEMS)

# Run it after adding a table or a migration; see docs/developing.md.
fixture:
	scripts/fixture

test:
	@scripts/test $(call level,test) $(PKG)

# Starts PostgreSQL, Temporal and several copies of remora-cluster on loopback.
test-cluster:
	@scripts/install test
	go test -count=1 -vet=off -timeout 15m -parallel 3 ./cmd/cluster/dispatch -servers

# SEED= repeats a run's choices; without it, each run makes new ones.
soak:
	@scripts/install $(call level,test)
	go test -count=1 -timeout 0 -v -run TestSoak ./test/soak -kills $(or $(KILLS),200) -seed $(or $(SEED),$$(date +%s))

# Go fuzzes one target at a time. An input that fails is saved under the package's testdata/fuzz.
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz\w*' . | sed 's|/[^/]*:func | |' | grep -E '$(or $(FUZZ),.)' | sort | { \
		while read -r dir target; do \
			echo "$$dir $$target"; \
			go test -vet=off -run '^$$' -fuzz "^$$target\$$" -fuzztime $(or $(FUZZTIME),30s) -fuzzminimizetime 20x $(FUZZ_FLAGS) "$$dir" </dev/null || failed=1; \
		done; exit $${failed:-0}; }

bench:
	@scripts/install $(call level,test)
	go test -run '^$$' -bench '$(subst ','\'',$(value BENCH))' -benchtime 1x -timeout 0 -v ./test/bench

# Calls the model that .env or the environment names. EVAL= chooses requests; see docs/developing.md.
eval:
	@scripts/install $(call level,full)
	go test -count=1 -timeout 0 -v -run 'TestEval/$(EVAL)' ./test/eval -eval $(EVAL_FLAGS)

lint: lint-go
	scripts/lint-python
	scripts/lint-js

lint-go:
	go vet ./...
	linter=$$(scripts/linter) && "$$linter" run ./...
