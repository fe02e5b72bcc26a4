# MINIMAL=1 installs only ffmpeg and the sandbox. BENCH= chooses benchmarks, PKG= packages to test.
BENCH ?= .
PKG ?= ./...
level = $(if $(filter-out 0,$(MINIMAL)),minimal,$(1))

# One set of flags for building, vetting and linting, so that they share compiled packages.
export CGO_ENABLED = 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.PHONY: run build build-cluster dist fixture test test-cluster bench eval lint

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

# Run it after adding a table or a migration; see docs/backups.md.
fixture:
	scripts/fixture

test:
	@scripts/test $(call level,test) $(PKG)

# Starts PostgreSQL, Temporal and several copies of remora-cluster on loopback.
test-cluster:
	@scripts/install test
	go test -count=1 -vet=off -timeout 15m -parallel 3 ./internal/cluster -servers

bench:
	@scripts/install $(call level,test)
	go test -run '^$$' -bench '$(subst ','\'',$(value BENCH))' -benchtime 1x -timeout 30m -v ./internal/bench

# Calls the model that .env or the environment names. EVAL= chooses requests; see docs/models.md.
eval:
	@scripts/install $(call level,full)
	go test -count=1 -timeout 0 -v -run 'TestEval/$(EVAL)' ./internal/eval -eval $(EVAL_FLAGS)

lint:
	go vet ./...
	linter=$$(scripts/linter) && "$$linter" run ./...
