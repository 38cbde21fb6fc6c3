#!/usr/bin/env bash
# Builds the libFuzzer targets with ASan and UBSan, and runs them all at once. Needs clang and libclang-rt-dev.
#
#   tests/fuzz/run.sh [SECONDS]     (600 by default)
#
# Corpora, logs and any failing input are kept in build-fuzz/.
set -euo pipefail
seconds=${1:-600}
here=$(cd "$(dirname "$0")" && pwd)
build=$here/../../build-fuzz
targets=(determinants fcidump samples strings text)

cmake -S "$here" -B "$build" -G Ninja -DCMAKE_CXX_COMPILER=clang++
cmake --build "$build"
cd "$build"

# seed TARGET NAME: takes a seed from standard input. Its first two bytes choose the options (see fuzz.h).
seed() {
  mkdir -p "corpus/$1"
  cat >"corpus/$1/$2"
}
two='0.7 1 1 1 1\n1.2D-1 2 1 2 1\n0.6 2 2 2 2\n'
one='-1.2 1 1 0 0\n+.1 1 2 0 0\n-0.5 2 2 0 0\n'
zero='0.0 0 0 0 0\n'
printf '\0\0&FCI NORB=2,NELEC=2,MS2=0,\n SYMLZ=-1,1*1,ISYM=1 ! x\n&END\n%b' "$two$one-1 1 0 0 0\n$zero" | seed fcidump restricted
printf '\0\0&fci norb=2 iuhf=1 trel=F /\n%b' "$two$zero$two$zero$two$zero$one$zero$one$zero$zero" | seed fcidump blocks
printf '\0\0&FCI NORB=4,UHF=.TRUE. /\n.5 3 1 4 2\n1 1 3 0 0\n1 4 2 0 0\n%b' "$zero" | seed fcidump interleaved
printf '\0\0&FCI NORB=2 /\n.5 2 1 4 3\n1 1 2 0 0\n1 4 3 0 0\n%b' "$zero" | seed fcidump beta-above
printf '\11\0string,count\n"0000000011",5\n0100000010,2 # x\n' | seed strings text
printf '\100\0%065d\n%065d\n' 11 101 | seed strings wide
printf '\11\1\0\3\1\1' | seed strings binary
printf '\2\0heading\n100101\n010110 3\n' | seed determinants text
printf '\100\0%0130d\n%0130d\n' 11 110 | seed determinants wide
printf '\2\7\5\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0' | seed determinants binary
printf '\1\14{"0101": 3, "10 01": 0.5, "1111": 1}' | seed samples counts
printf '\1\4["0101", "1001"]' | seed samples array
printf '\1\24shot,count\n0101,3\n2 1001\n0110\n' | seed samples text
printf '\100\10%065d%065d\n' 1 10 | seed samples wide
for filter in cat gzip xz 'iconv -t UTF-16'; do
  { printf '\2\2' && printf 'one\r\ntwo\rthree\n\nfour' | $filter; } | seed text "${filter%% *}"
done

declare -A pids
for target in "${targets[@]}"; do
  (
    TIMEFORMAT='wall %0R s, user %0U s, system %0S s'
    time "./fuzz_$target" "corpus/$target" -max_total_time="$seconds" -max_len=2048 -timeout=60 -malloc_limit_mb=300 \
      -artifact_prefix="$target-" -print_final_stats=1
  ) >"$target.log" 2>&1 &
  pids[$target]=$!
done

status=0
for target in "${targets[@]}"; do
  if wait "${pids[$target]}"; then
    echo "$target: clean, $(awk '/number_of_executed_units/ {print $2}' "$target.log") runs, $(tail -n 1 "$target.log")"
  else
    echo "$target: FAILED, see $PWD/$target.log"
    status=1
  fi
done
exit $status
