#!/usr/bin/env bash
# Builds the CPU wheel of the Python package, with its libraries inside, into wheelhouse/.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages "${build_packages[@]}"
prepare_venv
unbundled=$(mktemp -d)
trap 'rm -rf "$unbundled"' EXIT
"$venv/bin/pip" wheel --no-deps --disable-pip-version-check --wheel-dir "$unbundled" "$root" \
  --config-settings build-dir="$build-wheel" \
  --config-settings cmake.define.SBD_USE_CUDA=OFF --config-settings cmake.define.SBD_USE_MPI=OFF
PATH=$venv/bin:$PATH auditwheel repair --wheel-dir "$root/wheelhouse" "$unbundled"/*.whl
