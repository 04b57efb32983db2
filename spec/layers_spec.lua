-- Holds the includes and requires of every source file to the tables in docs/architecture.md.
local program = require "spec.support.program"

local function read(path)
  local file <close> = assert(io.open(path))
  return file:read("a")
end

local function paths_in(cell)
  local paths = {}
  for path in cell:gmatch("`([^`]+)`") do paths[#paths + 1] = path end
  return paths
end

-- The rows of the table with this first heading, each as its first two cells.
local function rows_under(heading)
  local rows, page = {}, read("docs/architecture.md")
  local text = assert(page:match("\n| " .. heading .. " |.-\n|%-.-\n(.-\n)\n"))
  for first, second in text:gmatch("|([^|]*)|([^|]*)|[^\n]*\n") do
    rows[#rows + 1] = { paths_in(first), paths_in(second) }
  end
  return rows
end

-- In the tables a folder ends in "/", and a bare name lies in lua/mw/.
local function full(place)
  if place:find("^csrc/") or place:find("^lua/") then return place end
  return "lua/mw/" .. place .. (place:find("/$") and "" or ".lua")
end

local function is_in(path, place)
  return path == place or place:find("/$") and path:sub(1, #place) == place
end

local sources, is_source = {}, {}
local listing = program.run { "find", "csrc", "lua/mw", "lua/bin", "-type", "f" }
for path in listing.stdout:gmatch("[^\n]+") do
  sources[#sources + 1], is_source[path] = path, true
end

local depth_of_place, doors = {}, {}
for depth, row in ipairs(rows_under("Place")) do
  for _, place in ipairs(row[1]) do depth_of_place[full(place)] = depth end
end
for _, row in ipairs(rows_under("Door")) do
  for _, place in ipairs(row[2]) do
    doors[#doors + 1] = { from = full(row[1][1]), to = full(place) }
  end
end

local function depth_of(path)
  local closest = ""
  for place in pairs(depth_of_place) do
    if is_in(path, place) and #place > #closest then closest = place end
  end
  return depth_of_place[closest]
end

-- A name that ends in a dot is completed at run time.
local function file_of(module)
  if module == "mw.core" then return "csrc/bind/module.c" end
  local stem = "lua/" .. module:gsub("%.", "/")
  return stem:find("/$") and stem or is_source[stem .. ".lua"] and stem .. ".lua"
    or stem .. "/init.lua"
end

local LUA_HEADERS = { ["lua.h"] = true, ["lauxlib.h"] = true, ["lualib.h"] = true }

-- Code that is written for another process is in a long string, or has single quotes.
local function uses_in(text)
  local uses = {}
  for bracket, header in text:gmatch('#include ([<"])([^>"]+)') do
    uses[#uses + 1] = bracket == '"' and { to = "csrc/" .. header }
      or LUA_HEADERS[header] and { to = "csrc/codec/" } or nil
  end
  local code = text:gsub("%[(=*)%[.-%]%1%]", "")
  for before, module in code:gmatch('([%w.]*)require[ (]*"(mw[%w_.]*)"') do
    uses[#uses + 1] = { to = file_of(module), is_lazy = before == "lazy." }
  end
  return uses
end

local function door_for(path, use)
  for _, door in ipairs(doors) do
    if use.is_lazy and door.from == path and is_in(use.to, door.to) then return door end
  end
end

local function upward_uses(path, text, used_doors)
  local found = {}
  for _, use in ipairs(uses_in(text)) do
    if assert(depth_of(use.to), use.to) < depth_of(path) then
      local door = door_for(path, use)
      if door then used_doors[door] = true else found[#found + 1] = path .. " uses " .. use.to end
    end
  end
  return table.concat(found, "\n")
end

describe("the layers", function()
  it("hold every source file, and name no place that is empty", function()
    assert.is_true(#sources > 100)
    local unplaced, empty = {}, {}
    for place in pairs(depth_of_place) do empty[place] = true end
    for _, path in ipairs(sources) do
      unplaced[#unplaced + 1] = not depth_of(path) and path or nil
      for place in pairs(empty) do empty[place] = not is_in(path, place) or nil end
    end
    assert.same({ {}, {} }, { unplaced, empty })
  end)

  it("are used downward, but for the doors, and each of those is needed", function()
    local faults, used = {}, {}
    for _, path in ipairs(sources) do
      faults[#faults + 1] = upward_uses(path, read(path), used):match(".+")
    end
    for _, door in ipairs(doors) do
      faults[#faults + 1] = not used[door] and door.from .. " needs no door to " .. door.to or nil
    end
    assert.equal("", table.concat(faults, "\n"))
  end)

  it("take their memory through csrc/base/, but for the probe of what is left", function()
    local direct = {}
    for _, path in ipairs(sources) do
      local code = path:find("^csrc/") and read(path):gsub("/%*.-%*/", "") or ""
      for _, name in ipairs { "malloc", "calloc", "realloc", "strdup" } do
        direct[path] = direct[path] or code:find("[^%w_]" .. name .. "%(") and true or nil
      end
    end
    assert.same({ ["csrc/base/memory.h"] = true, ["csrc/os/system.c"] = true }, direct)
  end)

  it("would not let any of these pass", function()
    for _, case in ipairs {
      { "csrc/sched/job.c", '#include "os/system.h"' },
      { "csrc/engine/call.c", "#include <lua.h>" },
      { "csrc/station/ward.c", "#include <lauxlib.h>" },
      { "lua/mw/exec/job.lua", 'local flow = require "mw.workflow"' },
      { "lua/mw/check.lua", 'require("mw").map()' },
      { "lua/mw/view.lua", 'require "mw.team"' },
      { "lua/mw/view.lua", 'lazy.require("mw.cli." .. name)' },
    } do
      assert.matches(" uses ", upward_uses(case[1], case[2], {}), 1, true)
    end
  end)
end)
