-- The trials that every real system must pass. A system is described by:
--   name      of its launcher
--   options   for the launcher
--   queue     a command that prints a line for each job that is left
--   cancel, suspend, continue, vacate    commands, with %s for a job's id, where it has them
local await = require "spec.support.await"
local cities = require "spec.examples.cities"
local folder = require "spec.support.folder"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local uv = require "spec.support.uv"
local assert = require "luassert"

local kit = {}

function kit.shell(command)
  local run = program.run { "sh", "-c", command }
  assert(run.status == 0, command .. "\n" .. run.stderr)
  return run.stdout
end

function kit.source_of(value)
  if type(value) ~= "table" then return ("%q"):format(value) end
  local fields = {}
  for key, field in pairs(value) do
    fields[#fields + 1] = ("[%q] = %s"):format(key, kit.source_of(field))
  end
  return "{ " .. table.concat(fields, ", ") .. " }"
end

-- Starts a master in the folder. Its source finds the launcher in `launcher`.
function kit.start(system, dir, options, source, env)
  local merged = {}
  for _, each in ipairs { system.options or {}, options } do
    for name, value in pairs(each) do merged[name] = value end
  end
  local head = ('local mw = require "mw"\nlocal launcher = mw.launch.%s %s\n')
    :format(system.name, kit.source_of(merged))
  return program.start({ program.LUA, dir:write("master.lua", head .. source) },
    { cwd = dir.path, env = env })
end

-- Waits while the master lives.
function kit.await(master, what, condition)
  local ok, result = pcall(await, what, function()
    assert(not master.status, "the master has ended")
    return condition()
  end)
  return ok and result or error(("%s\n%s%s"):format(result, master.stdout, master.stderr), 2)
end

function kit.expect_nothing_left(system, dir)
  assert.equal("", kit.shell(system.queue))
  for _, path in ipairs { dir.path, uv.os_tmpdir(), uv.os_homedir() } do
    for _, name in ipairs(probe.list(path)) do
      assert(not name:find("^mw%-job") and not name:find("%.jobs$"), name .. " is left")
    end
  end
end

-- Returns the master's output.
function kit.succeed(system, dir, master)
  master:finish()
  assert(master.status == 0 and master.signal == 0, master.stdout .. master.stderr)
  kit.expect_nothing_left(system, dir)
  return master.stdout
end

-- The example's search, but while the file "hold" is there, a task that comes after the first
-- twenty writes down its job and waits.
local HELD_SEARCH = [[
local mw, search = require "mw", require "plain_search"
local function size(name)
  local file <close> = io.open(FOLDER .. name)
  return file and file:seek("end")
end
local function note(name, text)
  local file <close> = assert(io.open(FOLDER .. name, "a"))
  file:write(text)
end
return { root = search.root, explore = function(...)
  note("/begun", ".")
  if size("/begun") > 20 and size("/hold") then note("/holders", os.getenv("SPEC_JOB") .. "\n") end
  while size("/begun") > 20 and size("/hold") do mw.sleep(0.05) end
  return search.explore(...)
end }
]]

local RUN_EXAMPLE = [[
local drive = mw.drive
function mw.drive(options)
  options.launch, options.lost_after = launcher, 5
  return drive(options)
end
arg = { [0] = "./solve.lua", "in.tsp", "run.mw" }
dofile(arg[0])
]]

local Search = {}
Search.__index = Search

function kit.new_search(system, dir)
  local distances = cities.prism(1, 18)
  kit.shell(("cp examples/tsp/*.lua '%s'"):format(dir.path))
  assert(os.rename(dir:file("search.lua"), dir:file("plain_search.lua")))
  dir:write("search.lua", ("local FOLDER = %q\n"):format(dir.path) .. HELD_SEARCH)
  dir:write("in.tsp", cities.as_tsplib(distances))
  for _, name in ipairs { "hold", "holders", "begun" } do dir:write(name, "") end
  kit.shell(("chmod -R a+rwX '%s'"):format(dir.path))
  return setmetatable({ system = system, dir = dir, distances = distances }, Search)
end

function Search:start(workers)
  self.master = kit.start(self.system, self.dir,
    { workers = workers, slots = 1, preamble = 'export SPEC_JOB="$mw_job"' }, RUN_EXAMPLE)
  return self.master
end

-- The job of each task that has been held, in order. With `distinct`, each job only once.
function Search:holders(distinct)
  local jobs, seen = {}, {}
  for job in self.dir:read("holders"):gmatch("([^\n]+)\n") do
    jobs[#jobs + 1], seen[job] = not seen[job] and job or nil, distinct
  end
  return jobs
end

function Search:await_holders(count, distinct)
  return kit.await(self.master, count .. " holders of tasks", function()
    return self:holders(distinct)[count] and self:holders(distinct)
  end)
end

function Search:finish()
  assert(os.remove(self.dir:file("hold")))
  local length, words = kit.succeed(self.system, self.dir, self.master)
    :match("^length (%d+)\ntour ([%d ]+)\n$")
  local tour = {}
  for word in words:gmatch("%d+") do tour[#tour + 1] = tonumber(word) end
  local optimum = cities.optimum(self.distances)
  assert.same({ optimum, optimum }, { tonumber(length), cities.length(self.distances, tour) })
end

-- Each blow falls on a job that holds a task, and another job must take a task in its place.
function kit.disturbed_search(system)
  local dir <close> = folder.new()
  local search = kit.new_search(system, dir)
  local _ <close> = search:start(3)
  local jobs = search:await_holders(3, true)
  for i, blow in ipairs { "cancel", "suspend", "vacate" } do
    if system[blow] then
      local before = #search:holders()
      kit.shell(system[blow]:format(jobs[i]))
      search:await_holders(before + 1)
    end
  end
  kit.shell(system.continue:format(jobs[2]))
  search:finish()
end

-- With `workers` beyond what the system can run, some jobs are pending at the kill.
function kit.killed_search(system, workers, running)
  local dir <close> = folder.new()
  local search = kit.new_search(system, dir)
  local first <close> = search:start(workers)
  local jobs = search:await_holders(running, true)
  local function queued() return select(2, kit.shell(system.queue):gsub("\n", "")) end
  assert.equal(workers, queued())
  first:kill("sigkill")
  await("the pending jobs to go", function() return queued() == running end)
  local _ <close> = search:start(running)
  search:await_holders(#search:holders() + running)
  assert.same(jobs, search:holders(true))
  search:finish()
end

local NEVER_JOINS = { preamble = "exec sleep 999" }

local function await_empty_queue(system)
  await("the queue to empty", function() return kit.shell(system.queue) == "" end)
end

-- The submitting command makes its job, and then never returns.
function kit.hung_submission(system, command)
  local dir <close> = folder.new()
  local wrapper = dir:write(command, ('#!/bin/sh\n%s "$@" && : >%s && sleep 999\n')
    :format(kit.shell("command -v " .. command):match("%S+"), dir:file("submitted")))
  assert(uv.fs_chmod(wrapper, tonumber("755", 8)))
  local master <close> = kit.start(system, dir, NEVER_JOINS, [[
    local pool <close> = mw.pool { launch = launcher }
    while not io.open("submitted") do mw.sleep(0.05) end
  ]], { PATH = dir.path .. ":" .. os.getenv("PATH") })
  assert.matches("any that had reached the queue are cancelled", master:finish().stderr)
  await_empty_queue(system)
end

-- The job is left in the queue by a run whose processes are all killed. The next has no use for it.
function kit.disowned_run(system)
  local dir <close> = folder.new()
  local OPEN = 'local pool <close> = mw.pool { launch = launcher, checkpoint = "run.mw" } '
  local first <close> = kit.start(system, dir, NEVER_JOINS, OPEN .. "mw.sleep(999)")
  kit.await(first, "the record", function() return dir:read("run.mw.jobs") end)
  first:kill("sigstop")
  kit.shell(("kill -s KILL $(cat /proc/%d/task/*/children) %d"):format(first.pid, first.pid))
  first:finish()
  assert.not_equal("", kit.shell(system.queue))
  local second <close> = kit.start(system, dir, { workers = 0 }, OPEN)
  kit.succeed(system, dir, second)
end

-- Returns the reason with which the task failed.
function kit.refusal(system, options)
  local dir <close> = folder.new()
  local master <close> = kit.start(system, dir, options, [[
    local pool <close> = mw.pool { launch = launcher }
    local task = pool:submit(os.time)
    local failure = select(2, pcall(task.get, task))
    io.write(failure.kind, " ", failure.message)
  ]])
  return assert(kit.succeed(system, dir, master):match("^unschedulable (.*)"))
end

kit.HOSTILE = "a b'c\"d $(touch pwned) `touch pwned`;%j\\ \n#$ -q none\n#SBATCH -p none\né"

-- Runs two workers, from a folder and in a group with odd names. Returns what `fn` gives there.
function kit.ask_worker(system, options, fn_source)
  local dir <close> = folder.new()
  local inner = setmetatable({ path = dir:file("it's a $HOME;`x`%j,a:b\\") }, getmetatable(dir))
  assert(uv.fs_mkdir(inner.path, tonumber("755", 8)))
  options.workers, options.groups = 2, { kit.HOSTILE, 7 }
  local master <close> = kit.start(system, inner, options, ([[
    local pool <close> = mw.pool { launch = launcher }
    assert(pool:wait_for(2))
    assert(pool:with { groups = 7 }:submit(math.abs, -1):get() == 1)
    io.write(pool:with { groups = %q }:submit(%s, pool:workers()[1].job):get())
  ]]):format(kit.HOSTILE, fn_source))
  local answer = kit.succeed(system, inner, master)
  assert.is_nil(inner:read("pwned"))
  return answer
end

return kit
