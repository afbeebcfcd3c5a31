# shellcheck shell=bash
# Sourced by scripts/test. Puts nginx on PATH, from conda-forge if the system has none; the tests start their own.

export PATH="$PATH:/usr/sbin"
if ! command -v nginx >/dev/null; then
  nginx_home=$PWD/.cache/nginx
  if [[ ! -d $nginx_home ]] && command -v micromamba >/dev/null; then
    echo "Installing nginx from conda-forge in $nginx_home..." >&2
    micromamba create --yes --quiet --prefix "$nginx_home" --override-channels --channel conda-forge nginx >&2 ||
      rm -rf "$nginx_home"
  fi
  export PATH="$PATH:$nginx_home/sbin:$nginx_home/bin"
  command -v nginx >/dev/null || echo "WARNING: no nginx on PATH, and none could be installed: its test cannot run." >&2
fi
