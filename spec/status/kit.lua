-- A live run in a process of its own, and the commands that look at it.
local await = require "spec.support.await"
local cjson = require "cjson"
local folder = require "spec.support.folder"
local program = require "spec.support.program"
local remote = require "spec.remote.kit"

local kit = {}

local PRELUDE = [[
  local mw = require "mw"
  local function gate() while not io.open("gate") do mw.sleep(0.01) end end
  local function ready(text) io.write(text or "", "<ready>\n"):flush() end
]]

local Run = {}
Run.__index = Run

function Run:mw(...) return remote.mw({ ... }, self.options) end

function Run:status(...)
  local words = ... and { ... } or { self.pid }
  return cjson.decode(remote.expect(0, self:mw("status", "--json", table.unpack(words))).stdout)
end

function Run:await_status(what, condition)
  return await(what, function()
    local status = self:status()
    return condition(status) and status
  end)
end

function Run:finish(status)
  self.dir:write("gate", "")
  return remote.expect(status, self.child)
end

function Run:__close()
  local _ <close> = self.dir
  local _ <close> = self.child
end

-- Returns once the script has called `ready`, whose argument is in `told`.
function kit.start(source, dir)
  local self = setmetatable({ dir = not dir and folder.new() or nil }, Run)
  dir = dir or self.dir
  self.options = { cwd = dir.path, env = { MW_KEY_FILE = false, XDG_CONFIG_HOME = dir.path } }
  dir:write("script.lua", PRELUDE .. source)
  self.child = program.start({ program.LUA, "script.lua" }, self.options)
  self.pid, self.told = ("%d"):format(self.child.pid), self.child:await_output("([^\n]*)<ready>\n")
  return self
end

-- "COUNT REASON: DETAIL" by the tasks' name.
function kit.waits(status)
  local waits = {}
  for _, each in ipairs(status.waiting) do
    local name, text = each.name or "", ("%d %s: %s"):format(each.count, each.reason, each.detail)
    waits[name] = waits[name] and waits[name] .. "; " .. text or text
  end
  return waits
end

return kit
