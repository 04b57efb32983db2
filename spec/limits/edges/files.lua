-- The limits of the other files, of matrices and of simulations.
local kit = require "spec.limits.kit"
local plan = require "mw.plan"
local simulate = require "mw.simulate"

local equal, rounds = kit.equal, kit.rounds

local TASK = "<task><taskid>@</taskid><taskexecutioncommand>p</taskexecutioncommand></task>\n"

local function pss(tasks, more)
  local text = "<problem><tasks>" .. rounds(tasks, TASK) .. "</tasks>" .. more .. "</problem>"
  return { ["a.xml"] = text }
end

local function simulated(name, limit, refusal, run, is_heavy, cap)
  return { name = "simulated " .. name, limit = limit, far = math.maxinteger, refusal = refusal,
    is_heavy = is_heavy, cap = cap, try = function(n) assert(run(n).makespan > 0) end }
end

return {
  { name = "a workflow's file", limit = 256 << 20, far = 1 << 40, is_heavy = true, cap = 1200,
    refusal = "it exceeds the limit of 256 MiB",
    try = function(n)
      local file, start = assert(io.open("a.adl", "w")), "task t p\n#"
      -- Past the limit it is a hole, which takes no room on the disk.
      file:write(start, ("x"):rep(n == 256 << 20 and n - #start - 1 or 0)):seek("set", n - 1)
      assert(file:write("\n"):close())
      kit.check("a.adl", 1, 0)
    end },
  { name = "PSS: tags within tags", limit = 100, far = 1000000,
    refusal = "the tags exceed the limit of 100",
    files = function(n) return pss(1, ("<x>"):rep(n - 1) .. ("</x>"):rep(n - 1)) end,
    try = function() kit.check("a.xml", 1, 0) end },
  { name = "PSS: tasks", limit = 1000, past = 1000001, far = 2000000, is_heavy = true,
    cap = 400, far_cap = 700, refusal = "a.xml:1000001: the workflow exceeds the limit of 1000000",
    files = function(n) return pss(n, "") end, try = function(n) kit.check("a.xml", n, 0) end },
  { name = "WfFormat: tasks", limit = 1000, past = 1000001, far = 2000000, is_heavy = true,
    cap = 256, far_cap = 300, refusal = "a.json:1000001: the workflow exceeds the limit of 1000000",
    files = function(n)
      local tasks = rounds(n, '{"id": "@", "parents": []},\n'):sub(1, -3)
      return { ["a.json"] = '{"workflow": {"specification": {"tasks": [' .. tasks .. "]}}}" }
    end,
    try = function(n) kit.check("a.json", n, 0) end },
  { name = "WfFormat: lists within lists", limit = 1000, far = 1000000,
    refusal = "too many nested data structures (1001)",
    files = function(n)
      return { ["a.json"] = '{"workflow": {"specification": {"tasks": [{"id": "a"}]}}, "x": '
        .. ("["):rep(n - 1) .. ("]"):rep(n - 1) .. "}" }
    end,
    try = function() kit.check("a.json", 1, 0) end },
  { name = "a time in a matrix", limit = 90, far = 308, refusal = "from 0 to 1e+90",
    try = function(n) equal(1e90, plan({ { tonumber("1e" .. n) } }).makespan) end },
  { name = "the times of a matrix", limit = 1 << 18, far = 1 << 21, is_heavy = true, cap = 6000,
    refusal = "it exceeds the limit of 268435456 times",
    try = function(n)
      local row = kit.list(1024, function() return 1 end)
      equal(n / 1024, plan(kit.list(n, function() return row end), { heuristic = "mct" }).makespan)
    end },
  simulated("tasks", 5000000, "5000000",
    function(n) return simulate({ tasks = n }, { workers = 2 }) end, true, 2000),
  simulated("workers", 100000, "100000", function(n) return simulate({ 1 }, { workers = n }) end,
    true, 500),
  simulated("seconds", 1000000000, "1e9", function(n) return simulate({ n }, { workers = 1 }) end),
  simulated("speed", 1000, "1000",
    function(n) return simulate({ 1 }, { workers = 1, speeds = n }) end),
  simulated("variability", 10, "10",
    function(n) return simulate { tasks = 9, variability = n } end),
}
