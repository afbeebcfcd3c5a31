# shellcheck shell=bash
# Sourced by scripts/test. Installs Debian's Jekyll, since conda-forge has only version 3. Without it, a test skips.

install_jekyll() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  command -v apt-get >/dev/null || return 1
  if ((EUID != 0)); then as_root=(sudo -n "${as_root[@]}"); fi
  { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -qq --yes --no-install-recommends \
    jekyll ruby-jekyll-relative-links ruby-jekyll-redirect-from; } >/dev/null 2>&1 </dev/null
}

if ! command -v jekyll >/dev/null && ! install_jekyll; then
  echo "WARNING: Jekyll could not be installed, so our rules are not compared with it." >&2
fi
