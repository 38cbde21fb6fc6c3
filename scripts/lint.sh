#!/usr/bin/env bash
# Checks the format and style of all code. With --fix, it formats the code instead.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

install_packages git clang-format-14 clang-tidy-22 shellcheck
configure_for_tests
files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

if [[ ${1:-} == --fix ]]; then
  files '*.h' '*.cpp' '*.cuh' '*.cu' | xargs -0 clang-format-14 -i
  "$venv/bin/ruff" check --fix-only .
  exec "$venv/bin/ruff" format .
fi

status=0
files '*.h' '*.cpp' '*.cuh' '*.cu' | xargs -0 clang-format-14 --dry-run -Werror || status=1
files '*.sh' .ci/run | xargs -0 shellcheck || status=1
"$venv/bin/ruff" format --check . || status=1
"$venv/bin/ruff" check . || status=1
"$venv/bin/mypy" || status=1
scripts/check_layers.py || status=1

# tidy FOLDER PATTERN. The compiler's own headers supply omp.h.
tidy() {
  run-clang-tidy-22 -quiet -j "$jobs" -config-file .clang-tidy \
    -extra-arg="-idirafter$(g++ -print-file-name=include)" -p "$@"
}
# Clang cannot read nvcc's commands. So it sees the portable kernels in a build without CUDA, and of the GPU back end,
# only the host code.
configure "$build/lint" -DSBD_USE_CUDA=OFF -DSBD_BUILD_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python"
tidy "$build/lint" '^(?!.*/site-packages/)' || status=1
tidy "$build" '/(gpu_backend|nccl|run_ahead)\.cpp$' || status=1
exit $status
