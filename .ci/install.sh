#!/bin/bash
# usage: install.sh rock|git      (from the top of the checkout)
# Installs mwlua by LuaRocks into an empty tree, from the packed rock or from the last commit, and
# runs the installed demo with no path into the checkout.
set -euo pipefail

unset "${!LUA_@}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
version=$(lua5.4 -e 'print((dofile "lua/mw/version.lua"))')

case ${1-} in
  rock)
    make rock
    source=mwlua-$version-1.src.rock
    cp "rocks/$source" "$work/"
    ;;
  git)
    git init -q "$work/mwlua"
    git archive HEAD | tar -x -C "$work/mwlua"
    git -C "$work/mwlua" add --all
    git -C "$work/mwlua" -c user.name=test -c user.email=test@example.invalid commit -q -m Snapshot
    source=mwlua-scm-1.rockspec
    sed "s|\"git+file://.\"|\"git+file://$work/mwlua\"|" "$work/mwlua/$source" >"$work/$source"
    ;;
  *) echo "usage: install.sh rock|git" >&2 && exit 2 ;;
esac

cd "$work"
# So that nothing is fetched.
echo 'rocks_servers = {}
rocks_provided = {
  argparse = "0.7.1-1", luaexpat = "1.5.1-1", ["lua-cjson"] = "2.1.0-1", luafilesystem = "1.8.0-1",
}' >config.lua
rocks() { LUAROCKS_CONFIG=$work/config.lua luarocks --lua-version 5.4 --tree "$work/tree" "$@"; }
rocks install "$source"
rm -rf mwlua

[[ $(tree/bin/mw --version) == "mw $version" ]] || { echo "The command fails." >&2 && exit 1; }

echo 'require("mw").map(math.abs, { 1, 2, 3 })' >script.lua
tree/bin/mw run --log run.jsonl script.lua
tree/bin/mw report run.jsonl -o report.html
grep -q 'class Lanes' report.html || { echo "The report lacks its scripts." >&2 && exit 1; }

# With no default paths, a copy installed elsewhere cannot stand in for a missing file.
export LUA_PATH="$work/tree/share/lua/5.4/?.lua;$work/tree/share/lua/5.4/?/init.lua"
export LUA_CPATH="$work/tree/lib/lua/5.4/?.so"
[[ $(ls tree/share/lua/5.4) == mw ]] || { echo "More than mw/ was installed." >&2 && exit 1; }
lua5.4 -e "assert(require 'mw.version' == '$version', 'another version was installed')"
lua5.4 tree/lib/luarocks/rocks-5.4/mwlua/*/examples/puzzle/demo.lua
