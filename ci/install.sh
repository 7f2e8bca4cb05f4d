#!/usr/bin/env bash
# Provides memcontract for a CI job, and prints the folder that holds the program. It takes the first of:
#   MEMCONTRACT_ARCHIVE   an archive on this machine
#   MEMCONTRACT_VERSION   a release, from MEMCONTRACT_RELEASES/vVERSION/; MEMCONTRACT_DOWNLOADS keeps it for later jobs
#   the program on the PATH
#   a build of the checkout that holds this script, which takes minutes
# An archive must have the checksum MEMCONTRACT_SHA256, or else the one in the .sha256 file beside it. Only the first
# protects you if a release is replaced. Downloads use no token, so fetch a private repository's archive yourself.
set -euo pipefail
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
  echo "memcontract: $*" >&2
  exit 2
}

is_intact() {
  local expected=${MEMCONTRACT_SHA256:-} actual
  [[ -f $1 ]] || return 1
  [[ $expected || ! -f $1.sha256 ]] || expected=$(<"$1.sha256")
  actual=$(sha256sum <"$1")
  [[ $expected =~ [[:xdigit:]]{64} && ${BASH_REMATCH[0],,} == "${actual%% *}" ]]
}

verify_and_unpack() {
  local folder
  [[ -f $1 ]] || fail "$1: there is no such archive"
  [[ ${MEMCONTRACT_SHA256:-} || -f $1.sha256 ]] || fail "$1: give its checksum, or put its .sha256 file beside it"
  is_intact "$1" || fail "$1: it does not have the expected checksum, so it is not used"
  # The macros' path is in every compile command, so it must be the same in each job for the check's cache to serve.
  folder=${RUNNER_TEMP:-${XDG_CACHE_HOME:-$HOME/.cache}}/memcontract-$(sha256sum <"$1" | cut -c 1-16)
  if [[ ! -d $folder ]]; then
    mkdir -p "$folder.$$"
    tar -xJf "$1" -C "$folder.$$" --strip-components=1 --no-same-owner
    mv -T "$folder.$$" "$folder" || rm -r "$folder.$$" # another job may have been quicker
  fi
  "$folder/bin/memcontract" --version >&2
  echo "$folder/bin"
}

download() {
  [[ ${MEMCONTRACT_RELEASES:-} ]] || { echo "memcontract: no address for releases is set" >&2 && return 1; }
  curl --fail --silent --show-error --location --retry 3 --create-dirs -o "$2.part" --url "$1" && mv "$2.part" "$2"
}

build_checkout() {
  [[ -x $checkout/dev ]] || fail "it is not on the PATH; name a version or an archive"
  echo "memcontract: building from source, which takes minutes; a version or an archive takes seconds" >&2
  "$checkout/dev" build >&2
  echo "$checkout/build/bin"
}

install_release() {
  [[ $1 =~ ^[0-9][0-9A-Za-z.-]*$ ]] || fail "the version must look like 1.2.3"
  local name=memcontract-$1-linux-x86_64.tar.xz
  local address=${MEMCONTRACT_RELEASES:-}/v$1/$name file=${MEMCONTRACT_DOWNLOADS:-$(mktemp -d)}/$name
  if is_intact "$file" ||
    { download "$address" "$file" && { [[ ${MEMCONTRACT_SHA256:-} ]] || download "$address.sha256" "$file.sha256"; }; }; then
    verify_and_unpack "$file"
  elif [[ ! ${MEMCONTRACT_SHA256:-} ]] && grep -qsF "project(memcontract VERSION $1 " "$checkout/CMakeLists.txt"; then
    build_checkout
  else
    fail "release $1 could not be downloaded"
  fi
}

if [[ ${MEMCONTRACT_ARCHIVE:-} ]]; then
  verify_and_unpack "$MEMCONTRACT_ARCHIVE"
elif [[ ${MEMCONTRACT_VERSION:-} ]]; then
  install_release "${MEMCONTRACT_VERSION#v}"
elif program=$(command -v memcontract); then
  dirname "$program"
else
  build_checkout
fi
