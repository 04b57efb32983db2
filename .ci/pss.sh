#!/bin/bash
# usage: pss.sh FOLDER      (from the top of the checkout, with the build on Lua's paths)
# Runs the PSS sample in FOLDER, emp_pss.in, with the key search as the programs that it names.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$1"/*.in "$work/"
for task in t1 t2 t3 t4 t5; do
  # The sample gives its programs no arguments, so each opens its own files.
  cat examples/keysearch/search.cpp - >"$work/$task.cpp" <<END
bool opened = std::freopen("$task.in", "r", stdin) && std::freopen("$task.out", "w", stdout);
END
done
install -m 755 examples/keysearch/monitor.sh "$work/emp"
install -m 755 examples/keysearch/report.sh "$work/rcp"

mw run --workers 1 "$work/emp_pss.in"
cd "$work"
grep . ./*.out result.txt
[[ $(cat t1.out t2.out result.txt) == $'none\nnone\nkey 2718281' ]]
[[ ! -e t5.out ]] || { echo "The monitor did not stop the run." >&2 && exit 1; }
