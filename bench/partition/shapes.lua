-- Seeded graphs of known shapes, as WfFormat's reader would give them. Each task writes one file.
local graph = require "mw.workflow.graph"

local shapes = {}

---Adds a task that takes about `seconds`, writes about `bytes`, and reads its parents' files.
---@alias mw.AddTask fun(seconds: number, bytes: number, parents: table[]): table

---@param fill fun(add: mw.AddTask)
---@param spread? number by which times and sizes vary either way; a half by default
---@return mw.Graph sealed
function shapes.build(fill, spread)
  local flow = graph.new("/")
  local function vary(value) return value * (1 + (spread or 0.5) * (2 * math.random() - 1)) end
  math.randomseed(1)
  fill(function(seconds, bytes, parents)
    local name, inputs = tostring(#flow.steps + 1), {}
    for i, parent in ipairs(parents) do
      inputs[i] = parent.output_files[1]
      flow:connect(parent.name, name)
    end
    return flow:add {
      name = name, cost = vary(seconds), input_files = inputs,
      output_files = { { name = name, bytes = vary(bytes) } },
    }
  end)
  return flow:seal()
end

---@param list any[]
---@return any[] list
local function shuffled(list)
  for i = #list, 2, -1 do
    local other = math.random(i)
    list[i], list[other] = list[other], list[i]
  end
  return list
end

---Rows of tasks. Each is listed in a random order, so that no method can lean on that.
---@param add mw.AddTask
---@param widths integer[]
---@param above fun(column: integer, row: integer): integer[] columns of the row before
local function add_rows(add, widths, above)
  local last = {}
  for number, width in ipairs(widths) do
    local row, columns = {}, {}
    for column = 1, width do columns[column] = column end
    for _, column in ipairs(shuffled(columns)) do
      local parents = {}
      for _, each in ipairs(above(column, number)) do parents[#parents + 1] = last[each] end
      row[column] = add(10, 1e7, parents)
    end
    last = row
  end
end

local function repeated(width, count)
  local widths = {}
  for i = 1, count do widths[i] = width end
  return widths
end

local function halvings(tasks)
  local widths = { tasks // 2 }
  while widths[#widths] > 1 do widths[#widths + 1] = (widths[#widths] + 1) // 2 end
  return widths
end

---Each adds about so many tasks.
---@type table<string, fun(add: mw.AddTask, tasks: integer)>
shapes.KINDS = {
  bag = function(add, tasks) add_rows(add, { tasks }, function() return {} end) end,
  chains = function(add, tasks)
    add_rows(add, repeated(tasks // 5, 5), function(column) return { column } end)
  end,
  reduction = function(add, tasks)
    add_rows(add, halvings(tasks), function(column) return { 2 * column - 1, 2 * column } end)
  end,
  spreading = function(add, tasks)
    local widths = halvings(tasks)
    table.sort(widths)
    add_rows(add, widths, function(column) return { (column + 1) // 2 } end)
  end,
  stencil = function(add, tasks)
    local width = math.floor(2 * math.sqrt(tasks))
    add_rows(add, repeated(width, tasks // width),
      function(column) return { column - 1, column, column + 1 } end)
  end,
  butterfly = function(add, tasks)
    local bits = 1
    while (bits + 2) << (bits + 1) <= tasks do bits = bits + 1 end
    add_rows(add, repeated(1 << bits, bits + 1),
      function(column, row) return { column, ((column - 1) ~ (1 << row >> 2)) + 1 } end)
  end,
  tangle = function(add, tasks)
    local width = tasks // 8
    add_rows(add, repeated(width, 8),
      function() return { math.random(width), math.random(width) } end)
  end,
}

---@param kind string
---@param tasks integer
---@param spread? number
---@return mw.Graph
function shapes.make(kind, tasks, spread)
  return shapes.build(function(add) shapes.KINDS[kind](add, tasks) end, spread)
end

return shapes
