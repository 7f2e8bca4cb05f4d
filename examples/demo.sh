#!/usr/bin/env bash
# Freezes release 1.0 of the watch firmware, then checks two later changes: one passes and one must fail.
# It works on a copy, in build/demo or in the empty folder given as its argument.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
program=${MEMCONTRACT:-$root/build/bin/memcontract}
copy=${1:-$root/build/demo}

step() { printf '\n== %s\n' "$*"; }

memcontract() {
  echo "\$ memcontract $*"
  "$program" "$@"
}

build_and_run() {
  echo "\$ cmake -B build $* && cmake --build build"
  cmake -B build -G Ninja -DMEMCONTRACT="$program" -DMEMCONTRACT_INCLUDE_DIR="$root/macros/include" "$@" >/dev/null
  cmake --build build >build/log || { cat build/log && exit 1; }
  if command -v qemu-system-arm >/dev/null; then
    local qemu=(qemu-system-arm -M mps2-an386 -display none -semihosting -kernel build/watch.elf)
    echo "\$ ${qemu[*]}"
    timeout 60 "${qemu[@]}" </dev/null
  else
    echo "(With qemu-system-arm installed, the firmware would run here.)"
  fi
}

(($#)) || rm -rf "$copy"
mkdir -p "$copy"
tar -C "$root/examples/watch" --exclude=./build --exclude=./baselines -c . | tar -C "$copy" -x
cd "$copy"

step "Release 1.0: build the firmware, Duktape on a Cortex-M4, and freeze what it costs"
build_and_run -DWATCH_REPEATING_TIMERS=OFF -DWATCH_STRING_INDEX=OFF
memcontract baseline 1.0

step "A change that padding absorbs: watch_timer gains a field, in room that 1.0 paid for"
build_and_run -DWATCH_REPEATING_TIMERS=ON
memcontract explain watch_timer
memcontract check

step "A change that costs old apps memory: DUK_USE_HSTRING_ARRIDX adds a field to every string"
build_and_run -DWATCH_STRING_INDEX=ON
status=0
memcontract check || status=$?
if ((status != 1)); then
  echo "demo: the check should have exited 1, not $status" >&2
  exit 1
fi

step "The check failed with exit status 1, as it should. The firmware and its baseline are in $copy"
