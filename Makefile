export CGO_ENABLED := 0
export GOFLAGS += -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X main.version=$(VERSION)

LINT_VERSION := v2.15.0
LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint

CLIENT_VERSION := 2.1.358
CLIENT := .tools/claude-code-$(CLIENT_VERSION)

CCUSAGE_VERSION := 20.0.24
CCUSAGE := .tools/ccusage-$(CCUSAGE_VERSION)

CODEX_VERSION := 0.177.3
CODEX := .tools/codex-$(CODEX_VERSION)

PRICES := .tools/genai-prices

GEMINI_VERSION := 0.72.0
GEMINI := .tools/gemini-$(GEMINI_VERSION)

WINDOWS_TOOLS := .tools/windows-1
WINDOWS_CLIENT := .tools/claude-code-windows-$(CLIENT_VERSION)

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

CONCURRENT := archive/... machines/... internal/session/... internal/base/files internal/hub/project \
	cmd/hubsync/internal/history pipeline/internal/source

.PHONY: build install dist demo test race test-client test-windows lint cross bench soak prices

build:
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/hubsync

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/hubsync '$(DESTDIR)$(PREFIX)/bin/hubsync'
	@case ":$$PATH:" in *':$(PREFIX)/bin:'*) ;; *) echo 'Put it on your PATH: export PATH="$(PREFIX)/bin:$$PATH"' ;; esac

dist:
	scripts/dist.sh '$(VERSION)' $(PLATFORMS)

demo:
	go run ./internal/dev/demo

test:
	go test -timeout 30m ./...
	@scripts/skipped.sh

# The race detector needs cgo, and so a C compiler. Only packages that share memory between goroutines are worth its time.
race:
	CGO_ENABLED=1 go test -race -timeout 30m $(addprefix ./,$(CONCURRENT))

# Drives the real Claude Code, Codex and Gemini CLI against scripted APIs, in a network namespace that has only loopback. Linux only.
test-client: build $(CLIENT)/node_modules $(CODEX)/node_modules $(GEMINI)/node_modules
	go test -c -o .tools/client.test ./hooks/clienttest
	HUBSYNC_TEST_BINARY=$(abspath bin/hubsync) \
	HUBSYNC_TEST_CLIENT=$$(ls $(abspath $(CLIENT))/node_modules/@anthropic-ai/claude-code-linux-*/claude | head -n 1) \
	HUBSYNC_TEST_CODEX=$$(ls $(abspath $(CODEX))/node_modules/@openai/codex-linux-*/vendor/*/bin/codex | head -n 1) \
	HUBSYNC_TEST_GEMINI=$(abspath $(GEMINI))/node_modules/@google/gemini-cli/bundle/gemini.js \
	unshare --net $$([ "$$(id -u)" = 0 ] || echo --map-root-user) sh -c 'ip link set lo up && .tools/client.test -test.v -test.timeout 20m'

$(CLIENT)/node_modules:
	npm install --prefix $(CLIENT) --ignore-scripts --no-audit --no-fund @anthropic-ai/claude-code@$(CLIENT_VERSION)

$(CODEX)/node_modules:
	npm install --prefix $(CODEX) --ignore-scripts --no-audit --no-fund @openai/codex@$(CODEX_VERSION)

$(GEMINI)/node_modules:
	npm install --prefix $(GEMINI) --ignore-scripts --no-audit --no-fund @google/gemini-cli@$(GEMINI_VERSION)

# Runs the Windows build under wine, with the real Windows Claude Code and a Linux primary. Linux on amd64 only.
# Every test and story takes about an hour. make test-windows QUICK=1 runs a part of them, and ONLY=./gitsync one package.
test-windows: $(WINDOWS_TOOLS) $(WINDOWS_CLIENT)/node_modules
	scripts/test-windows.sh $(WINDOWS_TOOLS) $(WINDOWS_CLIENT)/node_modules/@anthropic-ai/claude-code-win32-x64/claude.exe $(ONLY)

$(WINDOWS_TOOLS):
	scripts/windows-tools.sh $@

$(WINDOWS_CLIENT)/node_modules:
	npm install --prefix $(WINDOWS_CLIENT) --force --ignore-scripts --no-audit --no-fund @anthropic-ai/claude-code-win32-x64@$(CLIENT_VERSION)

cross:
	GOOS=windows go vet ./...
	GOOS=windows go build -o /dev/null ./cmd/hubsync
	GOOS=darwin GOARCH=arm64 go vet ./...
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/hubsync

# Random histories of sync beside the user's git, in memory if there is a /dev/shm. A failure prints its seed:
# make soak SEED=N starts there. make soak FOR=1m stops after that time.
soak:
	go test ./hooks -timeout 0 -run KillsLoseAndDoubleNoRecord -kill.rounds=$(if $(FOR),20,200) -kill.seed=$(or $(SEED),1)
	go test ./gitsync -timeout 0 -v -run 'RandomHistories$(if $(FOR),,|FailingGit|KilledAtAnyStep)' -fault-stride=1 \
		-model.operations=$(or $(OPERATIONS),100000) -model.for=$(or $(FOR),0) -model.seed=$(or $(SEED),1)

# Writes the table of list prices afresh, from the newest release of pydantic's genai-prices.
prices:
	npm install --prefix $(PRICES) --ignore-scripts --no-audit --no-fund @pydantic/genai-prices@latest
	node scripts/prices.cjs $(PRICES)/node_modules/@pydantic/genai-prices > $(PRICES)/table
	mv $(PRICES)/table internal/session/index/price_table.go

lint: $(LINT)
	go vet ./...
	$(LINT) run

# For example: make bench BENCH='-run push -scale 10'
bench: $(CCUSAGE)/node_modules
	HUBSYNC_BENCH_CCUSAGE=$$(ls $(abspath $(CCUSAGE))/node_modules/@ccusage/*/bin/ccusage) go run ./internal/dev/bench $(BENCH)

$(CCUSAGE)/node_modules:
	npm install --prefix $(CCUSAGE) --ignore-scripts --no-audit --no-fund ccusage@$(CCUSAGE_VERSION)
	chmod +x $@/@ccusage/*/bin/ccusage

$(LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
