# Run `make help` for the targets. Go is all that they need to begin with: what
# else they use is fetched into .cache.

VERSION ?= v0.0.0-dev
REGISTRY ?= registry.example.org/provider-neutron
ARCHS ?= amd64,arm64
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64
CLOUD ?= auto
RELEASE ?= 26
DURATION ?= 10m
SEED ?= 1
FROM ?= 339d621
GROUPS ?= 1000,10000
PARTS ?= Edits Cost Crowd Block LargeEdit OverQuota Largest MostTiers
CONTENDERS ?= floor,tofu,inline,objects

OLDEST_KUBERNETES := 1.33.4
LINT_VERSION := 2.12.2
ACTIONLINT_VERSION := 1.7.12
TOFU_VERSION := 1.11.5
TOFU_PLUGIN_VERSION := 3.4.0

MODULE := github.com/provider-neutron/provider-neutron
LINT_DIR := $(CURDIR)/.cache/golangci-lint-$(LINT_VERSION)
TOFU_DIR := .cache/opentofu-$(TOFU_VERSION)
TOFU_PLUGIN_DIR := .cache/terraform-provider-openstack-$(TOFU_PLUGIN_VERSION)

# The same settings everywhere, so that all targets share one build cache.
export CGO_ENABLED := 0
export LAB_RELEASE := $(RELEASE)
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

# Shell commands that export the folder of the API server that tests run, and with
# it that of the oldest supported one.
with_assets = KUBEBUILDER_ASSETS=$${KUBEBUILDER_ASSETS:-$$(bin/lab assets)} && export KUBEBUILDER_ASSETS
with_both_assets = $(with_assets) && \
	KUBEBUILDER_ASSETS_OLDEST=$${KUBEBUILDER_ASSETS_OLDEST:-$$(bin/lab assets $(OLDEST_KUBERNETES))} && \
	export KUBEBUILDER_ASSETS_OLDEST

# The packages with end-to-end tests: those that send packets, and the rest.
PACKET_PACKAGES := ./cluster/test/packets/ ./cluster/lab/wire/
E2E_PACKAGES = $(filter-out $(PACKET_PACKAGES),$(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build e2e' ./apis ./cluster ./cmd ./internal))))

# What differs most on the oldest Neutron.
OLDEST_SAMPLE := Neutron|TrapsAreReal|TrapModel|TrapOfASharedACL|ARuleThatCannotBeRevokedIsReported|AConfigSaysWhatItsCloudLacks|OneSmallListWatchesAProject

# Left to itself, go test vets every dependency. make lint runs vet's checks.
GO_TEST := go test -vet=off

# $(call in_lab,NAME,CLOUD,PACKAGES) runs end-to-end tests in a lab of their own.
# They are compiled first because a lab has no route to Go's module proxy.
in_lab = \
	go list -tags e2e -test -export $(3) >/dev/null && \
	bin/lab --name $(or $(LAB_NAME),$(1)) run --cloud $(2) --poll-interval 5s \
		$(GO_TEST) -tags e2e -p 1 -count=1 -timeout $(if $(E2E_FULL),90m,30m) $(TESTFLAGS) $(3)

.PHONY: help build generate baseline check-generated check-monitoring lint lint-workflows test test-race soak bench bench-ports bench-claims scale e2e e2e-api e2e-packets e2e-oldest e2e-upgrade e2e-cluster release netpol packages publish demo lab-up lab-down clean bin/lab

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: bin/lab ## Start a lab, show a policy's life in it, and stop it. [CLOUD=neutron|ovn|sim RELEASE=21|26]
	@bin/lab --name $(or $(LAB_NAME),demo) demo --cloud '$(CLOUD)'

test: bin/lab ## Run every test that needs no real cloud.
	@$(with_both_assets) && set -x && $(GO_TEST) -timeout 30m $(TESTFLAGS) ./...

# The detector needs cgo, so this shares no build cache with the other targets.
test-race: bin/lab ## Run those tests under the race detector. Needs a C compiler.
	@$(with_both_assets) && set -x && CGO_ENABLED=1 $(GO_TEST) -race -timeout 60m $(TESTFLAGS) ./...

soak: bin/lab ## Run groups, and then policies, under random edits, drift, faults and kills. [DURATION=10m SEED=1]
	@mkdir -p _output && $(with_assets) && set -x && \
		go test -tags soak -count=1 -timeout 0 -v -artifacts -outputdir '$(CURDIR)/_output' ./cluster/test/soak -run Groups -soak.duration $(DURATION) -soak.seed $(SEED)
	@bin/lab --name $(or $(LAB_NAME),soak) run --cloud sim --poll-interval 5s \
		go test -tags soak -count=1 -timeout 0 -v ./cluster/test/soak -run Policies -soak.duration $(DURATION) -soak.seed $(SEED)

bench: bin/lab $(if $(findstring tofu,$(CONTENDERS)),$(TOFU_DIR)/bin/tofu $(TOFU_PLUGIN_DIR)/terraform-provider-openstack) ## Time raw calls, OpenTofu and the provider on real Neutron. [CONTENDERS=floor,tofu,inline,objects,big]
	@mkdir -p _output && $(with_assets) && \
		go test -tags bench -count=1 -timeout 0 -v -artifacts -outputdir '$(CURDIR)/_output' ./cluster/test/bench \
		-run SideBySide -contenders '$(CONTENDERS)' \
		-tofu '$(CURDIR)/$(TOFU_DIR)/bin/tofu' -tofu-plugins '$(CURDIR)/$(TOFU_PLUGIN_DIR)' $(TESTFLAGS)

bench-ports: bin/lab ## Time a new port, and count the cost of watching, on real Neutron. [TESTFLAGS='-ports 2000']
	@mkdir -p _output && $(with_assets) && \
		go test -tags bench -count=1 -timeout 0 -v -artifacts -outputdir '$(CURDIR)/_output' ./cluster/test/bench -run Ports $(TESTFLAGS)

# Each part has a lab of its own, so that none pays for what another left behind.
bench-claims: bin/lab ## Measure policies through Crossplane. Needs Linux. [PARTS='Edits Cost Crowd Block LargeEdit OverQuota Largest MostTiers']
	go test -tags bench -exec true ./cluster/test/claims >/dev/null
	@for part in $(PARTS); do \
		case $$part in Crowd|OverQuota|Largest|MostTiers) cloud=sim ;; *) cloud=neutron ;; esac; \
		bin/lab --name $(or $(LAB_NAME),claims) run --cloud $$cloud go test -tags bench -count=1 -timeout 0 -v -run "^Test.*$$part" ./cluster/test/claims $(TESTFLAGS) || exit; \
	done

scale: bin/lab ## Measure the provider with thousands of groups on the simulator. Needs Linux. [GROUPS=1000,10000]
	@mkdir -p _output && $(with_assets) && set -x && \
		go test -tags scale -count=1 -timeout 0 -v -artifacts -outputdir '$(CURDIR)/_output' $(TESTFLAGS) ./cluster/test/scale -scale.groups '$(GROUPS)'

# One after the other, also under make -j: two labs would starve each other.
e2e: ## Run all end-to-end tests: e2e-api, then e2e-packets. [TESTFLAGS='-run NAME' RELEASE=21|26 E2E_FULL=1]
	@$(MAKE) --no-print-directory e2e-api
	@$(MAKE) --no-print-directory e2e-packets

e2e-api: bin/lab ## Run those on real Crossplane and Neutron with no data plane. [TESTFLAGS= E2E_FULL=1]
	@$(with_both_assets) && $(call in_lab,e2e,neutron,$(E2E_PACKAGES))

e2e-packets: bin/lab ## Run those that send packets through OVN. Needs root. [TESTFLAGS=-v E2E_FULL=1]
	@$(call in_lab,packets,ovn,$(PACKET_PACKAGES))

e2e-oldest: bin/lab ## Run the contract suite and a sample of the rest on Neutron 21 with OVN. Needs root.
	@$(with_assets) && export LAB_RELEASE=21 && \
		$(call in_lab,oldest,ovn,./cluster/lab/contract/ ./internal/controller/ ./cluster/test/packets/) -run '^Test($(OLDEST_SAMPLE))$$'

# A lab has no route to Go's module proxy, so the older commit is compiled first.
e2e-upgrade: bin/lab ## Install an older commit, apply its examples, and upgrade to the checkout. [FROM=339d621]
	@rm -rf .cache/upgrade && mkdir -p .cache/upgrade && git archive '$(FROM)' | tar xf - -C .cache/upgrade
	cd .cache/upgrade && go build -buildvcs=false ./cmd/provider ./cmd/function
	go list -tags upgrade -test -export ./cluster/test/upgrade ./cmd/provider ./cmd/function >/dev/null
	@bin/lab --name $(or $(LAB_NAME),upgrade) run --cloud neutron --no-packages --poll-interval 10s \
		$(GO_TEST) -tags upgrade -count=1 -timeout 30m -v ./cluster/test/upgrade -from '$(CURDIR)/.cache/upgrade'

e2e-cluster: bin/lab ## Follow the install guide on a real kubelet. Needs root, cgroups v1 and micromamba. [CROSSPLANE=v2.2.0]
	$(GO_TEST) -tags cluster -count=1 -timeout 40m -v ./cluster/test/cluster -crossplane '$(CROSSPLANE)'

build: ## Build the programs into bin/. [VERSION=]
	go build -ldflags '-X $(MODULE)/internal/version.Version=$(VERSION)' -o bin/ ./cmd/...

packages: bin/lab ## Build the three packages into _output/. [REGISTRY= VERSION= ARCHS=amd64,arm64]
	@bin/lab packages --registry '$(REGISTRY)' --version '$(VERSION)' --arch '$(ARCHS)'

publish: bin/lab ## Build them and push them to a registry. REGISTRY= VERSION= [ARCHS=amd64,arm64]
	@bin/lab publish --registry '$(REGISTRY)' --version '$(VERSION)' --arch '$(ARCHS)'

release: packages netpol ## Build the packages and netpol into _output/, with SHA256SUMS. REGISTRY= VERSION= [ARCHS= PLATFORMS=]
	cd _output && shasum -a 256 netpol_* configuration-*.xpkg linux_*/*.xpkg >SHA256SUMS

netpol:
	@mkdir -p _output && rm -f _output/netpol_*
	@for p in $(PLATFORMS); do \
		echo "... Building netpol for $$p" && export GOOS=$${p%_*} GOARCH=$${p#*_} && \
		go build -buildvcs=false -ldflags '-s -w -X $(MODULE)/internal/version.Version=$(VERSION)' -o "_output/netpol_$$p$$(go env GOEXE)" ./cmd/netpol || exit; \
	done

generate: ## Generate code, CRDs, XRDs, the API reference and editors' schemas from the API types.
	go generate ./apis/...
	go run ./internal/gen/crdfix
	go run ./internal/gen/apigen

baseline: check-generated ## For a release: record the schemas that later versions must not break.
	$(GO_TEST) -count=1 ./apis/compat
	rm -rf apis/compat/baseline && mkdir apis/compat/baseline
	cd package && tar cf - provider/crds function/input configuration/xrd-*.yaml | tar xf - -C ../apis/compat/baseline

# Compared by content, so that it also works with uncommitted changes.
check-generated: ## Fail if `make generate` changes anything.
	@mkdir -p .cache && find apis package schemas docs examples/platform -type f -exec cksum {} + | sort -k3 >.cache/generated.sums
	@$(MAKE) --no-print-directory generate
	@find apis package schemas docs examples/platform -type f -exec cksum {} + | sort -k3 | diff .cache/generated.sums - || \
		{ echo 'These generated files were stale. They are fresh now: commit them.' >&2; exit 1; }

# A cache that checkouts share returns findings under another checkout's paths,
# which the exclusions then miss. The tag lint brings in tests that e2e leaves out.
lint: .cache/golangci-lint-$(LINT_VERSION)/bin/golangci-lint ## Lint the code and its tests.
	GOLANGCI_LINT_CACHE='$(CURDIR)/.cache/lint' $< run --build-tags e2e,soak,bench,scale,cluster,upgrade,lint ./...

lint-workflows: .cache/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint ## Lint the GitHub workflows.
	$<

check-monitoring: .cache/promtool/bin/promtool ## Test the alerts, and parse the dashboard's queries, with promtool.
	PATH='$(CURDIR)/$(<D)':"$$PATH" $(GO_TEST) -tags promtool -count=1 ./cluster/monitoring

lab-up: bin/lab ## Start a lab that stays up, with the packages installed. [CLOUD=neutron|ovn|sim RELEASE=21|26 LAB_NAME=]
	@bin/lab up --cloud '$(CLOUD)'

lab-down: bin/lab ## Stop it.
	@bin/lab down

clean: ## Stop all labs, and remove all that was built or fetched.
	@for lock in .lab/*.lock; do \
		[ ! -e "$$lock" ] || $(MAKE) --no-print-directory lab-down LAB_NAME="$$(basename "$$lock" .lock)" || exit; \
	done
	rm -rf bin _output .lab .cache

bin/lab:
	@test -x $@ || echo '... Building bin/lab, which takes minutes the first time' >&2
	@go build -o $@ ./cmd/lab

.cache/golangci-lint-$(LINT_VERSION)/bin/golangci-lint:
	rm -rf '$(LINT_DIR)'
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix '$(LINT_DIR)' --override-channels --channel conda-forge golangci-lint=$(LINT_VERSION); \
	else \
		GOBIN='$(LINT_DIR)/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION); \
	fi

.cache/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint:
	GOBIN='$(CURDIR)/$(@D)' go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION)

# Debian's package would start a server, so it is only unpacked.
.cache/promtool/bin/promtool:
	@rm -rf .cache/promtool && mkdir -p '$(@D)' && cd .cache/promtool && \
	if command -v promtool >/dev/null; then \
		ln -s "$$(command -v promtool)" bin/; \
	elif { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; } 2>/dev/null; then \
		dpkg-deb -x prometheus_*.deb deb && mv deb/usr/bin/promtool bin/ && rm -r deb prometheus_*.deb; \
	else \
		echo 'This needs promtool: put it in PATH, or on Debian 12 run apt-get update.' >&2; exit 1; \
	fi

$(TOFU_DIR)/bin/tofu:
	@rm -rf '$(TOFU_DIR)'
	@if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix '$(CURDIR)/$(TOFU_DIR)' --override-channels --channel conda-forge opentofu=$(TOFU_VERSION); \
	elif command -v tofu >/dev/null; then \
		mkdir -p '$(@D)' && ln -s "$$(command -v tofu)" '$@'; \
	else \
		echo 'The benchmark needs OpenTofu: put tofu or micromamba in PATH, or leave tofu out of CONTENDERS.' >&2; exit 1; \
	fi

$(TOFU_PLUGIN_DIR)/terraform-provider-openstack:
	@echo '... Building terraform-provider-openstack, which takes minutes' >&2
	@GOBIN='$(CURDIR)/$(@D)' go install github.com/terraform-provider-openstack/terraform-provider-openstack/v3@v$(TOFU_PLUGIN_VERSION) || \
		{ echo 'Cannot build it: check the Go module proxy, or leave tofu out of CONTENDERS.' >&2; exit 1; }
