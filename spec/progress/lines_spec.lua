local api = require "spec.api.kit"
local folder = require "spec.support.folder"
local mw = require "mw"
local program = require "spec.support.program"
local remote = require "spec.remote.kit"

local gauge = require "mw.progress.gauge"
local line = require "mw.progress.line"
local screen = require "mw.screen"

local GATED = [[
  require("mw").with { name = "a\27[2Jb" }:map(function(i)
    while i > 1 and not io.open("gate") do require("mw").sleep(0.01) end
  end, { 1, 2 })
]]

describe("progress with no terminal", function()
  it("is a plain line now and then under `mw run`, and nothing otherwise", function()
    local dir <close> = folder.new()
    local script, options =
      dir:write("a.lua", GATED), { cwd = dir.path, env = { MW_PROGRESS = false } }
    local bare <close> = program.start({ program.LUA, script }, options)
    local quiet <close> = remote.start_mw({ "run", "--no-progress", script }, options)
    local run <close> = remote.start_mw({ "run", script }, options)
    remote.await_message(run, "\n")
    dir:write("gate", "")
    assert.matches("^mw: a\\027%[2Jb: 1/2, 50%%, %S+, %w+ left, %d+ workers?\n",
      remote.expect(0, run).stderr)
    assert.same({ "", "" }, { remote.expect(0, bare).stderr, remote.expect(0, quiet).stderr })
  end)

  it("ends in a line when it is asked for, but not within a task", function()
    local _, errors = api.script [[
      mw.with { progress = true, keep_going = true }:map(function(i)
        return assert(i > 1) and mw.with { progress = true }:map(math.abs, { 1 })
      end, { 1, 2, 3 })
      mw.drive { progress = true, setup = function(d) d:add(1) end, work = math.abs }
    ]]
    assert.matches("mw: map: 2/3, 100%%, [^\n]*took %w+, %d+ workers?, 1 failed\n", errors)
    assert.matches("\nmw: driver: 1/1, 100%%[^\n]*\n$", errors)
    assert.is_nil(errors:find("map: %d/1,"))
  end)

  it("is refused a value that is no boolean", function()
    api.contains("bad option 'progress'", api.raised(mw.with, { progress = "yes" }))
    local run = program.run_lua("require('mw').map(print, {})", { env = { MW_PROGRESS = "maybe" } })
    api.contains("bad MW_PROGRESS or --progress (1 or 0 expected", run.stderr)
  end)
end)

describe("the rate", function()
  it("follows a run that slows down, and outlasts a long task", function()
    local points, rate = { { time = 0, ended = 0 } }, nil
    for second = 1, 400 do
      rate = gauge.rate(points, second, second <= 100 and 100 * second or 9900 + second)
    end
    assert.near(1, rate, 0.01)
    points = { { time = 0, ended = 0 } }
    for second = 1, 1000 do rate = gauge.rate(points, second, second // 300) end
    assert.near(3 / 1000, rate, 1e-9)
  end)
end)

describe("a line of progress", function()
  it("fits any width", function()
    local seen = {
      kind = "map", name = ("日本\t"):rep(20), done = 123456789, failed = 12, total = 987654321,
      seconds = 1e6, rate = 1e-5, left = 1e15, workers = 0, best = -1 / 3, gap = 1e9,
    }
    for columns = 1, 200 do
      local text = line.fitted(seen, columns, screen.plain)
      assert.is_true(screen.width(text) <= columns and #text > 0, text)
    end
  end)
end)
