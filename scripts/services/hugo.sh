# shellcheck shell=bash
# Sourced by scripts/test. Puts hugo on PATH. Without it, the tests that build a site skip.

if [[ ! -x .cache/hugo/bin/hugo ]] && command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --prefix "$PWD/.cache/hugo" --override-channels --channel conda-forge \
    'hugo>=0.150' >&2 || rm -rf .cache/hugo
fi
if [[ -x .cache/hugo/bin/hugo ]]; then
  export PATH="$PATH:$PWD/.cache/hugo/bin"
else
  echo "WARNING: Hugo could not be installed, so our rules are not compared with it." >&2
fi
