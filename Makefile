KWOK           := sigs.k8s.io/kwok/cmd/kwok@v0.8.0
CONTROLLER_GEN := sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0
GOLANGCI_LINT  := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
HELM           := helm.sh/helm/v4/cmd/helm@v4.2.0

IMAGE     = berth
TAG       = $(or $(VERSION),dev)
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

CONTROLPLANE := bin/etcd bin/kube-apiserver bin/kube-controller-manager bin/kube-scheduler bin/kubectl

# Kubernetes' programs learn their version from the linker, and misreport it otherwise.
KUBE_VERSION = $(shell go -C hack/controlplane list -m -f '{{.Version}}' k8s.io/kubernetes)
KUBE_STAMP   = gitVersion=$(KUBE_VERSION) gitMajor=1 gitMinor=$(word 2,$(subst ., ,$(KUBE_VERSION)))
KUBE_LDFLAGS = -s -w $(addprefix -X k8s.io/component-base/version.,$(KUBE_STAMP))

# $(call install,NAME,PACKAGE@VERSION) puts a program in bin/, unless that version of it is there.
install = go version -m bin/$1 2>/dev/null | grep -w mod | grep -qwF $(lastword $(subst @, ,$2)) || \
	GOBIN="$(CURDIR)/bin" hack/progress.sh $1 go install -v $2

.PHONY: help build controlplane generate manifests tidy lint chromium test faults demo bench release image

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/berth (VERSION=v1.2.3 stamps it)
	@hack/progress.sh berth go build -v $(if $(VERSION),-ldflags '-X berth.dev/berth/internal/cli.version=$(VERSION)') -o bin/berth ./cmd/berth

controlplane: $(CONTROLPLANE) ## Build etcd, Kubernetes and kwok into bin/ (minutes, the first time)
	@$(call install,kwok,$(KWOK))

bin/etcd: PACKAGE = go.etcd.io/etcd/server/v3
bin/kube%: PACKAGE = k8s.io/kubernetes/cmd/$(@F)
$(CONTROLPLANE): hack/controlplane/go.mod hack/controlplane/go.sum
	@hack/progress.sh $(@F) go -C hack/controlplane build -v -ldflags '$(KUBE_LDFLAGS)' -o "$(CURDIR)/$@" $(PACKAGE)

generate: ## Regenerate the deep copies and the CRDs
	@$(call install,controller-gen,$(CONTROLLER_GEN))
	bin/controller-gen object paths=./api/...
	bin/controller-gen crd paths=./api/... output:crd:dir=api/v1alpha1/crds

# Any Helm 4 will do, so a link to one that is installed saves building it.
bin/helm:
	@$(call install,helm,$(HELM))

manifests: bin/helm ## Render the chart into deploy/
	hack/manifests.sh

tidy: ## Tidy go.mod, and the example plugin's, which follows it
	go mod tidy $(ARGS)
	go -C examples/plugin mod tidy $(ARGS)

lint: bin/helm ## Run go vet, golangci-lint and helm lint
	@$(call install,golangci-lint,$(GOLANGCI_LINT))
	go vet ./...
	bin/golangci-lint run
	cd examples/plugin && ../../bin/golangci-lint run
	cd hack/release && ../../bin/golangci-lint run
	bin/helm lint --strict charts/berth

chromium:
	@hack/chromium.sh >/dev/null

test: chromium controlplane bin/helm ## Run every test but the fault suite, end-to-end ones included
	BERTH_CHROMIUM="$$(hack/chromium.sh)" go test -timeout=1h -skip '^TestFaults$$' $(ARGS) ./...
	go -C examples/plugin test $(ARGS) ./...
	go -C hack/release test $(ARGS) ./...

faults: controlplane ## Break things around a berth built with the race detector (ARGS='-seeds 0-199')
	go test ./test/faults -count=1 -timeout=1h -race-berth $(ARGS)

demo: controlplane build ## Watch berth place the examples on a local cluster
	@go build -o bin/demo ./hack/demo
	@bin/demo $(ARGS)

bench: controlplane build ## Time the engine, then berth beside kube-scheduler (ARGS=-h lists the sizes)
	go test -run '^$$' -bench . -benchmem ./internal/engine/... ./internal/replay
	go run ./hack/bench $(ARGS)

release: bin/helm ## Put archives, images, the chart, manifests and checksums in dist/ (VERSION=v1.2.3)
	rm -rf dist
	bin/helm package charts/berth --destination dist $(if $(VERSION),--version $(VERSION:v%=%) --app-version $(VERSION))
	sed 's|"berth:dev"|"$(IMAGE):$(TAG)"|' api/v1alpha1/crds/*.yaml deploy/berth.yaml >dist/berth.yaml
	go -C hack/release run . -image $(IMAGE) -version $(TAG) -platforms '$(PLATFORMS)' -out "$(CURDIR)/dist"

image: ## Push the image to a registry (IMAGE=registry.example.com/berth)
	$(if $(findstring /,$(IMAGE)),,$(error name a repository, as in: make image IMAGE=registry.example.com/berth))
	go -C hack/release run . -image $(IMAGE) -version $(TAG) -platforms '$(filter linux/%,$(PLATFORMS))'
