# shellcheck shell=bash
# Sourced by scripts/test. Puts mdbook on PATH. Without it, the test that builds a book skips.

if ! command -v mdbook >/dev/null; then
  if [[ ! -x .cache/mdbook/bin/mdbook ]] && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/.cache/mdbook" --override-channels --channel conda-forge \
      'mdbook=0.5' >&2 || rm -rf .cache/mdbook
  fi
  if [[ -x .cache/mdbook/bin/mdbook ]]; then
    export PATH="$PATH:$PWD/.cache/mdbook/bin"
  else
    echo "WARNING: mdBook could not be installed, so our rules are not compared with it." >&2
  fi
fi
