# shellcheck shell=bash
# Sourced by the other scripts. Sets $root and $venv, and defines `ensure_venv runtime|development`.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv

setup_failed() {
  echo "antcrawl: $1" >&2
  exit 2
}

find_python() {
  local candidate
  for candidate in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 python}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  return 1
}

# Everything an installation depends on. The folder comes first: a virtual environment cannot be moved.
install_inputs() {
  echo "$root"
  cat "$root/pyproject.toml" "$root/requirements-dev.txt"
  # The scanner is compiled again when its source changes, or once there is a compiler.
  cat "$root/hatch_build.py" "$root"/src/antcrawl/extract/html/scanner/*.{pyx,pxi} | cksum
  command -v cc || true
}

is_installed() {
  local stamp=$venv/installed-$1
  [[ -x $venv/bin/python && -f $stamp && $(<"$stamp") == "$(install_inputs)" ]]
}

venv_is_usable() {
  local stamp=$venv/installed-runtime
  [[ ! -f $stamp || $(head -n 1 "$stamp") == "$root" ]] && "$venv/bin/python" -c 'import pip' 2>/dev/null
}

install_locked() {
  local kind=$1 python inputs log pins=--constraint
  python=$(find_python) || setup_failed "Python 3.11 or newer is needed; put it on PATH or name it in PYTHON"
  # The lock belongs to descriptor 9, so it lasts until the caller closes that. macOS has no flock command.
  "$python" -c '
import fcntl
try:
    fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    print("Waiting for another set-up to finish...", flush=True)
    fcntl.flock(9, fcntl.LOCK_EX)'
  if is_installed "$kind"; then return; fi

  echo "Installing the $kind dependencies in $venv..."
  inputs=$(install_inputs)
  if ! venv_is_usable; then
    "$python" -m venv --clear "$venv" || setup_failed "cannot create $venv (Debian and Ubuntu need python3-venv)"
  fi
  if [[ $kind == development ]]; then pins=--requirement; fi
  if ! log=$(cd "$root" && env -u ANTCRAWL_NO_EXTENSIONS "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    "$pins" requirements-dev.txt --editable . 2>&1); then
    echo "$log"
    setup_failed "pip could not install the $kind dependencies"
  fi
  echo "$inputs" >"$venv/installed-runtime"
  echo "$inputs" >"$venv/installed-$kind"
}

ensure_venv() {
  if is_installed "$1"; then return; fi
  mkdir -p "$root/.cache" 2>/dev/null || setup_failed "cannot write to $root"
  # Standard input and output belong to the command that follows.
  install_locked "$1" </dev/null >&2 9>"$root/.cache/setup.lock"
}
