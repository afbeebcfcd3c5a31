# shellcheck shell=bash
# Sourced by scripts/test. Puts mkdocs on PATH, with the Material theme. Without it, the test that builds a site skips.

if [[ ! -x .cache/mkdocs/bin/mkdocs ]] || ! compgen -G ".cache/mkdocs/lib/*/site-packages/mkdocs_static_i18n" >/dev/null; then
  { python3 -m venv .cache/mkdocs &&
    .cache/mkdocs/bin/pip install --quiet 'mkdocs==1.6.*' 'mkdocs-material==9.*' 'mkdocs-redirects==1.2.*' \
      'mkdocs-static-i18n==1.*'; } >&2 ||
    echo "WARNING: MkDocs could not be installed, so our rules are not compared with it." >&2
fi
export PATH="$PATH:$PWD/.cache/mkdocs/bin"
