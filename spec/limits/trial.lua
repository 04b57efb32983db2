-- Tries one case at one size, in a process and a folder of its own, under a cap on memory.
--
-- A case is an item of one of the lists in edges/ and loads/:
--   name    what it tries
--   files   files(n) gives the texts that the folder holds, by name. They are not measured
--   pool    options for a pool, which must still work afterwards
--   try     try(n, pool) does the work, and raises an error if it is refused or goes wrong
local folder = require "spec.support.folder"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local trial = {}

-- This only turns a hang into a failure.
local DEADLINE = 900
-- Without the one arena, each thread would reserve 64 MiB that it never uses.
local COMMAND = "cd %s && ulimit -v %d && MALLOC_ARENA_MAX=1 MW_PROGRESS=0 TMPDIR=$PWD "
  .. "exec timeout --foreground %d %s %s %s %d %d </dev/null >.stdout 2>.stderr"

local function quote(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

-- The cases of these lists, each with its `list` and `index`.
function trial.cases(kind, names)
  local all = {}
  for _, name in ipairs(names) do
    local list = ("spec.limits.%s.%s"):format(kind, name)
    for index, case in ipairs((require(list))) do
      all[#all + 1], case.list, case.index = case, list, index
    end
  end
  return all
end

-- `cap` is the address space of each process, in MiB. The outcome has `refusal` if `try` raised an
-- error; `fault` if the process or its pool did not survive; and otherwise `seconds` of CPU in all
-- processes, and the peak resident MiB of the `master` and of the largest `worker`.
function trial.run(case, size, cap)
  local home <close> = folder.new()
  for name, text in pairs(case.files and case.files(size) or {}) do home:write(name, text) end
  local script = uv.cwd() .. "/spec/limits/attempt.lua"
  local succeeded, how, code = os.execute(COMMAND:format(quote(home.path), cap << 10, DEADLINE,
    quote(program.LUA), quote(script), case.list, case.index, size))
  if succeeded then return load(home:read ".outcome")() end
  return { fault = ("%s %d: %s"):format(how, code, (home:read ".stderr" or ""):sub(-2000)) }
end

return trial
