#!/usr/bin/env bash
# Renders the chart into deploy/, for those who do not use Helm. The CRDs stay in api/v1alpha1/crds.
set -euo pipefail
cd "$(dirname "$0")/.."

header='# Generated from charts/berth by make manifests. Do not edit.'

render() {
	bin/helm template --namespace berth-system --set crds=false "$@" charts/berth | sed '/^# Source: /d; /^$/d'
}

whole() {
	cat <<-END
		---
		$header
		apiVersion: v1
		kind: Namespace
		metadata:
		  name: berth-system
		  labels: {pod-security.kubernetes.io/enforce: restricted}
	END
	render "$@"
}

whole berth >deploy/berth.yaml
whole berth-shadow --set shadow=true >deploy/shadow.yaml
for dialect in volcano kai coscheduling; do
	{
		echo "$header"
		render berth --set "dialects.kubernetes=false,dialects.$dialect=true" --show-only templates/dialects.yaml
	} >"deploy/dialects/$dialect.yaml"
done
