#!/bin/sh
# usage: types.sh BUILD      (from the top of the checkout)
# Checks the annotations in lua/. Debian has no lua-language-server, so unless one is on PATH,
# conda-forge's goes into the build folder.
set -eu

mkdir -p "$1/luals"
home=$(cd "$1/luals" && pwd)
server=$(command -v lua-language-server) || {
  # Not the launcher in bin/, which breaks if its path has a space.
  server=$home/env/libexec/lua-language-server/bin/lua-language-server
  if [ ! -x "$server" ]; then
    command -v micromamba >/dev/null || {
      echo "The type check needs lua-language-server on PATH, or micromamba to install it." >&2
      exit 1
    }
    micromamba create -q -y -p "$home/env" -c conda-forge lua-language-server
  fi
}

status=0
"$server" --check "$PWD/lua" --configpath "$PWD/.luarc.json" --checklevel Warning \
  --logpath "$home/log" --metapath "$home/meta" >"$home/output" || status=$?
# Without its colours, and the progress bar that it draws even into a file.
sed -e "s/$(printf '\033')\[[0-9;]*m//g" -e "s/.*$(printf '\r')//" "$home/output"
exit "$status"
