-- Reads a log's lines into its runs, and passes over what it cannot use.
local record = require "mw.report.record"
local words = require "mw.report.words"

local FORMAT, LATEST, LINES_NAMED = 1, 1e10, 5

local LABELS = { name = "string", at = "string", index = "count" }

---@param fields table<string, string> each one's sort
---@param needs? string[] those without which the line is of no use, besides `time`
local function shape(fields, needs)
  for name, sort in pairs(LABELS) do fields[name] = sort end
  fields.time = "seconds"
  return { fields = fields, needs = { "time", table.unpack(needs or {}) } }
end

local function counts()
  return shape {
    submitted = "count", done = "count", failed = "count", cancelled = "count", reused = "count",
    queued = "count", blocked = "count", workers = "count", busy = "count", missed = "count",
  }
end

local SPAN = shape({
  from = "seconds", seconds = "seconds", worker = "count", count = "count", attempt = "count",
  outcome = "string", spread = "table",
}, { "worker", "seconds" })

local SHAPES = {
  start = shape {
    format = "count", version = "string", date = "string", epoch = "seconds", host = "string",
    pid = "count", pattern = "string", objective = "string", script = "string",
    transport = "string",
  },
  worker = shape({
    worker = "count", state = "string", host = "string", pid = "count", site = "string",
    reason = "string",
  }, { "worker", "state" }),
  tasks = SPAN,
  attempt = SPAN,
  failure = shape {
    count = "count", kind = "string", message = "string", attempts = "count", traceback = "string",
    worker = "count", host = "string", replay = "string", cause = "string",
  },
  sample = counts(),
  step = shape({ parents = "table", state = "string", from = "seconds", message = "string" },
    { "name", "state" }),
  switch = shape({ from = "string", to = "string", why = "string", scores = "table" }, { "to" }),
  cancel = shape {},
  missed = shape({ seconds = "seconds" }, { "seconds" }),
  ["end"] = counts(),
}
-- These are worth having even with no time.
SHAPES.start.needs, SHAPES.failure.needs = {}, {}

local type = type

---Removes each field of the wrong sort.
---@return boolean is_usable
---@return boolean was_sound
local function vet(event, form, null)
  local fields, is_sound = form.fields, true
  for name, value in pairs(event) do
    local sort, found = fields[name], type(value)
    if sort and sort ~= found then
      local is_number = found == "number" and value >= 0
      if is_number and sort == "count" and value <= 2 ^ 53 and value // 1 == value then
        event[name] = value | 0
      elseif not (is_number and sort == "seconds" and value <= LATEST) then
        event[name], is_sound = nil, is_sound and value == null
      end
    end
  end
  local needs = form.needs
  for i = 1, #needs do
    if not event[needs[i]] then return false, false end
  end
  return true, is_sound
end

---@param numbers integer[]
---@return string such as "lines 3, 8 and 9"
local function name_lines(numbers)
  local named = table.move(numbers, 1, math.min(#numbers, LINES_NAMED), 1, {})
  if #numbers > #named then named[#named + 1] = words.count(#numbers - #named) .. " more" end
  return (#numbers == 1 and "line " or "lines ") .. words.list(named)
end

---@param first? string the first line that is not blank
---@param has_mistyped? boolean whether some line had a known event, and was of no use
---@return string
local function why_no_log(first, has_mistyped)
  if not first then return "it is empty" end
  if first:find("^\31\139") or first:find("^\40\181\47\253") or first:find("^\2537zXZ") then
    return "it is compressed; unpack it into `mw report -`"
  elseif first:find("^\255\254") or first:find("^\254\255") then
    return "it is UTF-16, and a log is UTF-8; convert it with iconv"
  elseif first:find("^%s*[{[]%s*$") then
    return "its JSON is spread over lines, and a log has one event on each"
  elseif first:find("}\r{") then
    return "its lines end in CR alone, and a log's end in LF"
  elseif first:find('^{"event"') and not first:find("}%s*$") then
    return "its only line is cut short"
  elseif has_mistyped then
    return "its events lack their fields, or have them of the wrong type"
  end
  return "no line of it is an event of mwlua; `mw run --log FILE` writes those"
end

---Whether it shows that another run has begun, whose `start` is missing.
---@param run? mw.LoggedRun
local function is_of_another(run, event)
  if not run then return true end
  if run.has_ended then return event.event == "worker" or event.event == "sample" end
  local last = event.event == "sample" and run.samples[#run.samples]
  return last and event.time < last.time and (event.submitted or 0) < last.submitted
end

---@class (private) mw.LogContents
---@field runs mw.LoggedRun[]
---@field notes string[] about lines that were passed over

---@param file file*
---@param cjson table
---@return mw.LogContents?
---@return string? problem
return function(file, cjson)
  local decoder = cjson.new()
  decoder.decode_invalid_numbers(false)
  local decode, null = decoder.decode, cjson.null
  local runs, damaged, odd, number = {}, {}, {}, 0
  local run, first, is_log, is_torn, has_mistyped
  while true do
    local line, problem = file:read("L")
    if problem then return nil, problem end
    if not line then break end
    number = number + 1
    if line:byte() == 0xef then line = line:gsub("^\239\187\191", "") end
    local is_json, event = pcall(decode, line)
    if is_json or line:find("%S") then
      first, is_torn = first or line, not is_json and line:find("^{[^\n]*$")
      local name = is_json and type(event) == "table" and event.event
      local form, is_usable, is_sound = SHAPES[name], type(name) == "string", true
      local format = name == "start" and tonumber(event.format)
      if format and format > FORMAT then
        return nil, ("line %d begins a run in format %g, and this mw reads format %d; use a newer"
          .. " mwlua"):format(number, format, FORMAT)
      end
      if form then is_usable, is_sound = vet(event, form, null) end
      if not is_usable then
        damaged[#damaged + 1], has_mistyped = number, has_mistyped or form ~= nil
      elseif form then
        if not is_sound then odd[#odd + 1] = number end
        if name == "start" or is_of_another(run, event) then
          run = record.new(#runs + 1)
          runs[#runs + 1] = run
        end
        is_log = is_log or name == "start" and event.format or event.worker or event.submitted
        record[name](run, event)
      end
    end
  end
  if not is_log then return nil, why_no_log(first, has_mistyped) end
  local notes = {}
  if is_torn then damaged[#damaged] = nil end
  if #damaged > 0 then
    notes[#notes + 1] = ("%s cannot be read, and %s left out"):format(name_lines(damaged),
      #damaged == 1 and "is" or "are")
  end
  if #odd > 0 then
    notes[#notes + 1] = ("a field of the wrong type is left out of %s"):format(name_lines(odd))
  end
  if is_torn then
    notes[#notes + 1] = ("the last line (%d) is cut short, and is left out"):format(number)
  end
  return { runs = runs, notes = notes }
end
