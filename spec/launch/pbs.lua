-- A batch system made of the stand-ins in pbs_commands.lua.
local assert = require "luassert"
local await = require "spec.support.await"
local folder = require "spec.support.folder"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local shell = require "mw.system.shell"
local uv = require "spec.support.uv"

local HEAD = [[
local mw = require "mw"
local function open(launcher, options)
  options = options or {}
  options.launch, options.listen, options.key_file = launcher, "tcp://127.0.0.1:0", "key"
  return mw.pool(options)
end
local function await_file(name)
  while not io.open(name) do mw.sleep(0.01) end
end
io.stdout:setvbuf("line")
]]

local Cluster = {}
Cluster.__index = Cluster

local function new_cluster(room)
  local dir = folder.new()
  for _, name in ipairs { "qsub", "qstat", "qdel", "qselect", "left" } do
    local text = ('#!/bin/sh\nLUA_PATH_5_4=%s exec %s "$@"\n'):format(
      shell.quote(uv.cwd() .. "/?.lua;" .. package.path),
      shell.join { program.LUA, uv.cwd() .. "/spec/launch/pbs_commands.lua", name })
    assert(uv.fs_chmod(dir:write(name, text), tonumber("755", 8)))
  end
  local env = { PATH = dir.path .. ":" .. os.getenv("PATH"), PBS_STATE = dir.path,
    PBS_ROOM = tostring(room), TMPDIR = dir.path }
  return setmetatable({ dir = dir, options = { cwd = dir.path, env = env } }, Cluster)
end

function Cluster:start(source) return program.start_lua(HEAD .. source, self.options) end

function Cluster:run(name, ...) return program.run({ self.dir:file(name), ... }, self.options) end

function Cluster:await_queue(expected)
  await("the queue to be " .. expected, function() return self:run("left").stdout == expected end)
end

function Cluster:await_no_process()
  await("every process to end", function() return #probe.processes_in(self.dir.path) == 0 end)
end

function Cluster:expect_no_files()
  for _, name in ipairs(probe.list(self.dir.path)) do
    assert(not name:find("^mw%-jobs") and not name:find("%.jobs"), name .. " is left")
  end
end

function Cluster:succeed(master)
  assert.equal(0, master:finish().status, master.stderr)
  assert.equal("", self:run("left").stdout)
  self:expect_no_files()
  return master
end

function Cluster:__close()
  local _ <close> = self.dir
  for _, pid in ipairs(probe.processes_in(self.dir.path)) do uv.kill(pid, "sigkill") end
end

return new_cluster
