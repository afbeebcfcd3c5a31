# shellcheck shell=bash
# Sourced by scripts/test. Installs Debian's Apache without its service; the test of redirect rules starts its own.

install_apache() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then as_root=(sudo -n "${as_root[@]}"); fi
  "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -qq --yes --no-install-recommends apache2-bin
}

export PATH="$PATH:/usr/sbin"
if ! { command -v apache2 || install_apache; } >/dev/null 2>&1 </dev/null; then
  echo "WARNING: Apache could not be installed, so the rules that diff writes for it are not tested." >&2
fi
