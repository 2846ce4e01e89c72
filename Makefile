export CGO_ENABLED := 0
export GOFLAGS += -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X main.version=$(VERSION)

LINT_VERSION := v2.15.0
LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint

CLIENT_VERSION := 2.1.358
CLIENT := .tools/claude-code-$(CLIENT_VERSION)

.PHONY: build test test-client lint bench

build:
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/hubsync

test:
	go test ./...

# Drives the real Claude Code against a scripted API, in a network namespace that has only loopback. Linux only.
test-client: build $(CLIENT)/node_modules
	go test -c -o .tools/client.test ./hooks/clienttest
	HUBSYNC_TEST_BINARY=$(abspath bin/hubsync) \
	HUBSYNC_TEST_CLIENT=$$(ls $(abspath $(CLIENT))/node_modules/@anthropic-ai/claude-code-linux-*/claude | head -n 1) \
	unshare --net $$([ "$$(id -u)" = 0 ] || echo --map-root-user) sh -c 'ip link set lo up && .tools/client.test -test.v -test.timeout 10m'

$(CLIENT)/node_modules:
	npm install --prefix $(CLIENT) --ignore-scripts --no-audit --no-fund @anthropic-ai/claude-code@$(CLIENT_VERSION)

lint: $(LINT)
	go vet ./...
	$(LINT) run

# For example: make bench BENCH='-run push -scale 10'
bench:
	go run ./internal/bench $(BENCH)

$(LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
