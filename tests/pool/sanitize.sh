#!/usr/bin/env bash
# Builds pyx_pool under AddressSanitizer (with UBSan) and under ThreadSanitizer, and runs the quick tests on each.
# Needs Linux and GCC. Usage: tests/pool/sanitize.sh [address|thread] [pytest arguments]
set -euo pipefail
cd "$(dirname "$0")/../.."
python=$(command -v "${PYTHON:-python}")
[[ $python = /* ]] || python=$PWD/$python

for sanitizer in ${1:-address thread}; do
  out=$PWD/build/sanitize-$sanitizer
  if [[ $sanitizer = address ]]; then
    flags="-fsanitize=address,undefined -fno-sanitize-recover=all" runtime=libasan.so tests=""
  else
    # ThreadSanitizer cannot follow threads that start in the child of a threaded process ("dup thread with used id").
    flags="-fsanitize=thread" runtime=libtsan.so tests="not forked_child"
  fi
  rm -rf "$out"
  CFLAGS="$flags -g -fno-omit-frame-pointer -fwrapv" LDFLAGS=$flags \
    "$python" setup.py --quiet build_ext --build-lib "$out" --build-temp "$out/temp"
  find pyx_pool -name "*.py" -exec cp --parents -t "$out" {} +

  # `python -m` imports from the current folder first. Python itself leaks at exit; test_soak.py looks for our leaks.
  # The sanitizer must find libstdc++ already loaded to intercept the bindings' exceptions.
  (
    cd "$out"
    ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=halt_on_error=1 PYTHONMALLOC=malloc \
      LD_PRELOAD="$(gcc -print-file-name=$runtime) $(gcc -print-file-name=libstdc++.so)" \
      "$python" -m pytest ../../tests/pool -m "not slow" -k "$tests" --capture=sys -q "${@:2}"
  )
done
