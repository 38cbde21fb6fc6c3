# What the other scripts share. They source it.
# shellcheck shell=bash

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${FASTSBD_BUILD_DIR:-$root/build}")
venv=$build/venv
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# The same libraries as in cmake/Dependencies.cmake, and MPI.
# shellcheck disable=SC2034
build_packages=(g++ cmake ninja-build libopenblas-openmp-dev libeigen3-dev libfmt-dev nlohmann-json3-dev zlib1g-dev
  liblzma-dev libhdf5-dev libcli11-dev libopenmpi-dev openmpi-bin)

# Installs those of the Debian packages that are missing. On other systems, CMake names what is missing.
install_packages() {
  command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2 && return 1; }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Puts the Python packages of the tests and linters in a virtual environment, unless it has them.
prepare_venv() {
  install_packages python3-dev python3-venv
  cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt" && return 0
  echo "Installing Python packages in $venv"
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$root/tests/requirements.txt"
  cp "$root/tests/requirements.txt" "$venv/requirements.txt"
}

# configure FOLDER [CMAKE ARGUMENTS]. A folder keeps the generator that it has.
configure() {
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$@"
}

configure_for_tests() {
  install_packages "${build_packages[@]}" libgtest-dev
  prepare_venv
  configure "$build" -DSBD_BUILD_TESTS=ON -DSBD_BUILD_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python"
}

# compile FOLDER [OPTIONS OF cmake --build]
compile() {
  cmake --build "$@" --parallel "$jobs"
}
