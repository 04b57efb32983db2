#!/bin/sh
# usage: run.sh BUILD LUA SECONDS|short [TARGET...]      (from the top of the checkout)
# Runs the targets one after another, by default all, and fails if any finds something.
#
# BUILD/TARGET.log has a target's output, and BUILD/corpus/TARGET what it has learned; the short
# round starts from the seeds alone. An input that fails is kept as BUILD/found/TARGET-*, and
# `BUILD/fuzz --target=TARGET FILE` repeats it. mutate.lua tells the same of the text formats.
set -u

build=$1 lua=$2 seconds=$3
shift 3
binaries=$("$build/fuzz" --list) || exit
texts=
[ "$seconds" = short ] || texts=$("$lua" spec/fuzz/mutate.lua --list) || exit
# shellcheck disable=SC2046,SC2086
[ $# -gt 0 ] || set -- $(echo "$binaries" | cut -d ' ' -f 1) $texts
export UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=quarantine_size_mb=16

run_binary() {
  corpus=$build/corpus/$1 limit=-max_total_time=$seconds
  if [ "$seconds" = short ]; then
    # Comparisons see addresses, and rereading the corpus goes by the clock.
    corpus=$build/corpus/short limit="-runs=$2 -seed=1 -use_cmp=0 -reload=0"
    rm -rf "$corpus"
  fi
  mkdir -p "$corpus" "$build/found"
  # Leaks are looked for at the end; after each input it would take most of the time.
  # shellcheck disable=SC2086
  "$build/fuzz" --target="$1" --seeds="$corpus" $limit -max_len=4096 -timeout=60 \
    -malloc_limit_mb=256 -detect_leaks=0 -close_fd_mask=2 \
    -artifact_prefix="$build/found/$1-" "$corpus"
}

status=0
for target; do
  log=$build/$target.log
  runs=$(echo "$binaries" | sed -n "s/^$target //p")
  if [ -n "$runs" ]; then
    run_binary "$target" "$runs"
  else
    "$lua" spec/fuzz/mutate.lua "$target" "$seconds"
  fi >"$log" 2>&1 </dev/null && {
    echo "$target: $(grep -a 'DONE' "$log" | tr -s '\t ' ' ')"
    continue
  }
  status=1
  grep -av '^#[0-9]' "$log" | tail -n 60
  echo "$target: FAILED; see $log"
done
exit "$status"
