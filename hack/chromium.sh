#!/bin/sh
# Prints the path of a Chromium or Chrome. If there is none, it installs one where that needs no password, or says how.
set -eu

if [ "$(uname 2>/dev/null)" = Darwin ]; then PATH="$PATH:/Applications/Google Chrome.app/Contents/MacOS"; fi

has() { command -v "$1" >/dev/null; }

find_browser() {
	for name in chromium chromium-browser google-chrome "Google Chrome"; do
		command -v "$name" && return
	done
	return 1
}

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

if [ -n "${BERTH_CHROMIUM:-}" ]; then
	command -v "$BERTH_CHROMIUM" || fail "BERTH_CHROMIUM names no program: $BERTH_CHROMIUM"
	exit
fi
find_browser && exit

sudo="sudo "
if [ "$(id -u)" = 0 ]; then sudo=; fi
if has apt-get; then
	install="${sudo}apt-get update && ${sudo}apt-get install -y chromium"
elif has dnf; then
	install="${sudo}dnf install -y chromium"
elif has pacman; then
	install="${sudo}pacman -S --noconfirm chromium"
elif has apk; then
	install="${sudo}apk add chromium"
elif has brew; then
	install="brew install --cask google-chrome" sudo=
else
	fail "The tests need Chromium or Chrome. Install one, and set BERTH_CHROMIUM to its path."
fi

if [ -z "$sudo" ] || { has sudo && sudo -n true 2>/dev/null; }; then
	echo "The tests need Chromium, so running: $install" >&2
	eval "$install" >&2 && find_browser && exit
fi
fail "The tests need Chromium or Chrome. Set BERTH_CHROMIUM to the path of one, or run:" "  $install"
