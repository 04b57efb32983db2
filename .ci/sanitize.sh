#!/bin/bash
# usage: sanitize.sh address|thread BUILD [BUSTED_ARGUMENT...]      (from the top of the checkout)
# Runs the specs under one of gcc's sanitizers. Workers' output goes astray and their deaths are
# survived, so each process reports into a file, and any such file is a failure.
set -u

kind=$1 build=$2
shift 2
logs=$(mktemp -d) # no space in its path, unlike the checkout's, so LD_PRELOAD can name a file in it
trap 'rm -rf "$logs"' EXIT

# A leak in some other program that a spec starts must not change its status, yet an error must not
# pass for a clean exit. Segfaults are reported, since a pool would hide them; the specs' deliberate
# ones stay plain signals because spec/fixtures/hazard.c first removes the handler.
common="log_path=$logs/report:log_exe_name=1:exitcode=0:abort_on_error=1"
common+=":allocator_may_return_null=1"

case $kind in
  address)
    flags='-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'
    # Beside the shared libasan, the shared libubsan ignores log_path.
    link='-static-libubsan -Wl,--exclude-libs,libubsan.a'
    preload=$(gcc -print-file-name=libasan.so)
    export ASAN_OPTIONS=$common:detect_leaks=1:detect_stack_use_after_return=1
    export UBSAN_OPTIONS=$common:print_stacktrace=1
    ;;
  thread)
    flags=-fsanitize=thread link=
    # Only instrumented code starts the runtime, and sh crashes unless some does.
    gcc -shared -fPIC "$flags" -o "$logs/start.so" -x c - <<<'int mw_unused;' || exit
    preload=$(gcc -print-file-name=libtsan.so):$logs/start.so
    export TSAN_OPTIONS=$common:second_deadlock_stack=1:atexit_sleep_ms=0
    ;;
  *) echo "usage: sanitize.sh address|thread BUILD [BUSTED_ARGUMENT...]" >&2 && exit 2 ;;
esac

make -j"$(nproc)" test BUILD="$build" CC=gcc CFLAGS="-O1 -g -fno-omit-frame-pointer $flags" \
  LDFLAGS="$link" SPEC_ENV="MW_SPEC_SANITIZER=$kind LD_PRELOAD=$preload" \
  SPECS="--exclude-tags=plain ${*@Q}"
status=$?

# sh, sort and the like inherit the runtime, and leave their memory for the system to free.
is_foreign() {
  local program=${1##*/report.}
  program=${program%.*}
  [[ $program != lua* && -z $(find "$build" -type f -name "$program") ]]
}

reports=()
for log in "$logs"/report.*; do
  [[ -s $log ]] || continue
  is_foreign "$log" && grep -q 'ERROR: LeakSanitizer' "$log" && continue
  reports+=("$log")
done
((${#reports[@]} > 0)) || exit "$status"

head -v -n 70 "${reports[@]:0:10}"
grep -hE '^SUMMARY|runtime error' "${reports[@]}" | sort | uniq -c | sort -rn
echo "Processes with sanitizer reports: ${#reports[@]}"
exit 1
