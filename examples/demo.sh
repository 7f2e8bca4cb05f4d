#!/usr/bin/env bash
# Freezes release 1.0 of the watch firmware, then checks four later changes: one passes and three must fail.
# It works on a copy, in build/demo or in the empty folder given as its argument.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
program=${MEMCONTRACT:-$root/build/bin/memcontract}
copy=${1:-$root/build/demo}
app_heap=107520 # what the watch gives the watch face: 1 KiB more than it needs on 1.0

step() { printf '\n== %s\n' "$*"; }

memcontract() {
  local word words=()
  for word in "$@"; do
    [[ $word == *' '* ]] && word="\"$word\""
    words+=("$word")
  done
  echo "\$ memcontract ${words[*]}"
  "$program" "$@"
}

must_fail() {
  local status=0
  "$@" || status=$?
  ((status == 1)) || { echo "demo: $1 should have exited 1, not $status" >&2 && exit 1; }
}

build() {
  echo "\$ cmake -B build $* && cmake --build build"
  cmake -B build -G Ninja -DMEMCONTRACT="$program" -DMEMCONTRACT_INCLUDE_DIR="$root/macros/include" "$@" >/dev/null
  cmake --build build >build/log || { cat build/log && exit 1; }
}

# The app was built for 1.0. Its trace is left out of what it prints.
run_watch_face() {
  echo "\$ ./run-on-qemu apps/watchface.js $app_heap 1.0"
  timeout 60 ./run-on-qemu apps/watchface.js $app_heap 1.0 </dev/null 2>&1 | sed '/^@mct/d'
}

(($#)) || rm -rf "$copy"
mkdir -p "$copy"
tar -C "$root/examples/watch" --exclude=./build --exclude=./baselines -c . | tar -C "$copy" -x
cd "$copy"

step "Release 1.0: Duktape on an emulated Cortex-M4. A watch face fits its heap; freeze what everything costs"
build
run_watch_face
memcontract baseline 1.0

step "A change that padding absorbs: watch_timer gains a field, in room that 1.0 paid for"
build -DWATCH_REPEATING_TIMERS=ON
memcontract explain watch_timer
memcontract check

step "A change that allocates nothing: a static buffer, which the heap pays for"
build -DWATCH_GLYPH_CACHE=ON
must_fail memcontract check

step "A change in which no struct grows: setInterval(), written in JavaScript. Only running the firmware shows its cost"
build -DWATCH_GLYPH_CACHE=OFF -DWATCH_INTERVALS=ON
must_fail memcontract check

step "A change that adds a field to every string: DUK_USE_HSTRING_ARRIDX. The check fails it"
build -DWATCH_INTERVALS=OFF -DWATCH_STRING_INDEX=ON
must_fail memcontract check --report html=report.html

step "Had it shipped, the watch face would have run out of memory"
must_fail run_watch_face

step "To ship it anyway, accept the field. That grants the apps of 1.0 more heap from the reserve"
memcontract accept --reason "Faster array indexing; the grant pays for it."
build
memcontract check
run_watch_face

step "The firmware, its baseline and the failed check's report.html are in $copy"
