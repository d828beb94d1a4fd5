VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
RACED ?= ./infra/batch ./infra/cache ./pipeline $(addprefix ./pipeline/,checkpoint dispatch judge ledger score) ./sinks/boards

# Everything is built as the archives are, so that the dependencies are compiled once.
export CGO_ENABLED ?= 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.PHONY: build setup demo test race lint torture bench dist

# Builds bin/liverank.
build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/liverank ./cmd/liverank

# Gets Redis and ClickHouse, unless they are there.
setup:
	@scripts/setup

# Runs liverank with a simulated audience. Flags: make demo ARGS='--listen 127.0.0.1:8081'
demo: setup build
	exec bin/liverank demo $(ARGS)

# Runs every test but the torture test against real stores, which leave the processors idle unless several packages run at once. The longest goes first.
# Flags for go test: make test ARGS=-v
test:
	@scripts/setup test
	go test -p 4 -timeout 30m -skip '^TestTorture$$' $(ARGS) ./internal/tests/e2e ./...

# Runs the tests of what goroutines share under the race detector, which needs a C compiler.
# Compiling takes far longer than running them, so nothing is optimised.
race:
	CGO_ENABLED=1 go test -race -vet=off -gcflags='all=-N -l -dwarf=false' $(ARGS) $(RACED)

lint:
	@command -v golangci-lint >/dev/null || { echo 'golangci-lint 2 is not on PATH: docs/development.md says how to get it' >&2; exit 1; }
	go vet ./...
	golangci-lint run ./...
	scripts/setup tsc

# Kills, pauses and cuts off real processes under load, and runs the property tests at length.
# Another seed or length: make torture ARGS='-seed 7 -torture 5m'
torture: setup
	go test ./sinks/history/boardsql -run TestSQLOperatorsAndNaiveModelAgree -count=1 -rapid.checks 200
	go test ./internal/tests/e2e -run 'TestTorture|TestRedisSQLAndTheModelAgree' -count=1 -v -timeout 0 -seeds 4 -crashes 6 -pasts 3 -torture 20m $(ARGS)

# Runs each benchmark of the whole service in a process of its own. Fewer, or larger: make bench ONLY=Backlog EVENTS=10000000
bench: setup
	go test -c -o bin/bench.test ./internal/tests/bench
	@for name in $$(bin/bench.test -test.list 'Benchmark$(ONLY)'); do \
		bin/bench.test -test.run '^$$' -test.bench "^$$name$$" -test.benchtime 1x $(ARGS) || exit; \
	done

# Builds archives and their checksums in dist/. Only one: make dist TARGETS=linux/amd64
dist:
	scripts/dist '$(VERSION)' '$(DIST)' $(TARGETS)
