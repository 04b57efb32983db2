-- Packs mwlua, its interpreter and their shared libraries into one file that runs as `mw`.
--
-- The file is a shell script, followed by the compiled files in blocks that dd can copy out. It
-- unpacks into a private folder, and runs the interpreter through the dynamic loader that it
-- brought, so the host's own C library does not matter.
local core = require "mw.core"
local files = require "mw.system.files"
local program = require "mw.system.program"
local shell = require "mw.system.shell"
local version = require "mw.version"

local bundle = {}

local BLOCK, DEEPEST = 16384, 16

local SCRIPT = [[
#!/bin/sh
# mw <version> for <machine>, with all that it needs. It takes the arguments of mw.
mw_blocks() { dd if="$0" bs=<block> skip=$((<first> + $1)) count="$2" 2>/dev/null; }
mw_unpack() {
<steps> &&
  chmod 700 "$MW_FOLDER/bin/lua5.4" "$MW_FOLDER/lib/loader" &&
  "$MW_FOLDER/bin/lua5.4" -E -e '' 2>/dev/null
}
if command -v dd >/dev/null && [ "$(mw_blocks <count> 1)" != end ]; then
  echo "mw: this bundle is not whole; copy it again" >&2
  exit 1
fi
export MW_FOLDER
for mw_parent in "${TMPDIR:-}" /tmp /var/tmp "$PWD" "${HOME:-}"; do
  case $mw_parent in *[\;:?]* | [!/]* | '') continue ;; esac
  for mw_try in 1 2 3 4 5 6 7 8 ''; do
    MW_FOLDER=$mw_parent/mw-bundle-$$-$mw_try
    [ -n "$mw_try" ] && mkdir -m 700 "$MW_FOLDER" 2>/dev/null && break
  done
  [ -n "$mw_try" ] || continue
  trap 'rm -rf "$MW_FOLDER"; exit 1' HUP INT TERM USR2
  if mw_unpack; then
    LUA_PATH_5_4="$MW_FOLDER/lua/?.lua;$MW_FOLDER/lua/?/init.lua;${LUA_PATH_5_4:-${LUA_PATH:-;}}"
    LUA_CPATH_5_4="$MW_FOLDER/c/?.so;${LUA_CPATH_5_4:-${LUA_CPATH:-;}}"
    PATH=$MW_FOLDER/bin:$PATH
    export LUA_PATH_5_4 LUA_CPATH_5_4 PATH
    exec "$MW_FOLDER/bin/lua5.4" "$MW_FOLDER/mw" "$@"
  fi
  rm -rf "$MW_FOLDER"
done
echo "mw: this bundle cannot run here. It needs <machine>; chmod, dd, mkdir and rm;" \
  "and <size> MiB in a folder from which programs may run, such as TMPDIR." >&2
exit 1
]]

-- `mw worker` finds this on PATH, and starts its slots with it.
local INTERPRETER = [[
#!/bin/sh
lib=${0%/bin/*}/lib
exec "$lib/loader" --library-path "$lib" "$lib/interpreter" "$@"
]]

-- The pipe closes however this process ends, and then the folder is removed. Closing the Lua state
-- waits for that.
local MAIN = [[
local sweep = "trap '' HUP INT TERM USR1 USR2; read -r line; rm -rf \"$MW_FOLDER\""
debug.getregistry()["mw.bundle"] = io.popen(sweep, "w")
local exit = os.exit
function os.exit(status) exit(status, true) end
os.exit(require("mw.cli").main(arg))
]]

---Paths on this machine, by their place in the bundle.
---@alias mw.Manifest table<string, string>

---@param manifest mw.Manifest
---@param folder string
---@param place string
---@param suffix string
---@param depth integer
local function add_folder(manifest, folder, place, suffix, depth)
  for _, name in ipairs(depth < DEEPEST and core.system.list_folder(folder) or {}) do
    local path, inner = folder .. "/" .. name, place .. "/" .. name
    if name:sub(-#suffix) == suffix then
      manifest[inner] = manifest[inner] or path
    elseif not name:find(".", 1, true) then
      add_folder(manifest, path, inner, suffix, depth + 1)
    end
  end
end

---Adds a module and those below it, such as `a.b` below `a`.
---@param manifest mw.Manifest
---@param name string
local function add_module(manifest, name)
  if not ("." .. name):gsub("%.[%w_-]+", ""):find("^$") then
    error(("%q is not the name of a module"):format(name), 0)
  end
  local stem, found = name:gsub("%.", "/"), {}
  for _, kind in ipairs { { "lua/", ".lua", package.path }, { "c/", ".so", package.cpath } } do
    local root, suffix, search = table.unpack(kind)
    local file = package.searchpath(name, search)
    if file then
      found[root .. stem .. (file:find("/init%.lua$") and "/init" or "") .. suffix] = file
    end
    for start in (search .. ";"):gmatch("([^;?]*)%?%" .. suffix .. ";") do
      add_folder(found, start .. stem, root .. stem, suffix, 1)
    end
  end
  if not next(found) then
    error(("there is no module '%s' on the search path '%s' or the C path '%s'")
      :format(name, package.path, package.cpath), 0)
  end
  for place, path in pairs(found) do manifest[place] = path end
end

---What `mw report` needs besides Lua. A bundle is of use without it, so cjson may be missing.
---@param manifest mw.Manifest
local function add_report(manifest)
  local assets = manifest["lua/mw/report/page.lua"]:gsub("page%.lua$", "assets")
  for _, suffix in ipairs { ".js", ".css" } do
    add_folder(manifest, assets, "lua/mw/report/assets", suffix, 1)
  end
  manifest["c/cjson.so"] = package.searchpath("cjson", package.cpath)
end

---@param manifest mw.Manifest
---@param file string a program or a C module
local function add_libraries(manifest, file)
  for line in program.run { "ldd", files.absolute(file) }:gmatch("[^\n]+") do
    local missing = line:match("^%s*(%S+) => not found")
    if missing then error(("%s needs %s, which cannot be found"):format(file, missing), 0) end
    local name, path = line:match("^%s*(%S+) => (.+) %(0x%x+%)$")
    path = path or line:match("^%s*(/.+) %(0x%x+%)$")
    if path and path:find("/ld[%d]*[-.][^/]*$") then
      manifest["lib/loader"] = path
    elseif name then
      manifest["lib/" .. name:match("[^/]*$")] = path
    end
  end
end

---@param set table<string, any>
---@return string[]
local function sorted_keys(set)
  local keys = {}
  for key in pairs(set) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

---@param bytes string
---@return string
local function padded(bytes) return bytes .. ("\0"):rep(-#bytes % BLOCK) end

---@param manifest mw.Manifest
---@return string
local function pack(manifest)
  local steps, blocks, count, folders = {}, {}, 0, {}
  local texts = { ["bin/lua5.4"] = INTERPRETER, mw = MAIN }
  local function inside(place) return '"$MW_FOLDER"/' .. shell.quote(place) end
  for _, place in ipairs(sorted_keys(manifest)) do
    local bytes = files.read(manifest[place])
    folders[inside(place:match("^(.*)/"))] = true
    if place:find("^lua/") then
      texts[place] = bytes
    else
      blocks[#blocks + 1] = padded(bytes)
      local length = #blocks[#blocks] // BLOCK
      steps[#steps + 1] = ("mw_blocks %d %d >%s"):format(count, length, inside(place))
      count = count + length
    end
  end
  for _, place in ipairs(sorted_keys(texts)) do
    steps[#steps + 1] = shell.print(texts[place]) .. " >" .. inside(place)
  end
  folders[inside("bin")] = true
  table.insert(steps, 1, "mkdir -p " .. table.concat(sorted_keys(folders), " "))
  local values = {
    version = version,
    machine = program.run { "uname", "-sm" }:gsub("[^%w_ .-]", ""),
    block = BLOCK,
    count = count,
    steps = "  " .. table.concat(steps, " &&\n  "),
    size = (count * BLOCK >> 20) + 2,
    first = 999999,
  }
  local head = #shell.fill(SCRIPT, values) + BLOCK - 1
  values.first = head // BLOCK
  local text = shell.fill(SCRIPT, values)
  return text .. ("\n"):rep(head // BLOCK * BLOCK - #text) .. table.concat(blocks) .. "end\n"
end

---Raises an error that names what is missing.
---@param interpreter string the path of Lua 5.4
---@param modules string[] to take along, besides mwlua's own
---@return string bytes
function bundle.make(interpreter, modules)
  local manifest = { ["lib/interpreter"] = interpreter }
  for _, name in ipairs { "mw", "argparse", table.unpack(modules) } do
    add_module(manifest, name)
  end
  add_report(manifest)
  for _, place in ipairs(sorted_keys(manifest)) do
    if not place:find("^lua/") then add_libraries(manifest, manifest[place]) end
  end
  if not manifest["lib/loader"] then error("ldd names no dynamic loader for " .. interpreter, 0) end
  return pack(manifest)
end

return bundle
