# shellcheck shell=bash
# Sourced by scripts/test. Installs Debian's zsh and fish, in which the completion scripts are tried.
# Without them those tests skip.

install_shells() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  command -v apt-get >/dev/null || return 1
  if ((EUID != 0)); then as_root=(sudo -n "${as_root[@]}"); fi
  { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -qq --yes --no-install-recommends zsh fish; } \
    >/dev/null 2>&1 </dev/null
}

if ! { command -v zsh && command -v fish; } >/dev/null && ! install_shells; then
  echo "WARNING: zsh and fish could not be installed, so their completion is not tested." >&2
fi
