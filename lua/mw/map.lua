-- `map` and `imap`: feeding a stream no faster than its results are taken.
local check = require "mw.check"
local core = require "mw.core"
local heed_cancel = require("mw.failure").heed_cancel
local progress = require "mw.progress"

local map = {}

-- At most this many items are under way at once, and fewer if, going by those so far, they and
-- their results would take more than this many bytes.
local MOST_ITEMS, MOST_BYTES = 1 << 17, 64 << 20
local CHUNK_ITEMS, CHUNK_BYTES = 8192, 1 << 20
-- A slow iterator is read for no longer than this before results are looked at.
local READING_TIME = 0.01

---@param list any
---@param verb string
---@return integer
local function length_of(list, verb)
  local is_list = type(list) == "table"
    or (type(list) == "userdata" and check.has_metamethod(list, "__len"))
  if verb == "map" and type(list) == "function" then
    core.blame("bad argument #2 to 'map' (list expected, got function; 'imap' takes an iterator)")
  end
  check.argument(is_list, 2, verb, verb == "map" and "list" or "list or iterator", list)
  local length = type(list) == "table" and check.whole(rawget(list, "n"), 0) or #list
  check.argument(check.whole(length, 0), 2, verb, "list with a whole length", length)
  local is_plain = type(list) == "table" and not getmetatable(list)
  if length == 0 and is_plain and not list.n and next(list) then
    core.blame(("bad argument #2 to '%s' (list expected, got a table with key %s and no items)")
      :format(verb, check.show((next(list)))))
  end
  return math.tointeger(length) --[[@as integer]]
end

---@param view mw.View
---@param verb string
---@param fn function
---@param list? any[]
---@return mw.Stream
local function open_stream(view, verb, fn, list)
  local pool = type(view) == "table" and rawget(view, "_pool")
  if not pool or not next(pool._unsettled) then return core.stream(view, verb, fn) end
  local _ <close> = setmetatable({}, { __close = function() pool._mapped = nil end })
  pool._mapped = list
  return (core.stream(view, verb, fn))
end

---@class (private) mw.Tally
---@field total? integer
---@field fed integer
---@field received integer
---@field failed integer

---@param view mw.View
---@param verb "map"|"imap"
---@param stream mw.Stream
---@param tally mw.Tally
---@return mw.Meter
local function begin_meter(view, verb, stream, tally)
  return progress.begin(view._pool, view._options.progress, function()
    return {
      kind = verb, name = view._options.name, at = stream:origin(), total = tally.total,
      done = tally.received - tally.failed, failed = tally.failed,
      unread = tally.total and tally.total - tally.fed,
    }
  end)
end

---Takes what has come. A run that has been cancelled does not keep going.
---@param tally mw.Tally
---@param count integer
---@param failures integer
local function take_in(tally, count, failures)
  tally.received, tally.failed = tally.received + count, tally.failed + failures
  if failures > 0 then heed_cancel() end
  progress.tick()
end

---How many items may be under way, if each takes `bytes`. Always enough for every worker.
---@param view mw.View
---@param bytes number
---@return integer
local function window(view, bytes)
  local affordable = math.min(MOST_ITEMS, MOST_BYTES // math.ceil(bytes + 1))
  return math.max(2 * view._pool._most + 1, affordable)
end

---@param view mw.View
---@param fn function
---@param list any[]
---@param extra any
---@return any[] results
---@return table<integer, mw.Failure>? failures
function map.all(view, fn, list, extra)
  local stream <close> = open_stream(view, "map", fn, list)
  local length, keep_going = length_of(list, "map"), view._options.keep_going
  -- The list may come from a call that returns more, such as another `map` and its failures.
  if type(extra) == "table" and type(next(extra)) == "string" then
    core.blame("bad argument #3 to 'map' (it takes two; give options by 'with')")
  end
  local tally, fed_bytes = { total = length, fed = 0, received = 0, failed = 0 }, 0
  local _ <close> = begin_meter(view, "map", stream, tally)
  local function feed()
    local fed = tally.fed
    if fed == length or fed - tally.received >= window(view, fed_bytes / (fed + 1)) then
      return false
    end
    local last, bytes = stream:feed(list, math.min(length, fed + CHUNK_ITEMS), CHUNK_BYTES)
    tally.fed, fed_bytes = last, fed_bytes + bytes
    stream:flush()
    return true
  end
  -- The workers get their first items before the time is taken to make a long list.
  repeat until tally.fed >= MOST_ITEMS or not feed()
  local results, marks = core.new_list(length), {}
  while tally.received < length do
    local count, _, failures, first = stream:collect(results, marks, nil, not feed())
    take_in(tally, count, failures)
    if failures > 0 and not keep_going then error(marks[first]) end
  end
  if next(marks) then results.n = length end
  if not keep_going then return results end
  for index, mark in pairs(marks) do marks[index] = mark or nil end
  return results, marks
end

---A source adds up to `count` items to the stream. It returns their size, and whether there are no
---more.
---@alias mw.Source fun(stream: mw.Stream, count: integer): integer, boolean

---@return mw.Source
local function list_source(list, length)
  local fed = 0
  return function(stream, count)
    local last, bytes = stream:feed(list, math.min(length, fed + count), CHUNK_BYTES)
    fed = last
    return bytes, last == length
  end
end

---@return mw.Source
local function iterator_source(iterator, state, control)
  local function push(stream, ...)
    control = ...
    return control ~= nil and stream:push(...)
  end
  return function(stream, count)
    local bytes, start = 0, core.clock()
    for added = 1, count do
      local size = push(stream, iterator(state, control))
      if not size then return bytes, true end
      bytes = bytes + size
      local late = added & (added - 1) == 0 and core.clock() - start > READING_TIME
      if late or bytes >= CHUNK_BYTES then return bytes, false end
    end
    return bytes, false
  end
end

---The iterator's body. The window starts small and widens with each result, so a loop that leaves
---early has not read far ahead.
---@param view mw.View
---@param stream mw.Stream
---@param source mw.Source
---@param tally mw.Tally
---@return fun(): integer?, any, mw.Failure?
local function reader(view, stream, source, tally)
  local results, marks, order = {}, {}, not view._options.ordered and {} or nil
  local fed, fed_bytes, received, received_bytes, yielded = 0, 0, 0, 0, 0
  local ended, feed_at, latest_size = false, 0, 0
  local input_error -- raised in its turn, after the results of the items before it
  local order_at, order_size = 0, 0

  local function feed()
    local size = math.min(4 * view._pool._most + 4 + received,
      window(view, fed_bytes / (fed + 1) + math.max(received_bytes / (received + 1), latest_size)))
    local room = size - (fed - yielded)
    if ended or room <= 0 then return false end
    local succeeded, bytes, is_last = pcall(source, stream, math.min(room, CHUNK_ITEMS))
    if not succeeded and core.is_interruption(bytes) then error(bytes, 0) end
    if not succeeded then input_error, bytes = { bytes }, 0 end
    local count = stream:flush() - fed
    fed, fed_bytes, ended = fed + count, fed_bytes + bytes, is_last or not succeeded
    feed_at, tally.fed = yielded + math.min(count, size // 2), fed
    if ended then tally.total = fed end
    return true
  end

  local function next_index()
    if order then return order_at < order_size and order[order_at + 1] end
    return (results[yielded + 1] ~= nil or marks[yielded + 1] ~= nil) and yielded + 1
  end

  return function()
    local index = next_index()
    if index and yielded >= feed_at then feed() end
    while not index do
      local has_fed = feed()
      if ended and yielded == fed then return input_error and error(input_error[1], 0) end
      local count, bytes, failures = stream:collect(results, marks, order, not has_fed)
      take_in(tally, count, failures)
      received, received_bytes = tally.received, received_bytes + bytes
      order_at, order_size = 0, count
      if count > 0 then latest_size = bytes // count end
      index = next_index()
    end
    local value, mark = results[index], marks[index]
    if mark == nil then results[index] = nil else marks[index] = nil end
    yielded, order_at = yielded + 1, order_at + 1
    return index, value, mark or nil
  end
end

---@param view mw.View
---@param fn function
---@param input any a list, or an iterator
---@param state any
---@param control any
---@param closing any
---@return fun(): integer?, any, mw.Failure? iterator
---@return nil
---@return nil
---@return table closer
function map.lazily(view, fn, input, state, control, closing)
  local stream, read, meter
  local open = true
  local function close()
    local _ <close> = open and check.has_metamethod(closing, "__close") and closing
    open = false
    if stream then stream:close() end
    if meter then meter:close() end
  end
  -- If an argument is refused, no loop begins that would close the input.
  local _ <close> = setmetatable({}, { __close = function() return read or close() end })
  stream = open_stream(view, "imap", fn, not check.is_callable(input) and input or nil)
  local length = not check.is_callable(input) and length_of(input, "imap") or nil
  local source = length and list_source(input, length) or iterator_source(input, state, control)
  local tally = { total = length, fed = 0, received = 0, failed = 0 }
  meter = begin_meter(view, "imap", stream, tally)
  read = reader(view, stream, source, tally)
  local keep_going, is_reading = view._options.keep_going, false
  local function iterate()
    if not open then return nil end
    core.heed_interrupt() -- a slow loop in a coroutine may never have to wait
    if is_reading then core.blame("this 'imap' was broken off by an error, and cannot go on") end
    is_reading = true
    local index, value, failure = read()
    is_reading = false
    if index and (keep_going or not failure) then return index, value, failure end
    close()
    return failure and error(failure)
  end
  return iterate, nil, nil, setmetatable({}, { __close = close })
end

return map
