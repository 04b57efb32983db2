-- A folder with a DAG and programs that note their calls, and what a run leaves there.
local folder = require "spec.support.folder"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local stage = {}

-- In a program, `note WORD...` adds a line to the calls.
local HEAD = "#!/bin/sh\nnote() { printf '%%s\\n' \"$(printf '[%%s]' \"$@\")\" >>'%s'; }\n"

-- Every stage has these.
local PROGRAMS = {
  tell = '#!\nnote "$@"',
  quit = '#!\nnote "$@"\n[ "$1" != kill ] || kill -9 $$\nexit "$1"',
  run = '#!\neval "$*"',
}

local Stage = {}
Stage.__index = Stage

-- A text that begins with the line "#!" becomes a program. Any user may change anything.
function Stage:write(name, text)
  local place = self.path
  for part in name:gmatch("([^/]+)/") do
    place = place .. "/" .. part
    if uv.fs_mkdir(place, 0) then assert(uv.fs_chmod(place, tonumber("777", 8))) end
  end
  local body = text:match("^#!\n(.*)")
  self.given[name] = body and HEAD:format(self.home:file("calls")) .. body .. "\n" or text
  local file = self.home:write("dag/" .. name, self.given[name])
  assert(uv.fs_chmod(file, tonumber(body and "777" or "666", 8)))
  return file
end

function Stage:file(name) return self.path .. "/" .. name end

function Stage:read(name) return self.home:read("dag/" .. name) end

-- The text of each file within a folder, by its path from there.
function stage.files_in(top)
  local files = {}
  local function walk(within)
    for _, entry in ipairs(probe.list(top .. "/" .. within)) do
      local name = within .. entry
      if uv.fs_stat(top .. "/" .. name).type == "directory" then
        walk(name .. "/")
      else
        local file <close> = assert(io.open(top .. "/" .. name, "rb"))
        files[name] = file:read("a")
      end
    end
  end
  walk("")
  return files
end

-- In the order in which they came.
function Stage:calls()
  local calls = {}
  for line in self.home:read("calls"):gmatch("[^\n]+") do calls[#calls + 1] = line end
  return calls
end

-- The sorted calls, and the files that are new or changed, but for the records that a runner keeps.
function Stage:result(succeeded)
  local calls, made = self:calls(), {}
  for name, text in pairs(stage.files_in(self.path)) do
    local is_record = name:find("%.dag%.") or name:find("%.log$") or ("/" .. name):find("/%.mw")
    if not is_record and text ~= self.given[name] then made[name] = text end
  end
  table.sort(calls)
  return { succeeded = succeeded, calls = calls, made = made }
end

function Stage:start(dag, env, ...)
  local words = { program.LUA, uv.cwd() .. "/lua/bin/mw", "run", "--workers", "2", ... }
  words[#words + 1] = dag or "main.dag"
  return program.start(words, { cwd = self.path, env = env })
end

-- Returns the result of `mw run`, and its messages.
function Stage:run(dag, env, ...)
  local child <close> = self:start(dag, env, ...)
  child:finish()
  assert(child.status <= 1 and child.signal == 0, child.stderr)
  return self:result(child.status == 0), child.stderr
end

function Stage:__close() local _ <close> = self.home end

function stage.new(files)
  local home = folder.new()
  local self = setmetatable({ home = home, path = home:file("dag"), given = {} }, Stage)
  assert(uv.fs_mkdir(self.path, 0))
  for _, name in ipairs { home.path, self.path, home:write("calls", "") } do
    assert(uv.fs_chmod(name, tonumber("777", 8)))
  end
  for _, set in ipairs { PROGRAMS, files } do
    for name, text in pairs(set) do self:write(name, text) end
  end
  return self
end

-- What a case of cases.lua must give, in the form of a result.
function stage.expected(case)
  local calls = { table.unpack(case.calls) }
  table.sort(calls)
  return { succeeded = not case.fails, calls = calls, made = case.made or {} }
end

return stage
