# Releases are static, and tests that build alike share their build cache.
export CGO_ENABLED ?= 0
# The name that `make dist` gives the image, without a tag.
IMAGE ?= holdfast-controller
TEST_FLAGS ?= -timeout 25m -parallel 6
FUZZ_TIME ?= 30s
HISTORIES ?= 100000
KILL_ROUNDS ?= 100
# The first seed of a soak. It is drawn anew for each, unless it is given.
SEED ?= $(shell od -An -N4 -tu4 /dev/urandom | tr -d " ")000000
SEED := $(SEED)

# Prints the path of each named program, and installs it first if need be.
TOOL := go run ./tests/tools/install
CLUSTER_TOOLS := etcd kube-apiserver kube-controller-manager git source-controller kustomize-controller
GENERATED := api/v1alpha1/zz_generated.deepcopy.go config/crd/bases config/rbac/role.yaml backend/plugin/v1 docs/cli.md

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: demo
demo: bin/demo ## Watch a value survive on a local cluster with real Flux.
	@exec bin/demo

.PHONY: demo-up
demo-up: bin/demo ## The same, and leave the cluster running until Ctrl-C.
	@exec bin/demo -stay

.PHONY: bin/demo
bin/demo:
	@$(TOOL) $(CLUSTER_TOOLS) >/dev/null
	@echo "Building the demo (a minute or two the first time) ..."
	@go build -o $@ ./tests/demo

.PHONY: build
build: ## Build bin/holdfast and bin/holdfast-controller.
	go build -o bin/ ./cmd/...

.PHONY: dist dist-push
dist: ## Build manifests, binaries and an OCI image into dist/.
	go run ./hack/dist -image $(IMAGE) $(DIST_FLAGS)

dist-push: ## The same, and push the image to IMAGE=<registry>/<name>.
	go run ./hack/dist -image $(IMAGE) -push $(DIST_FLAGS)

.PHONY: test
test: ## Run all tests.
	@$(TOOL) $(CLUSTER_TOOLS) notification-controller promtool kubectl flux sops age age-keygen vault moto_server postgres initdb openssl ssh-keygen wg htpasswd python >/dev/null
	go test -count=1 $(TEST_FLAGS) ./...

.PHONY: test-unit
test-unit: ## Run the tests that need no cluster.
	go test ./api/... ./backend/... ./controllers/... ./internal/...

.PHONY: test-race
test-race: ## Run all tests, and the controller in them, with the race detector. It needs a C compiler.
	CGO_ENABLED=1 $(MAKE) test TEST_FLAGS='-race -timeout 90m -parallel 4'

.PHONY: fuzz
fuzz: ## Run each fuzzer for FUZZ_TIME.
	@grep -rHo '^func Fuzz[A-Za-z]*' api internal | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x "./$${file%/*}" || exit; done

.PHONY: soak
soak: ## Plant bugs for the simulator, play HISTORIES random histories, and kill the real controller at random.
	@echo "To repeat this soak: make soak SEED=$(SEED)"
	go test -count=1 -timeout 0 -tags soak -v ./tests/soak
	go test -c -o bin/sim ./tests/sim
	@# A process for each core, because a history has a process's randomness to itself.
	cores=$$(nproc) && each=$$((($(HISTORIES) + cores - 1) / cores)) && seq $(SEED) $$each $$(($(SEED) + $(HISTORIES) - 1)) | \
		GOMAXPROCS=1 GOGC=400 xargs -t -P $$cores -n 1 bin/sim -test.run Random -histories $$each -seed
	go test -count=1 -timeout 0 -v -run KilledAtRandom ./tests/e2e -kill-rounds $(KILL_ROUNDS) -kill-seed $(SEED)

.PHONY: bench
bench: ## Measure time, requests, CPU and memory against the targets, in about ten minutes.
	@$(TOOL) $(CLUSTER_TOOLS) vault >/dev/null
	go run ./tests/bench $(BENCH_FLAGS)

.PHONY: lint
# The cache is per checkout: a shared one replays findings under another checkout's paths, which no exclusion matches.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.lintcache
lint: ## Run golangci-lint and go vet.
	lint=$$($(TOOL) golangci-lint) && "$$lint" run ./...
	go vet ./...

.PHONY: generate
generate: ## Regenerate the plugin protocol's code, deep copies, the CRDs, the controller's role and the CLI's reference.
	buf=$$($(TOOL) buf) && plugins=$$($(TOOL) protoc-gen-go protoc-gen-connect-go) && cd backend/plugin && \
		PATH="$$(for p in $$plugins; do printf '%s:' "$${p%/*}"; done)$$PATH" "$$buf" generate
	gen=$$($(TOOL) controller-gen) && rm -f config/crd/bases/*.yaml && \
		"$$gen" object crd paths=./api/... output:crd:dir=config/crd/bases && \
		"$$gen" rbac:roleName=holdfast-controller paths='{./controllers/...,./internal/...}'
	go run ./hack/clidoc > docs/cli.md

.PHONY: verify
verify: ## Fail if generated files or go.mod are out of date.
	@before=$$(find $(GENERATED) -type f -exec cksum {} +) && $(MAKE) --no-print-directory generate && \
		[ "$$before" = "$$(find $(GENERATED) -type f -exec cksum {} +)" ] || \
		{ echo "Generated files were out of date. Commit what 'make generate' wrote." >&2; exit 1; }
	go mod tidy -diff
