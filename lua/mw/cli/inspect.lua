-- `mw inspect`: what a checkpoint holds. It runs none of the code in it, and changes nothing.
local bound = require "mw.bound"
local core = require "mw.core"
local screen = require "mw.screen"
local snapshot = require "mw.checkpoint.snapshot"

local inspect = {}

---@param command table
function inspect.describe(command)
  command:summary("Show what a checkpoint holds.")
  command:description("Show what a checkpoint holds. It may be in use, and is not changed.")
  command:argument("checkpoint", "The checkpoint file.")
end

---@param contents mw.Contents
---@return table<integer, string> lines by the bound's number, each as it was last stored
local function describe_bounds(contents)
  local lines = {}
  for _, each in ipairs(contents.bounds) do
    local number, sense = bound.describe(each.name)
    lines[number] = ("%s %s, %s"):format(sense, bound.value_in(each.state),
      bound.has_witness(each.state) and "with a witness" or "with no witness")
  end
  return lines
end

---@param contents mw.Contents
---@return string[][] rows
local function rows_for(contents)
  local rows = {}
  local function add(label, text, ...) rows[#rows + 1] = { label, text:format(...) } end
  add("kind", "%s", contents.kind)
  add("format", "%d", contents.format)
  add("size", "%d bytes", contents.bytes)
  if contents.snapshot then
    local head = snapshot.unpack(contents.snapshot)
    add("run", head.finished and "finished" or "unfinished")
    add("saved", "%s", os.date("!%Y-%m-%d %H:%M:%S UTC", head.saved_at))
    add("state", "%s", screen.printable(head.preview))
    add("absorbed", "%d results", head.absorbed)
    add("open", "%d tasks", head.open)
  end
  add("results", "%d stored, in %d bytes", contents.results, contents.result_bytes)
  local bounds, numbers = describe_bounds(contents), {}
  for number in pairs(bounds) do numbers[#numbers + 1] = number end
  table.sort(numbers)
  for _, number in ipairs(numbers) do add("bound " .. number, "%s", bounds[number]) end
  if contents.torn_bytes > 0 then
    add("torn", "%d bytes at the end, which a resume drops", contents.torn_bytes)
  end
  if contents.damaged_bytes > 0 then
    add("damaged", "%d bytes, which a resume passes over", contents.damaged_bytes)
  end
  if contents.discarded > 0 then
    add("doubtful", "%d later results, which may rest on a lost bound", contents.discarded)
  end
  return rows
end

---@param arguments { checkpoint: string }
---@return integer status
function inspect.run(arguments)
  local contents, problem = core.inspect(arguments.checkpoint)
  local understood, rows = pcall(rows_for, contents)
  if not understood then
    io.stderr:write(("mw: cannot read checkpoint '%s': %s\n")
      :format(screen.printable(arguments.checkpoint), problem or rows))
    return 2
  end
  for _, row in ipairs(rows --[[@as string[][] ]]) do
    io.write(("%-9s %s\n"):format(row[1], row[2]))
  end
  return 0
end

return inspect
