-- MW_SPEC_KILLS is the number of kills for each workload, and MW_SPEC_SEED chooses their moments.
local cities = require "spec.examples.cities"
local desk = require "spec.checkpoint.desk"
local uv = require "spec.support.uv"

local GIVEN_KILLS = tonumber(os.getenv("MW_SPEC_KILLS"))
local KILLS, SEED = GIVEN_KILLS or 21, tonumber(os.getenv("MW_SPEC_SEED")) or 1

-- A pool's script calls `in_callback`; a driver's gets there after `on_result` has done its work.
local KILL_IN_CALLBACK = [[
  local left, drive = %d, mw.drive
  function in_callback() left = left - 1; if left == 0 then die() end end
  function mw.drive(options)
    local on_result = options.on_result
    function options.on_result(...) on_result(...); in_callback() end
    options.workers, options.checkpoint_every = 2, { tasks = 7 }
    return drive(options)
  end]]

local function lines(count, line_of)
  local list = {}
  for i = 1, count do list[i] = line_of(i) end
  return table.concat(list, "\n")
end

local function exactly(answer)
  return function(output) assert.equal(answer, output) end
end

local WORKLOADS = {}

WORKLOADS[1] = {
  name = "map",
  results = 160,
  source = [[
    local pool <close> = mw.pool { workers = 2, checkpoint = "run.mw" }
    local function square(x) mw.sleep(0.0002); return { square = x * x, of = x } end
    local items = {}
    for i = 1, 80 do items[i] = i % 50 end
    for _, result in ipairs(pool:map(square, items)) do print(result.square); in_callback() end
    for _, result in pool:imap(square, items) do print(result.square); in_callback() end
    assert(pool:stats().done == 160)]],
  check = exactly(lines(160, function(i)
    local item = ((i - 1) % 80 + 1) % 50
    return item * item
  end)),
}

WORKLOADS[2] = {
  name = "chains of futures",
  results = 126,
  source = [[
    local pool <close> = mw.pool { workers = 2, checkpoint = "run.mw" }
    local function step(list, n) mw.sleep(0.0002); return { list[1] * 3 % 1000003 + n } end
    local sums = {}
    for chain = 1, 6 do
      local link = { chain % 5 }
      for n = 1, 20 do
        link = pool:submit(step, link, n)
        link:on_done(in_callback)
      end
      sums[chain] = pool:submit(function(a, b) return a[1] + b end, link, sums[chain - 1] or 0)
    end
    for _, sum in ipairs(sums) do print(sum:get()) end
    assert(pool:stats().done == 126)]],
  check = exactly(lines(6, function(last)
    local sum = 0
    for chain = 1, last do
      local value = chain % 5
      for n = 1, 20 do value = value * 3 % 1000003 + n end
      sum = sum + value
    end
    return sum
  end)),
}

-- Each of two cycles unfolds Fibonacci's recursion, in which most tasks have equals.
WORKLOADS[3] = {
  name = "a driver whose tasks spawn tasks",
  source = [[
    local state, stats = mw.drive {
      workers = 2, checkpoint = "run.mw", state = { seen = {}, leaves = 0, cycles = 0 },
      setup = function(d) d:add { n = 9 } end,
      work = function(task)
        mw.sleep(0.0002)
        return task.n > 2 and { task.n - 1, task.n - 2 } or {}
      end,
      on_result = function(d, task, children)
        d.state.seen[task.n] = (d.state.seen[task.n] or 0) + 1
        if #children == 0 then d.state.leaves = d.state.leaves + 1 end
        for _, n in ipairs(children) do d:add { n = n } end
      end,
      on_cycle = function(d)
        d.state.cycles = d.state.cycles + 1
        if d.state.cycles == 1 then d:add { n = 9 } end
      end,
    }
    print(table.concat(state.seen, " "), state.leaves, state.cycles, stats.done, stats.submitted)]],
  check = exactly("26 42 26 16 10 6 4 2 2\t68\t2\t134\t134"),
}

-- These take some forty tasks, and the first guess is not the best tour.
local distances = cities.prism(3, 15)
local optimum = cities.optimum(distances)

WORKLOADS[4] = {
  name = "the TSP example",
  script = uv.fs_realpath("examples/tsp/solve.lua"),
  args = { "cities.tsp", "run.mw" },
  files = { ["cities.tsp"] = cities.as_tsplib(distances) },
  check = function(output)
    local tour, seen = {}, {}
    for city in output:match("tour (.*)"):gmatch("%d+") do
      assert.is_nil(seen[city])
      seen[city], tour[#tour + 1] = true, tonumber(city)
    end
    assert.same({ #distances, optimum, optimum },
      { #tour, cities.length(distances, tour), tonumber(output:match("length (%d+)")) })
  end,
}

local Trial = {}
Trial.__index = Trial

function Trial:options(countdown, fault)
  return { name = self.workload.script, args = self.workload.args, fault = fault,
    prelude = KILL_IN_CALLBACK:format(countdown or 0) }
end

-- Checks a run that came to its end, and clears the way for the next.
function Trial:conclude(run)
  assert(run.status == 0 and run.signal == 0, run.stderr)
  self.workload.check((run.stdout:gsub("\n$", "")))
  local contents = self.desk:contents()
  assert.same({ self.workload.results or 0, 0, 0 },
    { contents.results, contents.torn_bytes, contents.damaged_bytes })
  assert.is_nil(self.desk:read("run.mw.rewriting"))
  assert(os.remove(self.desk:path()))
end

function Trial:run(countdown, fault)
  return self.desk:run(self.workload.source, self:options(countdown, fault))
end

-- Leaves a checkpoint that has something to resume from.
function Trial:ensure_progress()
  if #(self.desk:read() or "") > 100 then return end
  assert.equal(9, self:run(3).signal)
end

function Trial:with_fault(name, number)
  local run = self:run(nil, ("%s %d"):format(name, number))
  if run.signal == 9 then assert.matches("fault: " .. name, run.stderr, 1, true) end
  return run
end

-- A pool's checkpoint is rewritten only to repair it.
function Trial:in_compaction(name, number, for_pool)
  if not self.workload.results then return self:with_fault(name, number) end
  self:ensure_progress()
  if self.desk:contents().damaged_bytes == 0 then self.desk:alter(desk.HEADER + 10) end
  return self:with_fault(name, for_pool)
end

-- Each returns a run, which may have ended before its moment came. `haste` then doubles.
local ANYWHERE = {
  { "in a callback", function(trial, haste) return trial:run(math.random(1 + 40 // haste)) end },
  { "at any time", function(trial, haste)
    local child <close> = trial.desk:start(trial.workload.source, trial:options())
    uv.sleep(math.random(0, trial.milliseconds // haste))
    child:kill("sigkill")
    return child:finish()
  end },
}

local ON_THE_DISK = {
  { "in a write", function(trial, haste)
    return trial:with_fault("cut-journal", math.random(1 + 1500 // haste))
  end },
  { "in a rewrite", function(trial, haste)
    local run = trial:in_compaction("cut-draft", math.random(1 + 2000 // haste), math.random(30))
    if run.signal == 9 then assert.is_string(trial.desk:read("run.mw.rewriting")) end
    return run
  end },
  { "before a rename", function(trial, haste)
    return trial:in_compaction("before-rename", math.random(1 + 3 // haste), 1)
  end },
  { "after a rename", function(trial, haste)
    return trial:in_compaction("after-rename", math.random(1 + 3 // haste), 1)
  end },
  { "in a resume", function(trial)
    trial:ensure_progress()
    return trial:with_fault("read", 1)
  end },
}

function Trial:kill(moment)
  for attempt = 0, 20 do
    local run = moment(self, 1 << attempt)
    if run.signal == 9 then return end
    self:conclude(run)
  end
  error("the moment never came")
end

local function withstand(workload, moments)
  local place <close> = desk.new()
  local trial = setmetatable({ desk = place, workload = workload }, Trial)
  for name, text in pairs(workload.files or {}) do place:write(name, text) end
  local start = uv.hrtime()
  trial:conclude(trial:run())
  trial.milliseconds = math.ceil((uv.hrtime() - start) / 1e6)
  math.randomseed(SEED)
  local plan = {}
  for i = 1, math.ceil(KILLS * #moments / (#ANYWHERE + #ON_THE_DISK)) do
    table.insert(plan, math.random(i), moments[i % #moments + 1])
  end
  local counts = {}
  for i, moment in ipairs(plan) do
    trial:kill(moment[2])
    counts[moment[1]] = (counts[moment[1]] or 0) + 1
    if i == #plan or math.random(4) == 1 then trial:conclude(trial:run()) end
  end
  for _, moment in ipairs(moments) do
    assert(counts[moment[1]], "too few kills for one " .. moment[1])
    local report = ("%s: %d kills %s"):format(workload.name, counts[moment[1]], moment[1])
    if GIVEN_KILLS then print(report) end
  end
end

for _, workload in ipairs(WORKLOADS) do
  describe(("%s, with seed %d, ends in the undisturbed answer"):format(workload.name, SEED),
    function()
      it("after kills in callbacks and at any time", function() withstand(workload, ANYWHERE) end)

      it("after kills in writes, compactions and resumes #plain", function()
        withstand(workload, ON_THE_DISK)
      end)
    end)
end
