#!/usr/bin/env bash
# Renders the chart into deploy/, for those who do not use Helm. The CRDs stay in api/v1alpha1/crds.
set -euo pipefail
cd "$(dirname "$0")/.."

header='# Generated from charts/berth by make manifests. Do not edit.'

# Usage: render NAMESPACE RELEASE FLAGS...
render() {
	bin/helm template --set crds=false --namespace "$@" charts/berth | sed '/^# Source: /d; /^$/d'
}

whole() {
	cat <<-END
		---
		$header
		apiVersion: v1
		kind: Namespace
		metadata:
		  name: $1
		  labels: {pod-security.kubernetes.io/enforce: restricted}
		  # YuniKorn's admission controller would have berth's own pods wait for berth.
		  annotations: {yunikorn.apache.org/namespace.enableYuniKorn: "false"}
	END
	render "$@"
}

whole berth-system berth >deploy/berth.yaml
# In a namespace of its own, so that deleting it leaves berth alone.
whole berth-shadow berth-shadow --set shadow=true >deploy/shadow.yaml
for dialect in volcano kai coscheduling; do
	{
		echo "$header"
		render berth-system berth --set "dialects.kubernetes=false,dialects.autoscaler=false,dialects.$dialect=true" --show-only templates/dialects.yaml
	} >"deploy/dialects/$dialect.yaml"
done
