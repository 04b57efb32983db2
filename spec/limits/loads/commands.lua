-- Commands, their files, and workflows that run.
local kit = require "spec.limits.kit"
local mw = require "mw"

local equal, list, ONE = kit.equal, kit.list, kit.ONE_WORKER

local function names(n) return list(n, function(i) return "f" .. i end) end

local function small_files(n)
  local texts = {}
  for _, name in ipairs(names(n)) do texts[name] = name end
  return texts
end

local function run_twice(n, open)
  for _, reused in ipairs { 0, n } do
    local outcome = open():run { workers = 1, checkpoint = "checkpoint" }
    assert(outcome.ok, outcome.why)
    equal(n, outcome.stats.done)
    equal(reused, outcome.stats.reused)
  end
end

return {
  { name = "bytes that a command reads and prints", size = 6 << 20, pool = ONE,
    try = function(n, pool) equal(n, #pool:exec { "cat", input = ("x"):rep(n) }:get().stdout) end },
  { name = "bytes of a command's errors", size = 20 << 20, pool = ONE, try = function(n, pool)
    equal(1 << 20, #pool:exec { shell = ("head -c %d /dev/zero >&2"):format(n) }:get().stderr)
  end },
  { name = "arguments of a command", size = 5000, pool = ONE, try = function(n, pool)
    local future = pool:exec { "sh", "-c", "echo $#", "sh", table.unpack(list(n)) }
    equal(n, tonumber(future:get().stdout))
  end },
  { name = "input files of a command", size = 500, pool = ONE, files = small_files,
    try = function(n, pool)
      equal(n, tonumber(pool:exec { shell = "ls | wc -l", inputs = names(n) }:get().stdout))
    end },
  { name = "output files of a command", size = 500, pool = ONE, try = function(n, pool)
    pool:exec { "touch", outputs = names(n), table.unpack(names(n)) }:get()
    equal("", kit.read("f" .. n))
  end },
  { name = "files in an output folder", size = 500, pool = ONE, try = function(n, pool)
    pool:exec { shell = ("cd out && seq %d | xargs touch"):format(n), outputs = "out/" }:get()
    equal("", kit.read("out/" .. n))
  end },
  { name = "tasks of a workflow, run twice", size = 150, try = function(n)
    run_twice(n, function()
      local flow = mw.workflow()
      for i = 1, n do flow:task { command = { "echo", i }, stdout = "f" .. i } end
      return flow
    end)
  end },
  { name = "nodes of a DAG that do nothing, run twice", size = 2000,
    files = function(n)
      local links = kit.rounds(n - 1, "JOB n@ x NOOP\nPARENT n^ CHILD n@\n")
      return { ["a.dag"] = "JOB n0 x NOOP\n" .. links }
    end,
    try = function(n) run_twice(n, function() return mw.workflow.load "a.dag" end) end },
}
