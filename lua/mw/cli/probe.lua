-- `mw probe`: measures the links inside and between the sites of a pool.
local check = require "mw.check"
local core = require "mw.core"
local cost = require "mw.team.cost"
local defaults = require "mw.defaults"
local json = require "mw.json"
local lazy = require "mw.lazy"
local listen = require "mw.listen"
local logp = require "mw.team.logp"
local options = require "mw.options"
local tree = require "mw.team.tree"
local units = require "mw.units"

local probe = {}

local FAILED, WRONG_USE = 1, 2
local SIZES, LARGEST = { 0, 1 << 10, 16 << 10, 256 << 10, 1 << 20 }, 64 << 20
local SECONDS = 0.1
local SETTLE = 3 -- seconds without a new worker, after which no more are expected

-- The options that say nothing of where workers are. A checkpoint would even replay old figures.
local IGNORED = {
  transport = true, seed = true, checkpoint = true, resume = true, pattern = true, objective = true,
  log = true, history = true, on_suspend = true, max_value_size = true, max_transfers = true,
  save_failures = true,
}

---@param text string
---@return integer[]? sizes rising from 0
---@return string? problem
local function read_sizes(text)
  local sizes, seen = { 0 }, { [0] = true }
  for word in (text .. ","):gmatch("([^,]*),") do
    local bytes = check.whole(units.bytes(word), 0, LARGEST)
    if not bytes then
      return nil, ("--sizes takes sizes up to 64M with commas between them, not '%s'"):format(word)
    end
    if not seen[bytes] then sizes[#sizes + 1], seen[bytes] = bytes, true end
  end
  table.sort(sizes)
  return sizes
end

---@param parser table
function probe.describe(parser)
  parser:summary("Measure the links inside and between sites.")
  parser:description("Measure latency, overheads and gap by message size, inside each site and"
    .. " between each two. With no flags it measures two local workers. The pool's flags are those"
    .. " of `mw run`.")
  parser:usage("Usage: mw probe [flags]")
  parser:flag("--json", "Write one JSON object.")
  parser:option("--sizes", "The messages' sizes. Default: 0,1K,16K,256K,1M."):argname("A,B")
    :convert(read_sizes)
  parser:option("--seconds", "Time for each measurement (0.1); each is made at least three times.")
    :argname("S"):convert(function(text)
      return units.seconds(text), ("--seconds takes a time, not '%s'"):format(text)
    end)
  parser:option("--wait-for", "Workers to wait for. With --listen, by default until no more come.")
    :argname("N"):convert(function(text)
      return check.whole(tonumber(text), 2, 1 << 24),
        ("--wait-for takes a count of at least 2, not '%s'"):format(text)
    end)
  for _, default in ipairs(defaults.ALL) do
    local flag, target = defaults.flag(default.name), default.name .. "_flag"
    if default.value == "" then
      parser:flag(flag, default.help):target(target)
    elseif not IGNORED[default.name] then
      parser:option(flag, default.help):argname(default.value):target(target)
    end
  end
end

---@param arguments table
---@return mw.PoolOptions given beside the defaults
local function set_defaults(arguments)
  for name in pairs(IGNORED) do arguments[name .. "_flag"] = "" end
  local misused = defaults.take_flags(arguments)
  if misused then error(misused, 0) end
  local found = defaults.read_all(options.POOL)
  local _, most = options.worker_range(found.workers)
  if most and most < 2 and not (found.listen or found.launch) then
    error("a link has two ends, so the probe needs at least 2 workers", 0)
  end
  if found.workers or found.launch then return {} end
  return { workers = found.listen and 0 or arguments.wait_for or 2 }
end

---@param pool mw.Pool
---@param wanted? integer
---@return integer count of the workers to measure
local function await_workers(pool, wanted)
  local most = pool._engine:most_workers()
  local is_open = most > 1 << 24
  local count = math.max(wanted or not is_open and most or 0, 2)
  if pool.address and count <= most then
    core.say(("waiting for %d%s workers at %s")
      :format(count, is_open and not wanted and " or more" or "", pool.address))
  end
  if not pool:wait_for(count) then
    error(("the probe needs %d workers, and the pool can have only %d")
      :format(count, pool._engine:most_workers()), 0)
  end
  while is_open and not wanted and pool:wait_for(count + 1, SETTLE) do count = count + 1 end
  return wanted or pool:stats().workers
end

local function measure(comm, sizes, seconds)
  return require("mw.lazy").require("mw.team.logp").measure(comm, sizes, seconds)
end

---Adds what the cost model makes of the figures: a broadcast of each size to the link's far site.
---@param links table[]
local function add_choices(links)
  local inside = {}
  for _, link in ipairs(links) do
    local figures = logp.fit(link)
    if link.from == link.to then inside[link.to] = figures end
    local spread = { near = inside[link.to] or inside[link.from] or figures, others = 0,
      members = link.members, crowd = link.crowd, far = link.from ~= link.to and figures or nil }
    link.bandwidth, link.crowd = 1 / figures.per_byte, nil
    for _, row in ipairs(link.sizes) do
      local shape, segment = cost.broadcast(spread, row.bytes)
      row.tree, row.segment = tree.SHAPES[shape].name, math.min(segment, row.bytes)
    end
  end
end

local function show_time(seconds)
  if seconds >= 1 then return ("%.2f s"):format(seconds) end
  return seconds >= 1e-3 and ("%.2f ms"):format(seconds * 1e3) or ("%.1f us"):format(seconds * 1e6)
end

local ROW = "%10s %10s %10s %10s %11s %10s  %s\n"

---@param link table
local function write_link(link)
  local title = link.from == link.to and ("inside %s (%d workers)"):format(link.to, link.members)
    or ("from %s to %s"):format(link.from, link.to)
  local rate = link.bandwidth < math.huge and (", %.1f MB/s"):format(link.bandwidth / 1e6) or ""
  io.write(("%s: latency %s%s\n"):format(title, show_time(link.latency), rate))
  io.write(ROW:format("bytes", "send", "receive", "gap", "round trip", "segment", "tree"))
  for _, row in ipairs(link.sizes) do
    io.write(ROW:format(row.bytes, show_time(row.send_overhead), show_time(row.receive_overhead),
      show_time(row.gap), show_time(row.round_trip), row.segment, row.tree))
  end
end

---@param given mw.PoolOptions
---@param arguments table
local function measure_and_write(given, arguments)
  local pool <close> = lazy.require("mw.pool").new(given)
  local count = await_workers(pool, arguments.wait_for)
  local future = pool:team(count, measure, arguments.sizes or SIZES, arguments.seconds or SECONDS)
  local links = future:get()[1]
  add_choices(links)
  if arguments.json then return io.write(json.encode { workers = count, links = links }, "\n") end
  for i, link in ipairs(links) do
    if i > 1 then io.write("\n") end
    write_link(link)
  end
end

---@param problem any
local function complain(problem)
  core.say(type(problem) == "table" and "the probe failed: " .. problem.message
    or check.reason(problem))
end

---@param arguments table
---@return integer status
function probe.run(arguments)
  local is_valid, given = pcall(set_defaults, arguments)
  if not is_valid then
    complain(given)
    return WRONG_USE
  end
  function listen.after_dry_run() os.exit(true) end
  local succeeded, problem = pcall(measure_and_write, given, arguments)
  if not succeeded then complain(problem) end
  return succeeded and 0 or FAILED
end

return probe
