local api = require "spec.api.kit"
local cjson = require "cjson"
local folder = require "spec.support.folder"
local mw = require "mw"
local program = require "spec.support.program"
local simulate = require "mw.simulate"

local function command(...) return program.run { program.LUA, "lua/bin/mw", "simulate", ... } end

local RECORDED = cjson.encode { workflow = {
  specification = {
    files = { { id = "f", sizeInBytes = 2 << 20 } },
    tasks = {
      { id = "a", outputFiles = { "f" } }, { id = "b", parents = { "a" }, inputFiles = { "f" } },
      { id = "c" },
    },
  },
  execution = { tasks = {
    { id = "a", runtimeInSeconds = 10 }, { id = "b", runtimeInSeconds = 20 },
    { id = "c", runtimeInSeconds = 0 },
  } },
} }

describe("mw simulate", function()
  it("predicts a recorded workflow, with its files", function()
    local dir <close> = folder.new()
    local file = dir:write("flow.json", RECORDED)
    local found = cjson.decode(command(file, "--workers", "2", "--json").stdout)
    assert.near(30, found.makespan, 0.1)
    assert.near(0.5, found.utilization, 0.01)
    found = cjson.decode(command(file, "--workers", "2,3", "--bandwidth", "1M", "--json").stdout)
    assert.same({ 2, 3 }, { found[1].workers, found[2].workers })
    assert.near(34, found[2].makespan, 0.1)
  end)

  it("prints a table of a sweep, and why adaptive would switch", function()
    local run = command("--tasks", "2000,24", "--seconds", "0.001,1m", "--variability", "0,1",
      "--workers", "4", "--speeds", "1,4", "--pattern", "all")
    assert.same({ 0, "" }, { run.status, run.stderr })
    assert.matches("^workers +pattern +makespan +utilization +latency +phase 1 +phase 2\n",
      run.stdout)
    assert.equal(6, select(2, run.stdout:gsub("\n +4  %l", "")))
    assert.matches("at [%d.]+ m?s, from [%l-]+ to planned, for %l.-\n +scores: planned",
      run.stdout)
  end)

  it("refuses wrong use with its cause, and status 2", function()
    local home <close> = folder.new()
    for part, words in pairs {
      ["give a workflow's file, or --tasks"] = {},
      ["no-such.json"] = { "no-such.json" },
      ["--tasks describes work"] = { "x.dag", "--tasks", "3" },
      ["bad --workers (count from 1 to 100000"] = { "--tasks", "3", "--workers", "2,0" },
      ['bad --seconds (seconds from 0 to 1e9 expected, got "x")'] = { "--tasks=3", "--seconds=x" },
      ["--seconds has 2 values, for 3 phases"] = { "--tasks", "1,2,3", "--seconds", "1,2" },
      ["mw: cannot open history 'README.md'"] = { "--tasks", "3", "--history", "README.md" },
      ["bad.dag:1: JOB lacks"] = { home:write("bad.dag", "JOB a\n") },
      ["would hardly ever end"] = { "--tasks", "3", "--lifetime", "0.01" },
    } do
      local run = command(table.unpack(words))
      assert.same({ 2, "" }, { run.status, run.stdout })
      api.contains(part, run.stderr)
    end
  end)
end)

describe("mw.simulate", function()
  it("refuses wrong arguments at the caller's line", function()
    for part, arguments in pairs {
      ["distribution or list of times expected, got nil"] = {},
      ["option 'tasks' is missing"] = { {} },
      ["item 2: seconds from 0 to 1e9 expected, got -1"] = { { 1, -1 } },
      ["item 2: seconds from 0 to 1e9 expected, got nil"] = { { 1, nil, 3 } },
      ["the list ends at item 1, but has the key 3"] = { { [1] = 1, [3] = 3 } },
      ["did you mean 'speeds'"] = { { 1 }, { speed = 2 } },
      ["'workers' belongs in the other argument"] = { { tasks = 1, workers = 2 } },
      ["'retries' is not simulated"] = { { 1 }, { retries = 2 } },
      ["has at most 0.577"] = { { tasks = 1, variability = 1, distribution = "uniform" } },
      ["list of phases"] = { { phases = {} } },
      ["bad option 'workers'"] = { { 1 }, { workers = { 1, 2 } } },
    } do
      local message = api.raised(function() return (simulate(arguments[1], arguments[2])) end)
      api.contains(part, message)
      api.contains("command_spec.lua:", message)
    end
  end)

  it("refuses a task that no host has the cores for", function()
    local flow = mw.workflow()
    flow:task { command = { "true" }, cores = 3 }
    flow:task { command = { "true" }, cores = 3 }
    assert.near(2, simulate(flow, { workers = 4 }).makespan, 0.1)
    api.contains("needs 3 cores", api.raised(simulate, flow, { workers = 4, speeds = { 1, 1 } }))
  end)
end)
