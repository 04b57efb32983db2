-- The text formats that mutate.lua tries. Each has seeds, which are sets of files by name, and a
-- `read` that gives true, or nil and the message for the user.
require "mw"
local cjson = require "cjson"
local lfs = require "lfs"
local load = require "mw.workflow.load"
local plan = require "mw.plan"
local problem = require "mw.reading.problem"

local SEEDS = "spec/fuzz/seeds/"

local function contents(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local function files_in(folder)
  local files = {}
  for name in lfs.dir(SEEDS .. folder) do
    if not name:find("^%.") then files[name] = contents(SEEDS .. folder .. "/" .. name) end
  end
  return files
end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

-- Does all that `mw check` does.
local function workflow(name)
  return function(dir)
    local graph, message = problem.catch(load.file, dir:file(name))
    if not graph then return nil, message end
    load.missing(graph)
    local length, steps = graph:critical_path()
    assert(length >= 0 and #steps <= #graph.steps, "its critical path makes no sense")
    return true
  end
end

local function dags()
  local seeds, cases = { files_in "dagman" }, require "spec.workflow.dagman.cases"
  for _, name in ipairs(sorted_keys(cases)) do
    local files = cases[name].files
    local is_flat = not table.concat(sorted_keys(files)):find("/")
    if is_flat and files["main.dag"] then seeds[#seeds + 1] = files end
  end
  return seeds
end

local function submit_files()
  local seeds = {}
  for _, name in ipairs(sorted_keys(files_in "submit")) do
    seeds[#seeds + 1] = { ["job.sub"] = files_in("submit")[name], ["items.txt"] = "a 1\nb 2\n" }
  end
  return seeds
end

-- A DAG's check looks only at a node's first job, so this reads them all, as a run does.
local function submit(dir)
  local file = dir:file("job.sub")
  local graph = require("mw.workflow.graph").new(dir.path, file)
  return problem.catch(require("mw.workflow.dagman.submit").read, {
    shelf = require("mw.workflow.dagman.shelf").new(graph), graph = graph, folder = dir.path,
    source = file, where = file, cluster = 1, given = { job = "node" }, variables = {},
  })
end

local MATRICES = {
  ["times.txt"] = { "2 3\n1.5 2 3\n4 5e1 6\n", "2 2 0\n1,5\n2,5\n3\n4\n", "1\n2\n3\n4\n5\n6\n",
    "# a title\n  m1 m2\n1 0.5 inf\n2 7 8\n" },
  ["times.csv"] = { "task,fast,slow\na,1,2.5\n\"b, c\",3,\"1,000.5\"\n", "1,2,3\n4,5,6\n",
    "\u{FEFF}sep=;\r\nid;a;b\r\n1;1,5;2\r\n2;3;4,25\r\n", ",0,1\n0,1e-3,2\n1,3,4\n",
    "n,m1,m2\n1,2,3\n2,3,4\n3,4,5\n4,5,6\n5,6,7\n6,7,8\n7,8,9\n8,9,1\n" },
  ["times.tsv"] = { "Job Name\tA\tB\nx\t1\t2\ny\t3\t4\n" },
}
local SHAPES = { {}, {}, { machines = 2 }, { tasks = 2 }, { tasks = 2, machines = 3 } }

local function matrices()
  local seeds = {}
  for _, name in ipairs(sorted_keys(MATRICES)) do
    for _, text in ipairs(MATRICES[name]) do seeds[#seeds + 1] = { [name] = text } end
  end
  return seeds
end

-- The planner refuses rows of unequal length and times that make no sense.
local function matrix(dir, files)
  local name, text = next(files)
  local times, message = plan.load(dir:file(name), SHAPES[#text % #SHAPES + 1])
  if not times then return nil, message end
  assert(#plan.solve(times, { heuristic = "mct" }).assignment == #times)
  return true
end

-- Does all that `mw report` does.
local function log(dir)
  local file <close> = assert(io.open(dir:file("run.jsonl"), "rb"))
  local found, why = require "mw.report.read"(file, cjson)
  if not found then return nil, dir:file("run.jsonl") .. ": " .. why end
  for _, run in ipairs(found.runs) do require "mw.report.settle"(run) end
  local trace = {}
  require "mw.report.trace"(found.runs, function(...)
    table.move({ ... }, 1, select("#", ...), #trace + 1, trace)
  end)
  local decoder = cjson.new()
  decoder.decode_invalid_numbers(false)
  decoder.decode(table.concat(trace))
  return require "mw.report.page"(found.runs, found)
end

return {
  { name = "adl", read = workflow "main.adl", seeds = { files_in "adl" } },
  { name = "pss", read = workflow "main.xml",
    seeds = { files_in "pss", { ["main.xml"] = contents "examples/keysearch/problem.xml" } } },
  { name = "dagman", read = workflow "main.dag", seeds = dags() },
  { name = "submit", read = submit, seeds = submit_files() },
  { name = "wfformat", read = workflow "main.json", seeds = { files_in "wfformat" } },
  { name = "matrix", read = matrix, seeds = matrices() },
  { name = "log", read = log,
    seeds = { { ["run.jsonl"] = contents "spec/fixtures/logs/log-1.jsonl" } } },
}
