#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs the tests. Arguments go to ctest, as in: -R solver
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

configure_for_tests
compile "$build"
ctest --test-dir "$build" --output-on-failure --parallel "$jobs" "$@"
"$venv/bin/python" -c "import sys; sys.path.insert(0, sys.argv[1]); import fastsbd
fastsbd.gpu_available() or print('No GPU is available, so the GPU tests were skipped.')" "$build/python"
