# The functions build the targets that they are given with clang, and set `build` to the directory.

# set_up NAME OPTION...
set_up() {
  local root
  root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
  build=$root/$1
  [ -f "$build/build.ninja" ] || CXX=${CLANG:-clang++} meson setup "$build" "$root" -Dgpu_arch=compute_75 \
    -Db_ndebug=false -Db_lundef=false -Dunity=on -Dunity_size=20 "${@:2}"
}

# With UBSan and the fuzzers' coverage. ASAN_OPTIMIZATION=0 suits a short run, since it compiles much faster.
build_with_asan() {
  set_up build-fuzz -Dfuzz=true -Doptimization="${ASAN_OPTIMIZATION:-1}" -Ddebug=true -Db_sanitize=address,undefined \
    -Dcpp_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all -gline-tables-only'
  ninja -C "$build" "$@"
}

build_with_tsan() {
  set_up build-tsan -Doptimization=0 -Db_sanitize=thread -Dcpp_args=-gline-tables-only
  ninja -C "$build" "$@"
}
