# shellcheck shell=bash
# Sourced by scripts/test. Puts sphinx-build on PATH, with MyST-NB. Without it, the test that builds a site skips.

if ! compgen -G ".cache/sphinx/lib/*/site-packages/sphinx_reredirects" >/dev/null; then
  { python3 -m venv .cache/sphinx &&
    .cache/sphinx/bin/pip install --quiet 'sphinx==9.*' 'myst-parser==5.*' 'myst-nb==1.*' \
      'sphinx-reredirects==1.*' 'sphinxext-rediraffe==0.3.*'; } >&2 ||
    echo "WARNING: Sphinx could not be installed, so our rules are not compared with it." >&2
fi
export PATH="$PATH:$PWD/.cache/sphinx/bin"
