# shellcheck shell=bash
# Sourced by scripts/test and the cluster benchmark. Puts mongod and mongos on PATH; the tests start their own.

if ! command -v mongod >/dev/null; then
  mongodb_home=$PWD/.cache/mongodb
  if [[ ! -x $mongodb_home/bin/mongod ]] && command -v micromamba >/dev/null; then
    echo "Installing MongoDB from conda-forge in $mongodb_home..." >&2
    micromamba create --yes --quiet --prefix "$mongodb_home" --override-channels --channel conda-forge \
      'mongodb>=7' >&2 || rm -rf "$mongodb_home"
  fi
  if [[ -x $mongodb_home/bin/mongod ]]; then
    export PATH="$PATH:$mongodb_home/bin" # last, since its libraries bring programs of their own
  else
    echo "WARNING: no mongod on PATH, and micromamba could not install one: the MongoDB tests cannot run." >&2
  fi
fi
