export CGO_ENABLED := 0
export GOFLAGS += -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X main.version=$(VERSION)

LINT_VERSION := v2.15.0
LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build test lint bench

build:
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/hubsync

test:
	go test ./...

lint: $(LINT)
	go vet ./...
	$(LINT) run

# For example: make bench BENCH='-run push -scale 10'
bench:
	go run ./internal/bench $(BENCH)

$(LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
