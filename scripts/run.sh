#!/usr/bin/env bash
# Installs what is missing, builds build/fastsbd, and runs it with the given arguments.
# Unless they name other input, it solves the bundled water molecule.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

{
  install_packages "${build_packages[@]}"
  [[ -f $build/build.ninja || -f $build/Makefile ]] || configure "$build" -DSBD_BUILD_TESTS=OFF
  compile "$build" --target fastsbd fastsbd-bench
} >&2

example=(--fcidump "$root/examples/h2o.fcidump" --adetfile "$root/examples/h2o.txt")
for argument in "$@"; do
  case ${argument%%=*} in
    --fcidump) example=() ;;
    --adetfile | --detfiles | --samples | --full_ci) example=("${example[@]:0:2}") ;;
  esac
done
exec "$build/fastsbd" "${example[@]}" "$@"
