-- The files that users write, in every format.
local kit = require "spec.limits.kit"
local mw = require "mw"
local plan = require "mw.plan"
local simulate = require "mw.simulate"

local equal, rounds = kit.equal, kit.rounds

local SUBMIT = "executable = /bin/echo\narguments = $(x)\noutput = $(x).out\nqueue\n"

local function one() return 1, 0 end
local function apart(n) return n, 0 end
local function joined(n) return n + 1, n end

-- `counts` gives the tasks and edges of what `write` gives.
local function workflow(name, size, file, counts, write)
  return { name = name, size = size,
    files = function(n) return { [file] = write(n), ["a.sub"] = SUBMIT } end,
    try = function(n) kit.check(file, counts(n)) end }
end

local function submit_file(name, size, write)
  return { name = "submit file: " .. name, size = size,
    files = function(n) return { ["a.dag"] = "JOB a a.sub\n", ["a.sub"] = write(n) } end,
    try = function() kit.check("a.dag", 1, 0) end }
end

local function matrix(name, size, file, write)
  return { name = name, size = size, files = function(n) return { [file] = write(n) } end,
    try = function(n) equal(n, #plan(assert(plan.load(file)), { iterations = 1 }).assignment) end }
end

local function wfformat(n)
  return '{"workflow": {"specification": {"tasks": [{"id": "t0"}\n'
    .. rounds(n, ',{"id": "t@", "parents": ["t^"], "inputFiles": ["f^"], "outputFiles": ["f@"]}\n')
    .. ']}, "execution": {"tasks": [{"id": "t0", "runtimeInSeconds": 1}\n'
    .. rounds(n, ',{"id": "t@", "runtimeInSeconds": 1}\n') .. "]}}}\n"
end

local function log(n)
  return '{"event": "start", "time": 0, "format": 1}\n'
    .. '{"event": "worker", "time": 0, "worker": 1, "state": "ready", "host": "a", "pid": 1}\n'
    .. rounds(n, '{"event": "tasks", "time": @, "from": ^, "worker": 1, "count": 1, '
      .. '"seconds": 1, "name": "task @"}\n')
end

return {
  workflow("GRID-ADL: tasks of a loop", 10000, "a.adl", joined, function(n)
    return ('ALL = ""\nforeach N in 1..%d {\n'):format(n)
      .. 'task ${N} simulate ${N} -i ${N}.in -o ${N}.out\nALL = ${ALL} + ${N}.out + ";"\n}\n'
      .. "task 0 join -i ${ALL} -o data.out\ntransient ${ALL}\n"
  end),
  workflow("GRID-ADL: lines of a chain", 5000, "a.adl", joined, function(n)
    return "task 0 p -o f0\n" .. rounds(n, "task @ p -i f^ -o f@\n")
  end),
  { name = "GRID-ADL: tasks with a submit file", size = 2000,
    files = function(n)
      return { ["a.adl"] = ("foreach N in 1..%d { task ${N} a.sub -o ${N} }\n"):format(n),
        ["a.sub"] = "executable = /bin/echo\nqueue\n" }
    end,
    try = function(n) kit.check("a.adl", n, 0) end },
  workflow("GRID-ADL: outputs in a folder that is read", 5000, "a.adl", joined, function(n)
    return ("foreach N in 1..%d { task ${N} p -o d/${N} }\ntask 0 p -i d\n"):format(n)
  end),
  workflow("GRID-ADL: outputs of one task", 5000, "a.adl", one, function(n)
    return "task 0 p -i" .. rounds(n, " in/@") .. " -o" .. rounds(n, " out/@") .. "\n"
  end),
  workflow("GRID-ADL: rounds that lengthen a variable", 100000, "a.adl", one, function(n)
    return ('A = ""\nforeach N in 1..%d { A = ${A} + x }\ntask 0 p ${A}\n'):format(n)
  end),
  workflow("GRID-ADL: bytes of a word", 100000, "a.adl", one, function(n)
    return "task 0 p -o " .. ("x"):rep(n) .. " -i " .. ("d/"):rep(n // 1000) .. "f\n"
  end),
  workflow("DAG: nodes of a chain, with VARS", 10000, "a.dag", joined, function(n)
    return "JOB n0 a.sub\n" .. rounds(n, 'JOB n@ a.sub\nVARS n@ x="@"\nPARENT n^ CHILD n@\n')
  end),
  workflow("DAG: parents of one node", 3000, "a.dag", joined, function(n)
    return rounds(n, "JOB n@ a.sub\n") .. "JOB z a.sub\nPARENT" .. rounds(n, " n@") .. " CHILD z\n"
  end),
  workflow("DAG: inline descriptions, with scripts", 2000, "a.dag", apart, function(n)
    return rounds(n, "JOB n@ {\nexecutable = /bin/echo\narguments = @\n}\nSCRIPT POST n@ p $JOB\n")
  end),
  { name = "DAG: splices", size = 2000,
    files = function(n)
      return { ["a.dag"] = rounds(n, "SPLICE s@ b.dag\n"), ["b.dag"] = "JOB a a.sub\n",
        ["a.sub"] = SUBMIT }
    end,
    try = function(n) kit.check("a.dag", n, 0) end },
  submit_file("keys", 10000, function(n) return rounds(n, "k@ = $(k^)\n") .. SUBMIT end),
  submit_file("items of a queue", 10000, function(n)
    return "executable = /bin/echo\nqueue x from (\n" .. rounds(n, "item@\n") .. ")\n"
  end),
  submit_file("queue statements", 2000, function(n)
    return "executable = /bin/echo\n" .. rounds(n, "k@ = @\narguments = $(k@)\nqueue\n")
  end),
  submit_file("input files", 5000, function(n)
    return "should_transfer_files = YES\ntransfer_input_files = f" .. rounds(n, ", f@") .. "\n"
      .. SUBMIT
  end),
  workflow("PSS: tasks", 5000, "a.xml", joined, function(n)
    local task = "<task><taskid>t@</taskid><taskexecutioncommand>p</taskexecutioncommand>"
    return "<problem><tasks>" .. task:gsub("@", 0) .. "</task>\n"
      .. rounds(n, task .. "<dependencies><do>t^</do></dependencies></task>\n")
      .. "</tasks></problem>\n"
  end),
  workflow("WfFormat: tasks", 5000, "a.json", joined, wfformat),
  { name = "WfFormat: tasks, drawn and simulated", size = 3000,
    files = function(n) return { ["a.json"] = wfformat(n) } end,
    try = function(n)
      equal(n, select(2, kit.mw("graph", "a.json"):gsub("%->", "")))
      assert(simulate("a.json", { workers = 4 }).makespan > n)
    end },
  { name = "tasks of a workflow in Lua, simulated", size = 3000, try = function(n)
    local flow = mw.workflow()
    for i = 1, n do flow:task { command = { "p" }, after = i > 1 and i // 2 or nil } end
    assert(simulate(flow, { workers = 4 }).makespan > n / 4)
  end },
  { name = "simulated tasks", size = 30000, try = function(n)
    assert(simulate({ tasks = n, variability = 0.5 }, { workers = 100 }).makespan > n / 200)
  end },
  matrix("matrix: rows of Braun's form", 2000, "a.0", function(n)
    return n .. " 16\n" .. rounds(16 * n, "@.5\n")
  end),
  matrix("matrix: rows of CSV, with labels", 2000, "a.csv", function(n)
    return "task" .. rounds(16, ",m@") .. "\n" .. rounds(n, '"t @"' .. (",@.5"):rep(16) .. "\n")
  end),
  { name = "matrix: columns of CSV", size = 2000,
    files = function(n) return { ["a.csv"] = ("1" .. rounds(n - 1, ",@.5") .. "\n"):rep(16) } end,
    try = function(n)
      local times = assert(plan.load "a.csv")
      equal(n, #times[16])
      equal(16, #plan(times, { iterations = 1 }).assignment)
    end },
  { name = "lines of a log", size = 10000, files = function(n) return { log = log(n) } end,
    try = function(n)
      kit.mw("report", "log", "-o", "page.html")
      assert(kit.read("page.html"):gsub(",", ""):find(n))
    end },
}
