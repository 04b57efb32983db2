-- Actors' proxies. The engine keeps the order of calls, and knows where each actor lives.
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local options = require "mw.options"
local pools = require "mw.pool"
local view = require "mw.view"
local worker = require "mw.worker"
require "mw.future"

local actor = {}

---A proxy for an object on a worker. Each of its fields calls the method of that name.
---@class mw.Actor
---@field [string] fun(self: mw.Actor, ...: any): mw.Future

---A proxy has no field of its own, so that any name can be a method's.
---@class (private) mw.ActorFacts
---@field id integer
---@field token integer its pool's
---@field name? string
---@field timeout? number for each call
---@field pool? mw.Pool that it was last called through, which it keeps alive
---@field view? mw.View of that pool, for calls
---@field is_alone? boolean no other proxy for the actor has ever existed

---@type table<mw.Actor, mw.ActorFacts>
local private = setmetatable({}, { __mode = "k" })
---@type table<integer, mw.Actor>
local by_id = setmetatable({}, { __mode = "v" })

local Proxy = { __name = "mw.actor" }

---@param servant mw.Servant
---@return mw.Pool
local function envoy_of(servant)
  if servant.envoy and servant.envoy._is_spoiled then servant.envoy = nil end
  servant.envoy = servant.envoy or pools.new_envoy(servant)
  return servant.envoy
end

---The pool through which the running code reaches the actor.
---@param facts mw.ActorFacts
---@return mw.Pool?
local function route(facts)
  local servant = worker.innermost()
  if servant and servant.token == facts.token then return envoy_of(servant) end
  return pools.find(facts.token)
end

---@param facts mw.ActorFacts
---@return mw.View
local function view_for(facts)
  local pool = route(facts) or core.blame("an actor can be used only with the pool that made it")
  if pool._engine:is_closed() then core.blame("the pool is closed") end
  if facts.pool == pool and facts.view then return facts.view end
  ---@type table
  local task_options = options.for_task { name = facts.name, timeout = facts.timeout }
  task_options._site = core.NOWHERE
  facts.pool, facts.view = pool, view.new(pool, task_options)
  return facts.view
end

---@param facts mw.ActorFacts
---@param future mw.Future
local function note_own_call(facts, future)
  local tenant = worker.actor()
  if not tenant or tenant.id ~= facts.id then return end
  tenant.own_calls = tenant.own_calls or setmetatable({}, { __mode = "k" })
  tenant.own_calls[future] = true
end

---@type table<string, function>
local callers = setmetatable({}, { __mode = "v" })

function Proxy.__index(_, name)
  if type(name) ~= "string" then return nil end
  local caller = callers[name]
  if caller then return caller end
  local sealed = core.seal("a method's name", math.maxinteger, false, name)
  function caller(self, ...)
    local facts = private[self]
    check.self(facts, name, "actor")
    local future = core.submit_to_actor(view_for(facts), facts.id, sealed, ...)
    note_own_call(facts, future)
    return future
  end
  callers[name] = caller
  core.known[caller] = core.pack("", math.maxinteger, "actor_method", name)
  return caller
end

---A method that is sent as a value, as in `pool:submit(proxy.f, proxy)`.
---@param name string
---@return function
function actor.method(name) return Proxy.__index(nil, name) --[[@as function]] end

function Proxy.__newindex(_, name)
  core.blame(("cannot set field '%s' of an actor; call a method that does"):format(tostring(name)))
end

function Proxy:__tostring()
  local facts = private[self]
  return facts.name and ("mw.actor '%s'"):format(facts.name) or ("mw.actor %016x"):format(facts.id)
end

function Proxy:__close()
  local facts = private[self]
  local pool = route(facts)
  if pool then core.dismiss_actor(pool._engine, facts.id) end
end

function Proxy:__gc()
  local facts = private[self]
  if facts and facts.is_alone then core.dismiss_actor(facts.pool._engine, facts.id) end
end

core.reduced[Proxy] = true
codec.define(Proxy, core.ACTOR_MARK, function(self)
  local facts = private[self]
  facts.is_alone = false
  return facts.id, facts.token, facts.name, facts.timeout
end)

---Gives the proxy that was sent. A process has one for each actor.
---@param id integer
---@param token integer
---@param name? string
---@param timeout? number
---@return mw.Actor
function actor.rebuild(id, token, name, timeout)
  local proxy = by_id[id] or setmetatable({}, Proxy)
  by_id[id] = proxy
  private[proxy] = private[proxy]
    or { id = id, token = token, name = name, timeout = timeout, pool = pools.find(token) }
  return proxy
end

---@param id integer
---@param constructor function
---@return function
local function task_for(id, constructor)
  local house = worker.house
  return function(...) house(id, (constructor(...))) end
end

---@param self mw.View
---@param constructor function
---@param ... any
---@return mw.Actor
function actor.new(self, constructor, ...)
  view.check(self, "actor")
  check.argument(check.is_callable(constructor), 1, "actor", "function", constructor)
  local id, pool, given = core.random_id(), self._pool, self._options
  local token = pool._token
  if pool._nested then
    local servant = worker.innermost() --[[@as mw.Servant]]
    pool, token = envoy_of(servant), servant.token --[[@as integer]]
  end
  ---@type table
  local task_options = options.for_task({ name = given.name or "the actor's constructor" }, given)
  task_options._site = pool._nested and core.NOWHERE or nil
  core.submit_to_actor(view.new(pool, task_options), id, task_for(id, constructor), ...)
  local proxy = actor.rebuild(id, token, given.name, given.timeout)
  private[proxy].pool, private[proxy].is_alone = pool, true
  return proxy
end

return actor
