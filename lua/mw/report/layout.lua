-- Arranges a workflow's steps in columns by depth. In a crowd, like steps share a box.

local MOST_COLUMNS, MOST_IN_COLUMN, MOST_BOXES_IN_CROWD, MOST_FAILED_ALONE = 40, 20, 10, 4

---@class (private) mw.Box
---@field steps mw.LoggedStep[]
---@field title string
---@field state string
---@field is_critical? boolean
---@field column integer
---@field row number from the middle of its column
---@field parents table<mw.Box, boolean> true for an edge of the critical path

---Their name, with a star for each number in which they differ.
---@param steps mw.LoggedStep[]
---@return string
local function title_of(steps)
  local pattern, numbers = steps[1].name:gsub("%d+", "*"), {}
  for _, step in ipairs(steps) do
    local i = 0
    local its = step.name:gsub("%d+", function(number)
      i = i + 1
      numbers[i] = (numbers[i] or number) == number and number or "*"
      return "*"
    end)
    if its ~= pattern then return "various steps" end
  end
  local i = 0
  return (steps[1].name:gsub("%d+", function()
    i = i + 1
    return numbers[i]
  end))
end

---The critical path and the first failures never share a box with other steps.
---@param steps mw.LoggedStep[] of one column
---@param is_crowded boolean
---@return mw.LoggedStep[][]
local function share_boxes(steps, is_crowded)
  local groups, by_key, failed = {}, {}, 0
  for _, step in ipairs(steps) do
    local is_failed = step.state == "failed"
    local key ---@type any
    if is_failed then failed = failed + 1 end
    if not is_crowded or is_failed and failed <= MOST_FAILED_ALONE then
      key = step
    elseif step.is_critical then
      key = "critical " .. step.state
    else
      key = step.state .. "\0" .. step.name:gsub("%d+", "*")
      if not by_key[key] and #groups >= MOST_BOXES_IN_CROWD then key = step.state end
    end
    if not by_key[key] then
      by_key[key] = {}
      groups[#groups + 1] = by_key[key]
    end
    table.insert(by_key[key], step)
  end
  return groups
end

---Each box goes near its parents, which keeps edges from crossing.
---@param boxes mw.Box[]
local function order(boxes)
  local pull = {}
  for _, box in ipairs(boxes) do
    local sum, count = 0, 0
    for parent in pairs(box.parents) do sum, count = sum + parent.row, count + 1 end
    pull[box] = count > 0 and sum / count or 0
  end
  table.sort(boxes, function(a, b)
    if pull[a] ~= pull[b] then return pull[a] < pull[b] end
    return a.row < b.row
  end)
  for i, box in ipairs(boxes) do box.row = i - (#boxes + 1) / 2 end
end

---@param flow mw.LoggedFlow
---@return mw.Box[][] columns
---@return integer levels of the graph in each
return function(flow)
  local deepest, columns, box_of = 1, {}, {}
  for _, step in ipairs(flow.steps) do deepest = math.max(deepest, step.depth) end
  local levels = deepest <= MOST_COLUMNS and 1 or math.ceil(deepest / 6)
  for i = 1, math.ceil(deepest / levels) do columns[i] = {} end
  for _, step in ipairs(flow.steps) do
    table.insert(columns[(step.depth - 1) // levels + 1], step)
  end
  for i, steps in ipairs(columns) do
    local boxes = {}
    for row, group in ipairs(share_boxes(steps, levels > 1 or #steps > MOST_IN_COLUMN)) do
      boxes[row] = {
        steps = group, title = title_of(group), state = group[1].state,
        is_critical = group[1].is_critical, column = i, row = row, parents = {},
      }
      for _, step in ipairs(group) do box_of[step] = boxes[row] end
    end
    for _, step in ipairs(steps) do
      local edges = box_of[step].parents
      for _, parent in ipairs(step.parents) do
        local box = box_of[parent]
        if box.column < i then
          edges[box] = edges[box] or step.is_critical == true and step.via == parent
        end
      end
    end
    order(boxes)
    columns[i] = boxes
  end
  return columns, levels
end
