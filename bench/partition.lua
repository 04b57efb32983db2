-- Compares ways of placing recorded workflows on sites, in a simulation.
-- usage: lua5.4 bench/partition.lua [--first] [--sites 4,4,4,4] [--rate MB/S] [--time] FILE ...
-- In place of a file, SHAPE:TASKS makes a graph, as in stencil:2000.
package.path = (arg[0]:match("^(.*)/bench/") or ".") .. "/?.lua;" .. package.path
local argparse = require "argparse"
local load = require "mw.workflow.load"
local partition = require "mw.workflow.partition"
local problem = require "mw.reading.problem"
local recorded = require "bench.partition.recorded"
local reversal = require "bench.partition.reversal"
local shapes = require "bench.partition.shapes"
local simulation = require "bench.partition.simulation"
local works = require "mw.workflow.partition.work"

local DRAWS = 50

local function to_workers(text)
  local workers = {}
  for word in (text .. ","):gmatch("(.-),") do
    local count = word:find("^[1-9]%d?%d?%d?$") and tonumber(word)
    if not count then return nil, "--sites takes each site's workers, such as 8,4,4" end
    workers[#workers + 1] = count
  end
  return workers
end

local function to_positive(text)
  local number = tonumber(text)
  if number and number > 0 then return number end
  return nil, ("'%s' is not a positive number"):format(text)
end

local parser = argparse("bench/partition.lua", "Compare ways of placing workflows on sites.")
parser:argument("files", "In WfFormat, or SHAPE:TASKS."):args("+")
parser:option("--sites", "The workers of each site.", "4,4,4,4", to_workers)
parser:option("--rate", "Of the link into each site, in MB/s.", "125", to_positive)
parser:option("--latency", "Of each transfer, in seconds.", "0.02", to_positive)
parser:flag("--first", "As in a first run, which knows no times, nor sizes of files not yet made.")
parser:flag("--time", "Only measure how long partitioning takes.")
local given = parser:parse()

local sites, seats = {}, {}
for i, workers in ipairs(given.sites) do
  sites[i] = { name = ("%04d"):format(i), workers = workers, speed = 1 }
  for _ = 1, workers do seats[#seats + 1] = sites[i].name end
end

---@param file string
---@return mw.Recording
local function read(file)
  local kind, tasks = file:match("^(%a+):([1-9]%d%d?%d?%d?%d?%d?)$")
  local recording, why = problem.catch(function()
    local flow = shapes.KINDS[kind] and shapes.make(kind, tonumber(tasks)) or load.file(file)
    local first = flow.steps[1]
    if not (first and first.input_files) then problem.raise(file, "it has no recorded tasks") end
    return recorded.of(flow)
  end)
  return recording or parser:error(why)
end

local function describe(file, graph)
  return ("%s: %d tasks, %d edges, %s"):format(file:match("[^/]*$"), #graph.steps,
    graph.edge_count, partition.classify(graph))
end

for _, file in ipairs(given.time and given.files or {}) do
  local recording = read(file)
  local graph, start = recording.graph, os.clock()
  partition.METHODS[partition.classify(graph)](works.of(graph, {
    cost = function(step) return recording.seconds[step] end,
    bytes = function(path) return recording.bytes[path] end,
  }), sites)
  print(("%s; %.2f s of CPU time"):format(describe(file, graph), os.clock() - start))
end
if given.time then return end

local ROWS = {
  { "random", draws = DRAWS, fixed = function() return seats[math.random(#seats)] end },
  { "any worker", fixed = function() return nil end },
  { "blocks", method = partition.METHODS.independent },
  { "subtrees", method = partition.METHODS["loosely-coupled"] },
  { "multilevel", method = partition.METHODS["tightly-coupled"] },
  { "reversal", method = reversal.divide },
  { "chosen" },
}

---@return number[] figures written bytes, those with the inputs, and the makespan
local function measure(recording, row)
  local sums, draws = { 0, 0, 0 }, row.draws or 1
  math.randomseed(1)
  for _ = 1, draws do
    local found = simulation.run(recording, {
      sites = sites, rate = given.rate * 1e6, latency = given.latency, is_first = given.first,
      method = row.method, fixed = row.fixed,
    })
    for i, value in ipairs { found.written, found.written + found.given, found.seconds } do
      sums[i] = sums[i] + value / draws
    end
  end
  return sums
end

print(("Sites of %s workers, %g MB/s, %g s; ratios to random. Method: docs/workflows.md.")
  :format(table.concat(given.sites, "+"), given.rate, given.latency))
local HEAD = ("  %-11s %12s %10s %7s %9s %9s"):format("", "MB", "seconds", "bytes", "+ inputs",
  "makespan")
local means = {}
for _, row in ipairs(ROWS) do means[row] = { 0, 0, 0 } end
for _, file in ipairs(given.files) do
  local recording, random = read(file), nil
  print(describe(file, recording.graph) .. "\n" .. HEAD)
  for _, row in ipairs(ROWS) do
    local found, ratios = measure(recording, row), {}
    random = random or found
    for i, value in ipairs(found) do
      ratios[i] = value == random[i] and 1 or value / random[i]
      means[row][i] = means[row][i] + ratios[i] / #given.files
    end
    print(("  %-11s %12.4f %10.1f %7.2f %9.2f %9.2f")
      :format(row[1], found[1] / 1e6, found[3], table.unpack(ratios)))
  end
end
print("mean of the ratios")
for _, row in ipairs(ROWS) do
  print(("  %-11s %23s %7.2f %9.2f %9.2f"):format(row[1], "", table.unpack(means[row])))
end
