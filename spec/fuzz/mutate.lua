-- usage: mutate.lua FORMAT SECONDS [SEED] | FORMAT COUNTx [SEED] | --list
--
-- Gives a reader mutants of its seeds. Each must load, or be refused with a message that names a
-- file; within a budget of instructions and memory. A mutant that draws a new message is bred from.
-- The folder of one that fails is kept, and the same SEED leads to it again.
package.path = "./?.lua;" .. package.path
local readers = require "spec.fuzz.readers"
local folder = require "spec.support.folder"
local lfs = require "lfs"
local mutate = require "spec.fuzz.mutation"
local problem = require "mw.reading.problem"

local STRIDE, MOST_STRIDES, MOST_KIB = 100000, 10000, 512 << 10
-- A pattern that backtracks runs no instruction, so a timed run also looks at the clock.
local MOST_SECONDS = 10
local LARGEST_BRED, MOST_FAULTS = 12 << 10, 10
local INTERNAL = { "%.lua:%d+:", "attempt to ", "bad argument #", "stack overflow", "table: 0x",
  "not enough memory", "[\1-\9\11-\31\127]" }

local reader
for _, each in ipairs(readers) do
  if arg[1] == "--list" then print(each.name) end
  if arg[1] == each.name then reader = each end
end
if arg[1] == "--list" then return end
local seconds, count = tonumber(arg[2] or ""), tonumber((arg[2] or ""):match("^(%d+)x$"))
if not (reader and (seconds or count)) then
  io.stderr:write("usage: mutate.lua FORMAT SECONDS|COUNTx [SEED], with a format from --list\n")
  os.exit(2)
end
local seed = math.tointeger(arg[3] or os.time())

-- With these lower, a workflow that is merely large is refused long before it uses up the budget.
require("mw.workflow.graph").MOST_STEPS = 2000
require("mw.workflow.dagman.submit").MOST_JOBS = 200

local dir = folder.new()

-- A mutant may name any path, and finds nothing outside its folder.
local function confine(library, name)
  local open = library[name]
  library[name] = function(path, ...)
    local is_ours = path:find(dir.path, 1, true) == 1 and not path:find("/%.%.%f[/\0]")
    return open((is_ours or path:find("lua/mw/report/")) and path or dir:file("absent"), ...)
  end
end
confine(io, "open")
confine(lfs, "dir")

local wordings, wording_count, word = {}, 0, problem.word
local function note(wording)
  if not wordings[wording] then wordings[wording], wording_count = true, wording_count + 1 end
end
function problem.word(where, format, ...)
  note(format)
  return word(where, format, ...)
end

local function read_within_budget(files)
  local strides, started = 0, os.clock()
  debug.sethook(function()
    strides = strides + 1
    if strides > MOST_STRIDES then error("it does not end") end
    if collectgarbage("count") > MOST_KIB then error("it takes too much memory") end
  end, "", STRIDE)
  local ended, loaded, message = xpcall(reader.read, debug.traceback, dir, files)
  debug.sethook()
  if not ended then return false, tostring(loaded) end
  if seconds and os.clock() - started > MOST_SECONDS then return false, "it takes too long" end
  return true, not loaded and (message or "") or nil
end

-- Gives what is wrong with the reader, if anything; and whether the files have loaded.
local function try(files)
  for name, text in pairs(files) do dir:write(name, text) end
  local ended, message = read_within_budget(files)
  if not ended then return message end
  if not message then return nil, true end
  if not message:find(dir.path, 1, true) then return "the message names no file: " .. message end
  for _, pattern in ipairs(INTERNAL) do
    if message:find(pattern) then return "the message is not for users: " .. message end
  end
  return nil, false
end

local function pick(list) return list[math.random(#list)] end

local function pick_name(files)
  local names = {}
  for name in pairs(files) do names[#names + 1] = name end
  table.sort(names)
  return pick(names)
end

local function breed(stock)
  local parent, other = pick(pick { stock, reader.seeds }), pick(reader.seeds)
  local files, name = {}, pick_name(parent)
  for each, text in pairs(parent) do files[each] = text end
  files[name] = mutate(parent[name], other[name] or other[pick_name(other)])
  return files, #files[name]
end

local stock = table.move(reader.seeds, 1, #reader.seeds, 1, {})
local runs, loads, faults, fault_count = 0, 0, {}, 0
local deadline = os.time() + (seconds or math.huge)
math.randomseed(seed)
while runs < (count or math.huge) and os.time() < deadline and fault_count < MOST_FAULTS do
  runs = runs + 1
  local files, size = reader.seeds[runs], math.huge
  if not files then files, size = breed(stock) end
  local known = wording_count
  local fault, has_loaded = try(files)
  if runs == 1 and not has_loaded then fault = fault or "the first seed is refused" end
  loads = loads + (has_loaded and 1 or 0)
  if wording_count > known and size <= LARGEST_BRED then stock[#stock + 1] = files end
  local kind = fault and (fault:match("[%w_/]+%.lua:%d+") or fault:sub(1, 24))
  if fault and not faults[kind] then
    faults[kind], fault_count = true, fault_count + 1
    print(("mutant %d of seed %d, kept in %s:\n%s\n"):format(runs, seed, dir.path,
      fault:sub(1, 999)))
    dir = folder.new()
  else
    for name in pairs(files) do assert(os.remove(dir:file(name))) end
  end
end
assert(os.remove(dir.path))
print(("#%d DONE seed: %d loaded: %d messages: %d faults: %d"):format(runs, seed, loads,
  wording_count, fault_count))
os.exit(fault_count == 0)
