-- The bundle that a launcher ships to hosts that lack mwlua.
local bundle = require "mw.bundle"
local files = require "mw.system.files"
local loop = require "mw.system.loop"

local cargo = {}

---By the user's path, or by true for the one that is made here. Empty while a chore is at it.
---@type table<string|true, { ok: boolean?, result: string? }>
local loads = {}

---It is read or made once, however many sites ask.
---@param at mw.Site
---@return string bytes
function cargo.bundle(at)
  local path = at.settings.bundle
  local load = loads[path or true]
  if not load then
    load = {}
    loads[path or true] = load
    if path then
      load.ok, load.result = pcall(files.read, path)
    else
      load.ok, load.result = pcall(bundle.make, at.plan.interpreter, {})
    end
  end
  while load.ok == nil do loop.wait(0.02) end
  return load.ok and load.result or error(load.result, 0)
end

return cargo
