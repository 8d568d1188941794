#!/usr/bin/env bash
# Usage: progress.sh NAME go build -v ...
# Runs a Go build, and folds the packages that it lists into a running count. Other output passes through.
set -euo pipefail

name=$1
shift
if [[ -t 1 ]]; then erase=$'\r\e[K'; else erase=; fi

summarize() {
	local line modules=0 packages=0 status
	while IFS= read -r line; do
		case $line in
		"go: downloading "*) modules=$((modules + 1)) status="fetching module $modules" ;;
		*[[:space:]]*) printf '%s%s\n' "$erase" "$line" && continue ;;
		*) packages=$((packages + 1)) status="compiling package $packages" ;;
		esac
		if [[ $erase ]]; then
			printf '%sBuilding %s: %s (%ds)' "$erase" "$name" "$status" "$SECONDS"
		elif (((modules + packages) % 200 == 0)); then
			printf 'Building %s: %s (%ds)\n' "$name" "$status" "$SECONDS"
		fi
	done
}

"$@" 2>&1 | summarize
printf '%sBuilt bin/%s (%ds)\n' "$erase" "$name" "$SECONDS"
