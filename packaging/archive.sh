#!/usr/bin/env bash
# archive.sh BUILD [FOLDER]: packs a finished build, with every library that it loads but glibc's, and writes the
# archive and its checksum into FOLDER (default: BUILD). It takes the libraries and licences from Debian's packages.
set -euo pipefail
export LC_ALL=C
build=$(realpath "$1")
destination=$(realpath "${2:-$1}")
newest_glibc=2.35
# Compiled into the programs. The shared libraries are found below.
compiled_in=(libcereal-dev libclang-19-dev libclang-common-19-dev libcli11-dev libprotozero-dev llvm-19-dev
  nlohmann-json3-dev robin-map-dev)

version=$("$build/bin/memcontract" --version)
name=memcontract-${version##* }-linux-$(uname -m)
work=$(mktemp -d)
trap 'rm -rf "$work" "$destination/$name.tar.xz.tmp"' EXIT
top=$work/$name
libraries=$top/lib/memcontract
programs=("$top/bin/memcontract" "$top/libexec/memcontract/memcontract-scan")

# Prints the package of each library that it copies.
copy_libraries() {
  local library package
  for library in $(ldd "${programs[@]}" | awk '$2 == "=>" { print $3 }' | sort -u); do
    package=$(dpkg -S "*/$(basename "$(realpath "$library")")" | grep -F "/$(gcc -print-multiarch)/" | cut -d: -f1)
    [[ $package != libc6 ]] || continue
    install -m 644 "$library" "$libraries"
    echo "$package"
  done
}

# Debian 12's libstdc++ needs glibc 2.36, for arc4random() alone. So it is linked again from its static form, with ours and
# with only the parts that are used. Its symbols have no versions, which satisfies a request for any of them.
relink_libstdcxx() {
  rm "$libraries/libstdc++.so.6"
  nm -D "${programs[@]}" "$libraries"/* | grep -oE '[^ ]+@+(GLIBCXX|CXXABI)_[^ ]+' | sort -u >"$work/symbols"
  sed 's/.*@\(.*\)/\1 {};/' "$work/symbols" | sort -u >"$work/versions"
  sed 's/\([^@]*\).*/-Wl,--require-defined=\1/' "$work/symbols" >"$work/wanted"
  gcc -shared -fPIC -O2 -s -o "$libraries/libstdc++.so.6" -Wl,-soname,libstdc++.so.6,--version-script="$work/versions",-z,defs \
    "@$work/wanted" "${BASH_SOURCE[0]%/*}/arc4random.c" "$(g++ -print-file-name=libstdc++.a)" -lm -shared-libgcc
}

require_old_glibc() {
  local needed
  needed=$(nm -Du "${programs[@]}" "$top"/libexec/memcontract/*.so "$libraries"/* | grep -oP '@GLIBC_\K[\d.]+' | sort -V | tail -n 1)
  printf '%s\n' "$needed" "$newest_glibc" | sort -VC ||
    { echo "archive: it would need glibc $needed, and may need $newest_glibc at most" >&2 && exit 1; }
}

# Debian's copyright files refer to the full texts in common-licenses.
copy_licences() {
  local licences=$top/share/doc/memcontract/licences package
  mkdir -p "$licences"
  for package in "$@"; do cp "/usr/share/doc/$package/copyright" "$licences/$package"; done
  cp -rL /usr/share/common-licenses "$licences"
  cp "${BASH_SOURCE[0]%/*}"/{archive.sh,arc4random.c} "$licences"
  {
    cat <<'EOF'
This archive holds code from the Debian packages below. Each has its licence in the file of its name, and some are
under the GPL or the LGPL. The libraries in lib/memcontract are loaded at run time, and you may replace them.

Changes: libstdc++.so.6 is not Debian's file. It was linked again from the libstdc++.a of the same source package, with
only the parts that are used, and with arc4random.c. That file and archive.sh, which did so, lie in this folder. Every
other library is Debian's file, unchanged.

Each line has a package, its version, and the address of its complete source with Debian's patches. That address keeps
a version after Debian's mirrors have dropped it.

EOF
    dpkg-query -W -f '${Package} ${Version} https://snapshot.debian.org/package/${source:Package}/${source:Version}/\n' "$@"
  } >"$licences/README"
}

cmake --install "$build" --prefix "$top" --strip >/dev/null
mkdir -p "$libraries" "$top/lib/clang/19"
cp -rL /usr/lib/llvm-19/lib/clang/19/include "$top/lib/clang/19"
copy_libraries >"$work/packages"
mapfile -t shared <"$work/packages"
relink_libstdcxx
require_old_glibc
copy_licences "${compiled_in[@]}" "${shared[@]}"
# Unlike RUNPATH, RPATH also serves the libraries' own needs, and comes before LD_LIBRARY_PATH.
for program in "${programs[@]}"; do
  patchelf --force-rpath --set-rpath "\$ORIGIN/$(realpath --relative-to="${program%/*}" "$libraries")" "$program"
done

XZ_OPT=${XZ_OPT:--6 -T0} tar -C "$work" --sort=name --owner=0 --group=0 -cJf "$destination/$name.tar.xz.tmp" "$name"
cd "$destination"
mv "$name.tar.xz.tmp" "$name.tar.xz"
sha256sum "$name.tar.xz" >"$name.tar.xz.sha256"
echo "$destination/$name.tar.xz"
