#!/usr/bin/env bash
# Freezes release 1.0 of the watch firmware, then checks four later changes: one passes and three must fail.
# It works on a copy, in build/demo or in the empty folder given as its argument.
# It shows the main lines of each result, and keeps the whole output in demo.log there.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
program=${MEMCONTRACT:-$root/build/bin/memcontract}
copy=${1:-$root/build/demo}
app_heap=107520 # what the watch gives the watch face: 1 KiB more than it needs on 1.0

step() { printf '\n== %s\n' "$*" | tee -a "$log"; }

# show STATUS PATTERN PROGRAM ARGUMENT...
# Runs a command that must exit with STATUS. All of its output goes to the log, and the lines that match are shown.
show() {
  local expected=$1 pattern=$2 word words=() output status=0
  shift 2
  for word in "$@"; do
    [[ $word == *' '* ]] && word="\"$word\""
    words+=("$word")
  done
  echo "\$ ${words[*]}" | tee -a "$log"
  output=$("$@" 2>&1) || status=$?
  sed '/^@mct/d' <<<"$output" >>"$log"
  if ((status != expected)); then
    printf '%s\ndemo: %s should have exited %d, not %d\n' "$output" "$1" "$expected" "$status" >&2
    exit 1
  fi
  grep -E "$pattern" <<<"$output" || true
}

memcontract() { "$program" "$@"; }

build() {
  echo "\$ cmake -B build${*:+ $*} && cmake --build build" | tee -a "$log"
  cmake -B build -G Ninja -DMEMCONTRACT="$program" -DMEMCONTRACT_INCLUDE_DIR="$root/macros/include" "$@" >/dev/null
  cmake --build build >build/log || { cat build/log && exit 1; }
}

# The app was built for 1.0, and must exit with the given status. Its trace is not shown.
run_watch_face() {
  show "$1" '^[^@]' timeout 60 ./run-on-qemu apps/watchface.js $app_heap 1.0 </dev/null
}

(($#)) || rm -rf "$copy"
mkdir -p "$copy"
tar -C "$root/examples/watch" --exclude=./build --exclude=./baselines -c . | tar -C "$copy" -x
cd "$copy"
log=$PWD/demo.log

echo "Only the main lines of each result are shown. The whole output goes to $log."

step "Release 1.0: Duktape on an emulated Cortex-M4. A watch face fits its heap; freeze what everything costs"
build
run_watch_face 0
show 0 . memcontract baseline 1.0

step "A change that padding absorbs: watch_timer gains a field, in room that 1.0 paid for"
build -DWATCH_REPEATING_TIMERS=ON
show 0 '^Bytes of room' memcontract explain watch_timer
show 0 '^pass' memcontract check

step "A change that allocates nothing: a static buffer, which the heap pays for"
build -DWATCH_GLYPH_CACHE=ON
show 1 'error|glyph_cache' memcontract check

step "A change to the engine's logic: objects get a hash table sooner. No struct grows, but a script shows the cost"
build -DWATCH_GLYPH_CACHE=OFF -DWATCH_FASTER_LOOKUP=ON
show 1 'error|it runs|holds|scripts, |because of it|watchface' memcontract check

step "A change that adds a field to every string: DUK_USE_HSTRING_ARRIDX. The check fails it"
build -DWATCH_FASTER_LOOKUP=OFF -DWATCH_STRING_INDEX=ON
show 1 'error|because of it|watchface|help' memcontract check --report html=report.html

step "Had it shipped, the watch face would have run out of memory"
run_watch_face 1

step "To ship it anyway, accept the field. That grants the apps of 1.0 more heap from the reserve"
show 0 . memcontract accept --reason "Faster array indexing; the grant pays for it."
build
show 0 '^pass' memcontract check
run_watch_face 0

step "The firmware, its baseline and the failed check's report.html are in $copy"
