# shellcheck shell=bash
# Sourced by scripts/test. Puts Chromium on PATH, by installing Debian's if need be.
# Without it the browser tests skip.

has_chromium() {
  command -v chromium chromium-browser google-chrome google-chrome-stable >/dev/null
}

install_packages() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive) log
  command -v apt-get >/dev/null || return 1
  if ((EUID != 0)); then
    sudo -n true 2>/dev/null || return 1
    as_root=(sudo -n "${as_root[@]}")
  fi
  echo "Installing $*..."
  if ! log=$({ "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "$@"; } 2>&1 </dev/null); then
    echo "$log" >&2
    return 1
  fi
}

if ! has_chromium && ! install_packages chromium fonts-dejavu-core; then
  echo "WARNING: Chromium is not on PATH and could not be installed, so the browser tests cannot run." >&2
fi

# The interface's tests take less CPU in this build of Chromium, and pass without it.
command -v chromium-headless-shell >/dev/null || install_packages chromium-headless-shell 2>/dev/null || true
