-- Runs a saved task in this process, on an inline worker that is made to be like its own.
local borrow = require "mw.borrow"
local bound = require "mw.bound"
local core = require "mw.core"
local options = require "mw.options"
local pool = require "mw.pool"
local registry = require "mw.registry"
local screen = require "mw.screen"
local worker = require "mw.worker"

local stage = {}

---@type mw.SavedTask
local saved

---The saved modules come before any file. This machine's own search paths are the next best.
local function provide_modules()
  for name in pairs(saved.modules) do package.loaded[name] = nil end
  table.insert(package.searchers, 2, function(name)
    if saved.modules[name] then return borrow.load(name, saved.modules[name]) end
    return "no such module among those saved"
  end)
  package.path = package.path .. ";" .. saved.path
  package.cpath = package.cpath .. ";" .. saved.cpath
end

function stage.set_up()
  local servant, path, cpath = worker.innermost() --[[@as mw.Servant]], package.path, package.cpath
  if saved.context then servant:obey("context", saved.context) end
  package.path, package.cpath = path, cpath
  if saved.classes then registry.import(saved.classes) end
  servant.id, servant.site, servant.is_kept = saved.worker, saved.site, false
  for _, group in ipairs(saved.groups) do servant:obey("join", group.name, group.value) end
  local is_ready, why = servant:obey("init", saved.init, saved.data)
  if not is_ready then error(why, 0) end
end

---@param order mw.JobOrder
local function find_folder(order)
  if order.place == "scratch" or core.files.look(order.folder) == "d" then return end
  core.say(screen.printable(("its folder '%s' is not here, so it runs in this one")
    :format(order.folder)))
  order.folder = core.current_folder() or "/"
end

---It ends in a tail call, so that the traceback has only the task's own frames.
function stage.perform()
  local fn, arguments = core.unseal(saved.callee), table.pack(core.unseal(saved.arguments))
  for position, results in pairs(saved.inputs) do arguments[position] = core.unpack(results) end
  if fn == worker.perform_job then find_folder(arguments[1]) end
  core.impersonate(saved.attempt, saved.stream, saved.generator)
  return fn(table.unpack(arguments, 1, arguments.n))
end

---@param task mw.SavedTask
---@param is_timed boolean
---@return mw.Failure? failure
---@return table? results packed
function stage.run(task, is_timed)
  saved = task
  provide_modules()
  local here <close> = pool.new_unlisted(options.for_pool {
    transport = "inline", workers = 1, max_value_size = saved.limit,
  })
  for _, each in ipairs(saved.bounds) do bound.revive(here, each.id, each.name, each.state) end
  here:_start()
  local unready = here:submit(function() return require("mw.replay.stage").set_up() end)
  unready:wait()
  if unready:error() then return unready:error() end
  local future = here:with { timeout = is_timed and saved.timeout > 0 and saved.timeout or nil }
    :submit(function() return require("mw.replay.stage").perform() end)
  future:wait()
  return future:error(), not future:error() and table.pack(future:get()) or nil
end

return stage
