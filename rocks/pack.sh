#!/bin/sh
# usage: pack.sh LUA [SOURCE_URL]      (from the top of the checkout)
# Writes a release's archive, rockspec and source rock into rocks/.
set -eu

lua=$1
version=$("$lua" -e 'print((dofile "lua/mw/version.lua"))')
name=mwlua-$version
# The source rock carries the archive, and installs anywhere whatever this says.
url=${2:-file://$PWD/rocks/$name.tar.gz}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/$name/rocks"
for part in Makefile LICENSE README.md csrc lua examples docs; do
  [ ! -e "$part" ] || cp -R "$part" "$stage/$name/"
done
cp rocks/needs.sh rocks/env.sh.in "$stage/$name/rocks/"
tar -C "$stage" -czf "$stage/$name.tar.gz" "$name"

"$lua" - "$version" "$name" "$url" >"$stage/$name-1.rockspec" <<'END'
local version, name, url = ...
local fields = {
  version = ("%q"):format(version .. "-1"),
  source = ("{ url = %q, file = %q, dir = %q }"):format(url, name .. ".tar.gz", name),
}
for line in io.lines "mwlua-scm-1.rockspec" do
  local field = line:match("^(%a+) =")
  if not line:find("^%-%-") then print(fields[field] and field .. " = " .. fields[field] or line) end
end
END

# `luarocks pack` makes this same zip, but would first fetch the archive from its address.
(
  cd "$stage"
  luarocks --lua-version 5.4 lint "$name-1.rockspec"
  zip -q "$name-1.src.rock" "$name-1.rockspec" "$name.tar.gz"
)
for file in "$name.tar.gz" "$name-1.rockspec" "$name-1.src.rock"; do
  cp "$stage/$file" rocks/
  echo "Wrote rocks/$file"
done
