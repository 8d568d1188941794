package v1alpha1

import _ "embed"

var (
	//go:embed crds/scheduling.berth.dev_gangs.yaml
	gangCRD string
	//go:embed crds/scheduling.berth.dev_queues.yaml
	queueCRD string
	//go:embed crds/scheduling.berth.dev_pools.yaml
	poolCRD string
	//go:embed crds/scheduling.berth.dev_windows.yaml
	windowCRD string
)

// CRDs returns the CustomResourceDefinitions, as YAML documents.
func CRDs() string { return gangCRD + queueCRD + poolCRD + windowCRD }
