#!/usr/bin/env bash
# Builds and runs a program outside the checkout, by each way of getting the library.
# FetchContent gets the last commit; the others get the working tree.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$root/tests/lib/consumer" .

expect() {
    diff <(echo "$2") - <<<"$3"
    echo "ok: $1"
}

expect_to_run() {
    expect "$1" $'b expired\nnext at 2000' "$("$2")"
}

# build SOURCE FOLDER [OPTION...]: pkg-config finds nothing, as on a machine with libc alone.
build() {
    PKG_CONFIG_LIBDIR=/nonexistent cmake -G Ninja -S "$1" -B "$2" "${@:3}" >/dev/null
    cmake --build "$2" | sed '/^\[/d'
}

dynamic_entries() {
    objdump -p prefix/lib/libebuckets.so | awk -v tag="$1" '$1 == tag { print $2 }'
}

exports() {
    nm --dynamic --defined-only --format=just-symbols "$1" | sort
}

build "$root" library -DEBUCKETS_SERVER=OFF -DCMAKE_INSTALL_LIBDIR=lib
cmake --install library --prefix installed >/dev/null
mv installed prefix # an installed tree may move

expect "the soname has a version" libebuckets.so.0 "$(dynamic_entries SONAME)"
expect "it needs libc alone" libc.so.6 "$(dynamic_entries NEEDED)"
expect "it exports the header's functions and nothing else" \
    "$(grep -oP '^EB_API .*?\K\w+(?=\()' prefix/include/ebuckets.h | sort)" \
    "$(exports prefix/lib/libebuckets.so)"

export PKG_CONFIG_PATH=prefix/lib/pkgconfig
read -ra flags < <(pkg-config --cflags --libs-only-L ebuckets)
cc consumer/main.c "${flags[@]}" -l:libebuckets.a -o as_static
expect_to_run "pkg-config, static" ./as_static

read -ra flags < <(pkg-config --cflags --libs ebuckets)
unset PKG_CONFIG_PATH
flags+=(-Wall -Wextra -Wpedantic -Werror "-Wl,-rpath,$scratch/prefix/lib")
cc -std=c99 consumer/main.c "${flags[@]}" -o as_c
c++ -std=c++11 -x c++ consumer/main.c "${flags[@]}" -o as_cxx
expect_to_run "pkg-config, C" ./as_c
expect_to_run "pkg-config, C++" ./as_cxx

cc -shared -fPIC -Iprefix/include consumer/main.c prefix/lib/libebuckets.a -o plugin.so
expect "a plugin that links the archive exports none of it" main "$(exports plugin.so)"

build consumer find_package -DCMAKE_PREFIX_PATH="$scratch/prefix"
build consumer FetchContent -DFETCH_FROM="file://$root" -DFETCH_TAG="$(git -C "$root" rev-parse HEAD)"
for way in find_package FetchContent; do
    expect_to_run "$way, static" "$way/with_static"
    expect_to_run "$way, shared" "$way/with_shared"
done
