local await = require "spec.support.await"
local history = require "mw.history"
local kit = require "spec.history.kit"
local mw = require "mw"
local program = require "spec.support.program"
local simulate = require "mw.simulate"
local work = require "spec.fixtures.histories.work"

local HEADER, RECORD, MOST_RECORDS = 16, 40, 200000
local FIXTURE = "spec/fixtures/histories/history-1.mwh"

local function fixture()
  local file <close> = assert(io.open(FIXTURE, "rb"))
  return file:read("a")
end

-- A program with a default pool on that history.
local function start(path, source)
  return program.start_lua('local mw = require "mw"\n' .. source,
    { env = { MW_HISTORY = path, MW_WORKERS = "1" } })
end

local function run(path, source)
  local child <close> = start(path, source)
  return child:finish()
end

local NAMED = 'print(mw.with { name = "%s" }:submit(math.abs, -7):get()); io.stdout:flush()\n'

local function knows(path, name)
  return history.open(path):forecast(require("mw.core").identify(name)) ~= nil
end

describe("a history's file", function()
  it("of format 1 is read", function()
    local bench <close> = kit.bench()
    bench.home:write("times.mwh", fixture())
    assert.same(kit.LONGEST_FIRST, bench:order(work.mapped))
    assert.same(kit.LONGEST_FIRST, bench:order(function(pool)
      return work.named(pool, function() return mw.clock() end)
    end))
    local flow = mw.workflow()
    flow:task(work.command())
    assert.near(0.5, simulate(flow, { workers = 1, history = FIXTURE }).makespan, 0.1)
  end)

  for how, ending in pairs { ends = "", exits = "os.exit(0)", fails = "error('no')" } do
    it("is saved when the program " .. how, function()
      local bench <close> = kit.bench()
      run(bench.path, NAMED:format("a") .. ending)
      assert.is_true(knows(bench.path, "a"))
    end)
  end

  it("is saved in a long run, and merged with those of other runs", function()
    local bench <close> = kit.bench()
    local long <close> =
      start(bench.path, NAMED:format("early") .. "io.read()\n" .. NAMED:format("late"))
    long:await_output("7")
    local others = {}
    for i = 1, 4 do others[i] = start(bench.path, NAMED:format(i)) end
    for _, other in ipairs(others) do
      local _ <close> = other
      assert.equal("", other:finish().stderr)
    end
    await("a save", function() return knows(bench.path, "early") end)
    long:write("\n")
    assert.equal("", long:finish().stderr)
    for _, name in ipairs { "early", "late", "1", "2", "3", "4" } do
      assert.is_true(knows(bench.path, name), name)
    end
  end)

  it("takes few records for many tiny tasks", function()
    local bench <close> = kit.bench()
    local pool = mw.pool { workers = 1, history = bench.path }
    local items = {}
    for i = 1, 100000 do items[i] = i end
    pool:map(function(i) return i end, items)
    pool:close()
    assert.is_true(#bench:read() < 1000 * RECORD)
  end)

  it("drops the least recently used records at its limit", function()
    local bench <close> = kit.bench()
    local function add(prefix, count, wanted)
      local pool <close> = mw.pool { workers = 0, history = bench.path }
      if wanted then pool._history:find("pattern", wanted) end
      for i = 1, count do pool._history:learn("pattern", prefix .. i, 1, 1) end
    end
    add("old", 2)
    add("new", MOST_RECORDS - 1, "old1")
    assert.equal(HEADER + MOST_RECORDS * RECORD, #bench:read())
    local stored = history.open(bench.path)
    assert.same({ 1, 1 }, { stored:find("pattern", "old1"), stored:find("pattern", "new1") })
    assert.is_nil((stored:find("pattern", "old2")))
  end)

  for why, text in pairs {
    ["it holds something else"] = "my notes\n",
    ["it is from a later version of mwlua"] = "mwlua history\n\2\0",
  } do
    it("is refused and left alone if " .. why, function()
      local bench <close> = kit.bench()
      bench.home:write("times.mwh", text)
      local refused = run(bench.path, NAMED:format("a"))
      assert.equal(1, refused.status)
      local message = ("cannot open history '%s': %s"):format(bench.path, why)
      assert.matches(message, refused.stderr, 1, true)
      assert.equal(text, bench:read())
    end)
  end

  it("is refused if it is a folder or the checkpoint", function()
    local bench <close> = kit.bench()
    assert.error_matches(function() mw.pool { history = bench.home.path } end, "it is a folder")
    assert.error_matches(function() mw.pool { history = bench.path, checkpoint = bench.path } end,
      "the checkpoint has that path")
  end)

  it("does not replace a file that has taken its path meanwhile", function()
    local bench <close> = kit.bench()
    local child <close> = start(bench.path,
      'mw.with {}; print("open"); io.stdout:flush(); io.read()\n' .. NAMED:format("a"))
    child:await_output("open")
    bench.home:write("times.mwh", "my notes\n")
    child:write("\n")
    assert.matches("it holds something else", child:finish().stderr)
    assert.equal("my notes\n", bench:read())
  end)

  it("loses only the records that are damaged", function()
    local bench <close> = kit.bench()
    local sound = fixture()
    bench.home:write("times.mwh",
      sound:sub(1, HEADER) .. ("x"):rep(RECORD) .. sound:sub(HEADER + 1) .. "torn")
    local first = run(bench.path, NAMED:format("a"))
    assert.same({ 0, "7\n" }, { first.status, first.stdout })
    assert.matches("is damaged", first.stderr)
    assert.equal("", run(bench.path, NAMED:format("a")).stderr)
    assert.is_true(knows(bench.path, "task 2"))
  end)

  it("costs no work if it cannot be written", function()
    local bench <close> = kit.bench()
    local done = run(bench.home:file("missing/times.mwh"), NAMED:format("a"))
    assert.same({ 0, "7\n" }, { done.status, done.stdout })
    assert.matches("^mw: cannot write history '.*': No such file or directory\n$", done.stderr)
  end)
end)
