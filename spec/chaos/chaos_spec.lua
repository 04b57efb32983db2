local api = require "spec.api.kit"
local await = require "spec.support.await"
local cities = require "spec.examples.cities"
local folder = require "spec.support.folder"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local remote = require "spec.remote.kit"
local uv = require "spec.support.uv"

-- Nothing may be left of it but the files that it was given or has written.
local function rehearse(dir, words, input)
  local temporary <close> = folder.new()
  local run <close> = remote.start_mw(remote.words({ "run", "--chaos" }, words),
    { cwd = dir.path, env = { TMPDIR = temporary.path } })
  if input then run:write(input) end
  run:finish()
  await("every process to end", function()
    return #probe.processes_in(temporary.path) == 0
  end)
  assert.same({}, probe.pool_folders_in(temporary.path))
  return run
end

local function rehearse_script(seed, source, input)
  local dir <close> = folder.new()
  dir:write("script.lua", 'local mw = require "mw"\n' .. source)
  return rehearse(dir, { seed, "--workers", 3, "script.lua" }, input)
end

local function faults_of(run)
  local form = "the answer is the same %(workers killed: (%d+), frozen: (%d+).*master killed: (%d+)"
  local killed, frozen, master = remote.expect(0, run).stderr:match(form)
  return { killed = tonumber(killed), frozen = tonumber(frozen), master = tonumber(master) }
end

local DRIVER = [[
  local outside = 0
  local state = mw.drive {
    checkpoint = "sum.mw", resume = "fresh", state = { sum = 0 },
    setup = function(d)
      print("from setup")
      for i = 1, 200 do d:add(i) end
    end,
    work = function(i) return i * i, mw.sleep(0.001) end,
    on_result = function(d, _, square)
      d.state.sum, outside = d.state.sum + square, outside + square
    end,
  }
]]

describe("mw run --chaos #plain", function()
  it("passes a sound script, whatever its tasks print, with the same input each time", function()
    local run = rehearse_script(1, [[
      local list = {}
      for line in io.lines() do list[#list + 1] = line end
      print(table.concat(mw.map(function(x) return x:upper(), print(x), mw.sleep(0.01) end, list)))
    ]], ("ab\n"):rep(60))
    local faults = faults_of(run)
    assert.is_true(faults.killed > 0)
    assert.same({ 1, 0 }, { faults.frozen, faults.master })
    assert.equal(("AB"):rep(60) .. "\n", run.stdout)
  end)

  for seed = 1, 3 do
    it(("catches an answer that depends on the order of results (seed %d)"):format(seed), function()
      local run = remote.expect(1, rehearse_script(seed, [[
        local list, order = {}, {}
        for i = 1, 40 do list[i] = i end
        for i in mw.with { ordered = false }:imap(function() mw.sleep(0.005) end, list) do
          order[#order + 1] = i
        end
        print(table.concat(order, " "))
      ]]))
      assert.matches("FAILED with seed " .. seed
        .. ".*differs at line 1:\n  undisturbed: .*order of results", run.stderr)
    end)
  end

  it("kills and resumes a driver, and leaves the user's checkpoint alone", function()
    local dir <close> = folder.new()
    dir:write("script.lua", 'local mw = require "mw"\n' .. DRIVER .. "print(state.sum)")
    dir:write("sum.mw", "mine")
    local run = rehearse(dir, { 2, "script.lua" })
    assert.is_true(faults_of(run).master > 0)
    assert.same({ "from setup\n2686700\n", "mine" }, { run.stdout, dir:read "sum.mw" })
  end)

  it("catches a driver that keeps its state elsewhere, even after another pool", function()
    local first = "print(#mw.pool { checkpoint = 'first.mw' }:map(math.abs, { 1, 2, 3 }))"
    local run = remote.expect(1, rehearse_script(2, first .. DRIVER .. "print(outside)"))
    assert.matches("line 3:\n  undisturbed: 2686700\n  with faults: %d+\n.*undisturbed runs agree",
      run.stderr)
  end)

  it("catches a script that fails when it loses a worker", function()
    local run = rehearse_script(1, "print(#mw.team(3, function() mw.sleep(0.5) end):get())")
    assert.matches("FAILED.*: the script exited with status 1\n", remote.expect(1, run).stderr)
  end)

  it("compares a workflow's outputs", function()
    local dir <close> = folder.new()
    dir:write("script.lua", [[
      local flow = require("mw").workflow()
      flow:task { name = "a", shell = "echo $$ > a", outputs = { "a" } }
      flow:run()
    ]])
    api.contains("the file 'a' differs",
      remote.expect(1, rehearse(dir, { 1, "script.lua" })).stderr)
  end)

  it("catches a workflow that fails only the second time", function()
    local run = rehearse_script(1, [[
      local flow, here = mw.workflow(), { HERE = require("luv").cwd() }
      flow:task { name = "a", shell = 'test ! -e "$HERE/calm"', env = here }
      flow:run()
      io.open("calm", "w"):close()
    ]])
    api.contains("a workflow has failed", remote.expect(1, run).stderr)
  end)

  it("does not hold its own delays against a task's timeout", function()
    faults_of(rehearse_script(1, [[
      local list = {}
      for i = 1, 40 do list[i] = 0.01 end
      print(mw.with { timeout = 1.2 }:map(mw.sleep, list).n)
    ]]))
  end)

  it("says when there is nothing to rehearse or to compare", function()
    api.contains("nothing was rehearsed", remote.expect(2, rehearse_script(1, "print(1)")).stderr)
    api.contains("even undisturbed", remote.expect(1, rehearse_script(1, "error()")).stderr)
    api.contains("bad --chaos", remote.expect(2, rehearse_script("x", "")).stderr)
  end)

  it("ends its runs and removes its files when it is told to stop", function()
    local dir <close> = folder.new()
    local script = dir:write("script.lua",
      "print('begun') io.flush() require('mw').map(require('mw').sleep, { 1e6 })")
    local run <close> =
      remote.start_mw({ "run", "--chaos", 1, script }, { env = { TMPDIR = dir.path } })
    run.input:close()
    run:await_output("begun")
    run:kill("sigterm")
    api.contains("interrupted", remote.expect(1, run).stderr)
    await("every process to end", function() return #probe.processes_in(dir.path) == 0 end)
    assert.is_nil(table.concat(probe.list(dir.path)):find("chaos"))
  end)

  it("does the same when nobody reads its output", function()
    local dir <close> = folder.new()
    local script = dir:write("script.lua",
      "while true do print('more') io.flush() require('mw').sleep(0.01) end")
    local run = program.run({
      "sh", "-c", '"$@" </dev/null | head -n 1', "sh", program.LUA, remote.COMMAND, "run",
      "--chaos", "1", script,
    }, { env = { TMPDIR = dir.path } })
    api.contains("interrupted", run.stderr)
    await("every process to end", function() return #probe.processes_in(dir.path) == 0 end)
    assert.is_nil(table.concat(probe.list(dir.path)):find("chaos"))
  end)

  local PUZZLE = "1 2 3 7 4 5 6 11 8 9 10 15 12 13 14 0"
  local function example(name) return assert(uv.fs_realpath("examples/" .. name)) end
  for _, words in ipairs {
    { "sweep.lua" },
    { "sor/solve.lua", 30, 3 },
    { "paths/solve.lua", 40, 3 },
    { "puzzle/solve.lua", PUZZLE },
    { "puzzle/demo.lua", "puzzles.tsv" },
    { "matrix/measure.lua", 60, 20 },
    { "tsp/solve.lua", "cities.tsp", "cities.mw" },
    { "keysearch/problem.xml" },
  } do
    it("passes on the example " .. words[1], function()
      local dir <close> = folder.new()
      local script = example(words[1])
      dir:write("puzzles.tsv", "tiles\n" .. (PUZZLE .. "\n"):rep(5))
      dir:write("cities.tsp", cities.as_tsplib(cities.prism(1, 15)))
      if script:find("%.xml$") then -- it writes beside itself
        for _, name in ipairs(probe.list(example "keysearch")) do
          uv.fs_copyfile(example("keysearch/" .. name), dir:file(name))
        end
        script = "problem.xml"
      end
      assert.is_number(faults_of(rehearse(dir, { 5, script, table.unpack(words, 2) })).killed)
    end)
  end
end)
