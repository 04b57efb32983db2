-- A folder in which one script after another runs, each as a process of its own, on the checkpoint
-- "run.mw". Scripts find `mw` as a global, and modules in the folder.
local await = require "spec.support.await"
local core = require "mw.core"
local folder = require "spec.support.folder"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local scenario = require "spec.support.scenario"
local uv = require "spec.support.uv"

local desk = { HEADER = 12, COMMAND = uv.fs_realpath("lua/bin/mw") }

-- `die()` is the master's kill of itself.
local PRELUDE = [[mw = require "mw"
  function die() local uv = require "luv"; uv.kill(uv.os_getpid(), "sigkill") end]]

local Desk = {}
Desk.__index = Desk

function desk.new() return setmetatable({ home = folder.new() }, Desk) end

function Desk:path(name) return self.home:file(name or "run.mw") end

function Desk:read(name) return self.home:read(name or "run.mw") end

function Desk:write(name, text) return self.home:write(name, text) end

function Desk:contents() return assert(core.inspect(self:path())) end

function Desk:alter(offset) self:write("run.mw", desk.altered(self:read(), offset)) end

-- `options` may have `args`; `name`, for the script; `prelude`, Lua to run before it; `fault`, for
-- spec/fixtures/faulty_disk.c; and `under`, words that come before the interpreter.
function Desk:start(source, options)
  options = options or {}
  local words, env = { table.unpack(options.under or {}) }, { TMPDIR = self.home.path }
  local name = options.name or "script.lua"
  if source then self:write(name, source) end
  for _, word in ipairs { program.LUA, "-e", PRELUDE, "-e", options.prelude or "", name,
    table.unpack(options.args or {}) } do words[#words + 1] = word end
  if options.fault then -- LD_PRELOAD cannot hold a path with a space
    env.DISK_FAULT, env.LD_PRELOAD = options.fault, "faulty_disk.so"
    env.LD_LIBRARY_PATH = scenario.fixture("faulty_disk.so"):match("^(.*)/")
  end
  return program.start(words, { cwd = self.home.path, env = env })
end

function Desk:run(source, options)
  local child <close> = self:start(source, options)
  return child:finish()
end

-- Returns its output, without the last newline, and its messages.
function Desk:succeed(source, options)
  local run = self:run(source, options)
  assert(run.status == 0 and run.signal == 0, run.stdout:sub(-2000) .. run.stderr:sub(-4000))
  return (run.stdout:gsub("\n$", "")), run.stderr
end

-- Returns its messages.
function Desk:fail(source, options)
  local run = self:run(source, options)
  assert(run.status == 1 and run.signal == 0,
    ("status %d, signal %d\n%s"):format(run.status, run.signal, run.stdout .. run.stderr))
  return run.stderr
end

function Desk:be_killed(source, options)
  local run = self:run(source, options)
  assert(run.signal == 9, "it was not killed:\n" .. run.stdout .. run.stderr)
  return run
end

function Desk:mw(...)
  return program.run({ program.LUA, desk.COMMAND, ... }, { cwd = self.home.path })
end

function Desk:__close()
  local _ <close> = self.home
  await("every process to end", function() return #probe.processes_in(self.home.path) == 0 end)
end

-- Offsets count from 0.
function desk.altered(bytes, offset)
  local byte = bytes:byte(offset + 1) ~ 1 << offset % 8
  return bytes:sub(1, offset) .. string.char(byte) .. bytes:sub(offset + 2)
end

-- The text with the one occurrence of `old` replaced.
function desk.edit(text, old, new)
  local first, last = text:find(old, 1, true)
  assert(first and not text:find(old, last + 1, true), "not there just once: " .. old)
  return text:sub(1, first - 1) .. new .. text:sub(last + 1)
end

return desk
