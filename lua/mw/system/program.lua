-- Running other programs, with no shell. A wait for one lets the other chores run.
local core = require "mw.core"
local loop = require "mw.system.loop"

local program = {}

local TIME_LIMIT, MOST_OUTPUT = 120, 256 << 20
local TIME_UNWANTED, GLANCE = 5, 0.1
-- Both ends of a text, with a sentence before them, must fit in the master's 2,048 bytes.
local MOST_LINES, MOST_BYTES = 10, 900
-- A pipe holds this many reads at most. More can come only from what an ended program left behind.
local LAST_READS = 16

---Those that are not blank. A terminal will not obey them.
---@param text string
---@return string[]
local function lines_of(text)
  local lines = {}
  for line in text:gmatch("[^\r\n]+") do
    if line:find("%S") then lines[#lines + 1] = line:gsub("\t", " "):gsub("%c", "?") end
  end
  return lines
end

---@param text string
---@return string[]
local function head_of(text)
  return table.move(lines_of(text:sub(1, MOST_BYTES)), 1, MOST_LINES, 1, {})
end

---@param text string
---@return string[]
local function tail_of(text)
  local lines = lines_of(text:sub(-MOST_BYTES))
  return table.move(lines, math.max(1, #lines - MOST_LINES + 1), #lines, 1, {})
end

---@param lines string[]
---@return string
local function quote(lines)
  if #lines <= 1 then return lines[1] and ": " .. lines[1] or "" end
  return ":\n  " .. table.concat(lines, "\n  ")
end

---The start of what a program wrote, to follow a sentence of ours.
---@param text string
---@return string
function program.first_words(text) return quote(head_of(text)) end

---The same of its end.
---@param text string
---@return string
function program.last_words(text) return quote(tail_of(text)) end

---The same of both ends.
---@param text string
---@return string
function program.outer_words(text)
  local all = #text <= 2 * MOST_BYTES and lines_of(text)
  if all and #all <= 2 * MOST_LINES then return quote(all) end
  local half = #text // 2
  return quote(program.words(head_of(text:sub(1, math.max(half, #text - MOST_BYTES))), "...",
    tail_of(text:sub(math.min(half, MOST_BYTES) + 1))))
end

---@param words string[]
---@param folder? string where it runs
---@return mw.Program
function program.start(words, folder)
  local before = folder and core.current_folder()
  local child, problem
  if folder then problem = select(2, core.system.enter_folder(folder)) end
  if not problem then child, problem = core.system.start(words) end
  if before then core.system.enter_folder(before) end
  return child or error("cannot run " .. problem, 0)
end

---Passes on what the program has written since the last call, and tells whether it has ended.
---@param child mw.Program
---@param take fun(output: string, errors: string)
---@return boolean? succeeded
---@return string? how
function program.tend(child, take)
  local succeeded, how = child:collect()
  for _ = 1, how and LAST_READS or 1 do
    local output, errors = child:read()
    if output == "" and errors == "" then break end
    take(output, errors)
  end
  if how then child:kill() end
  return succeeded, how
end

---@class (private) mw.Invocation
---@field [integer] string the words
---@field input? string
---@field folder? string
---@field seconds? number after which it is killed
---@field is_unwanted? fun(): boolean? once this holds, it has only a few seconds more

---@class (private) mw.Ending
---@field ok boolean
---@field how string
---@field output string
---@field errors string
---@field was_killed boolean by us, so what it did is not known

---Raises an error only if the program cannot be started.
---@param call mw.Invocation
---@return mw.Ending
function program.try(call)
  local child, input, sent = program.start(call, call.folder), call.input or "", 0
  local seconds = call.seconds or TIME_LIMIT
  local began, output, errors, size = core.clock(), {}, {}, 0
  local deadline = began + seconds
  local function take(more_output, more_errors)
    output[#output + 1], errors[#errors + 1] = more_output, more_errors
    size = size + #more_output + #more_errors
  end
  local ok, how
  repeat
    if sent < #input then sent = child:write(input, sent) end
    if sent == #input then child:end_input() end
    if call.is_unwanted and call.is_unwanted() and core.clock() + TIME_UNWANTED < deadline then
      deadline = core.clock() + TIME_UNWANTED
      seconds = (deadline - began) // 1
    end
    loop.wait(math.min(deadline - core.clock(), call.is_unwanted and GLANCE or math.huge), child)
    ok, how = program.tend(child, take)
    how = how or size > MOST_OUTPUT and ("wrote more than %d MiB"):format(MOST_OUTPUT >> 20)
      or core.clock() >= deadline and ("did not finish in %g s"):format(seconds)
  until how
  child:kill()
  return {
    ok = ok == true, how = how, output = table.concat(output), errors = table.concat(errors),
    was_killed = ok == nil,
  }
end

---Raises an error that tells how the program ended, and what it said.
---@param name string
---@param ending mw.Ending
function program.blame(name, ending)
  local said = ending.errors:find("%S") and ending.errors or ending.output
  error(("%s %s%s"):format(name, ending.how, program.last_words(said)), 0)
end

---Returns the program's output, or raises an error unless it succeeds.
---@param call mw.Invocation
---@return string
function program.run(call)
  local ending = program.try(call)
  if not ending.ok then program.blame(call[1], ending) end
  return ending.output
end

---One list from words and lists of words.
---@param ... string|string[]
---@return mw.Invocation
function program.words(...)
  local words = {}
  for _, part in ipairs { ... } do
    if type(part) == "string" then part = { part } end
    table.move(part, 1, #part, #words + 1, words)
  end
  return words
end

return program
