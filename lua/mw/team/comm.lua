-- What a team's function is given: it checks the arguments, and turns values into bytes and back.
local check = require "mw.check"
local codec = require "mw.codec"
local collectives = require "mw.team.collectives"
local core = require "mw.core"
local round = require "mw.team.round"

local comm = {}

---A member's link to its team. All members must call the same collectives in the same order.
---@class mw.Comm
---@field rank integer From 1.
---@field size integer
---@field sites string[] The name of each rank's site.
---@field _mail mw.Mail
local Comm = { __name = "mw.comm" }

---Each member has its own `sites`. It is copied when asked for, since all may be in one process.
function Comm:__index(key)
  if key ~= "sites" then return Comm[key] end
  self.sites = table.move(self._mail.wire.sites, 1, self._mail.size, 1, {})
  return self.sites
end

---A message on its way, from `isend`.
---@class mw.Sending
---@field _mail mw.Mail
---@field _to integer
local Sending = { __name = "mw.sending" }
Sending.__index = Sending

codec.forbid(Comm, "it is a member's link to its team, and works only there")
codec.forbid(Sending, "it is what isend has returned, and works only in that member")

---@param mail mw.Mail
---@return mw.Comm
function comm.new(mail)
  return setmetatable({ rank = mail.rank, size = mail.size, _mail = mail }, Comm)
end

function Comm:__tostring() return ("mw.comm (rank %d of %d)"):format(self.rank, self.size) end

---@param self any
---@param verb string
---@return mw.Mail
local function mail_of(self, verb)
  check.self(getmetatable(self) == Comm, verb, "comm")
  self._mail:check()
  return self._mail
end

---@param mail mw.Mail
---@param rank any
---@param position integer
---@param verb string
---@return integer
local function check_rank(mail, rank, position, verb)
  local whole = check.whole(rank, 1, mail.size)
  if not whole then
    check.argument(false, position, verb, ("rank from 1 to %d"):format(mail.size), rank)
  end
  return whole --[[@as integer]]
end

---@return integer
local function check_root(mail, root, position, verb)
  return root == nil and 1 or check_rank(mail, root, position, verb)
end

---@return (string|integer)?
local function check_tag(tag, position, verb)
  if tag == nil or type(tag) == "string" then return tag end
  local whole = check.whole(tag, math.mininteger)
  check.argument(whole, position, verb, "string or integer", tag)
  return whole
end

local function encode(value) return core.encode_as("the value", value) end

---@param mail mw.Mail
---@param list any
---@param verb string
---@return mw.Items
local function encode_list(mail, list, verb)
  check.argument(type(list) == "table", 1, verb, "list with an item for each rank", list)
  local count, items = math.type(list.n) == "integer" and list.n or #list, {}
  if count ~= mail.size then
    core.blame(("bad argument #1 to '%s' (list of %d items expected, got %d; with nil items, give"
      .. " the count as 'n')"):format(verb, mail.size, count))
  end
  for rank = 1, count do items[rank] = core.encode_as("item " .. rank, list[rank]) end
  return items
end

---@param items mw.Items
---@return any[] list with `n` only if an item is nil
local function decode_list(items)
  local list = {}
  for rank = 1, #items do
    list[rank] = core.decode(items[rank])
    if list[rank] == nil then list.n = #items end
  end
  return list
end

---The operation gets copies, so it may change them.
---@param op any
---@param verb string
---@return mw.Combine
local function combining(op, verb)
  check.argument(check.is_callable(op), 2, verb, "function", op)
  return function(left, right)
    return core.encode_as("the operation's result", (op(core.decode(left), core.decode(right))))
  end
end

---@param mail mw.Mail
---@param verb string
---@return integer to
local function post(mail, verb, value, to, tag)
  to, tag = check_rank(mail, to, 2, verb), check_tag(tag, 3, verb)
  if to == mail.rank then
    mail.inboxes.user:add { from = to, tag = tag, parts = { encode(value) }, is_whole = true }
  else
    mail:send("user", { [to] = encode(value) }, tag)
  end
  return to
end

---Sends a copy of the value. It waits only while that rank is more than 16 MiB behind.
---@param value any
---@param to integer
---@param tag? string|integer
function Comm:send(value, to, tag)
  local mail = mail_of(self, "send")
  mail:await_room(post(mail, "send", value, to, tag))
end

---As `send`, but it never waits for the other member. The value may be changed at once.
---@param value any
---@param to integer
---@param tag? string|integer
---@return mw.Sending
function Comm:isend(value, to, tag)
  local mail = mail_of(self, "isend")
  return setmetatable({ _mail = mail, _to = post(mail, "isend", value, to, tag) }, Sending)
end

---Waits as `send` would have.
function Sending:wait()
  check.self(getmetatable(self) == Sending, "wait", "sending")
  self._mail:check()
  self._mail:await_room(self._to)
end

---Waits for the oldest message that matches. What is left out matches anything.
---@param from? integer
---@param tag? string|integer
---@return any value
---@return integer from
---@return (string|integer)? tag
function Comm:recv(from, tag)
  local mail = mail_of(self, "recv")
  from, tag = from ~= nil and check_rank(mail, from, 1, "recv") or nil, check_tag(tag, 2, "recv")
  local call = tag and ("recv (tag %s)"):format(check.show(tag)) or "recv"
  local bytes, message = mail:receive("user", from, tag, call)
  return core.decode(bytes), message.from, message.tag
end

---Returns once every member has called it.
function Comm:barrier() collectives.barrier(round.begin(mail_of(self, "barrier"), "barrier")) end

---Gives every member the root's value.
---@generic T
---@param value T Ignored except at the root.
---@param root? integer Default 1.
---@return T
function Comm:broadcast(value, root)
  local mail = mail_of(self, "broadcast")
  root = check_root(mail, root, 2, "broadcast")
  local own = root == mail.rank and encode(value) or nil
  local bytes = collectives.broadcast(round.begin(mail, "broadcast", root), own)
  if bytes then return (core.decode(bytes)) end
  return value
end

---Combines all the values in the order of ranks. Only the root gets the result.
---@generic T
---@param value T
---@param op fun(left: T, right: T): T It must be associative.
---@param root? integer Default 1.
---@return T?
function Comm:reduce(value, op, root)
  local mail = mail_of(self, "reduce")
  local combine, own = combining(op, "reduce"), encode(value)
  root = check_root(mail, root, 3, "reduce")
  local total = collectives.reduce(round.begin(mail, "reduce", root), own, combine)
  return total and core.decode(total)
end

---@param self any
---@param verb "allreduce"|"scan"
local function combine_for_all(self, verb, value, op)
  local mail = mail_of(self, verb)
  local combine, own = combining(op, verb), encode(value)
  return (core.decode(collectives[verb](round.begin(mail, verb), own, combine)))
end

---As `reduce`, and every member gets the result.
---@generic T
---@param value T
---@param op fun(left: T, right: T): T
---@return T
function Comm:allreduce(value, op) return combine_for_all(self, "allreduce", value, op) end

---Gives each member the reduction of the values from rank 1 up to and with its own.
---@generic T
---@param value T
---@param op fun(left: T, right: T): T
---@return T
function Comm:scan(value, op) return combine_for_all(self, "scan", value, op) end

---Gives the root the list of all the values, and the others nil.
---@generic T
---@param value T
---@param root? integer Default 1.
---@return T[]?
function Comm:gather(value, root)
  local mail = mail_of(self, "gather")
  local own, to = encode(value), check_root(mail, root, 2, "gather")
  local items = collectives.gather(round.begin(mail, "gather", to), own)
  return items and decode_list(items)
end

---Gives every member the list of all the values.
---@generic T
---@param value T
---@return T[]
function Comm:allgather(value)
  local mail, own = mail_of(self, "allgather"), encode(value)
  return decode_list(collectives.allgather(round.begin(mail, "allgather"), own))
end

---Gives each member its item of the root's list.
---@generic T
---@param list T[]? Ignored except at the root.
---@param root? integer Default 1.
---@return T
function Comm:scatter(list, root)
  local mail = mail_of(self, "scatter")
  root = check_root(mail, root, 2, "scatter")
  local items = root == mail.rank and encode_list(mail, list, "scatter") or nil
  return (core.decode(collectives.scatter(round.begin(mail, "scatter", root), items)))
end

---Sends each rank its item, and returns the list of the items from each rank.
---@generic T
---@param list T[]
---@return T[]
function Comm:alltoall(list)
  local mail = mail_of(self, "alltoall")
  local items = encode_list(mail, list, "alltoall")
  return decode_list(collectives.alltoall(round.begin(mail, "alltoall"), items))
end

---Gives each member the reduction of all the items for its rank.
---@generic T
---@param list T[]
---@param op fun(left: T, right: T): T
---@return T
function Comm:reduce_scatter(list, op)
  local verb = "reduce_scatter"
  local mail = mail_of(self, verb)
  local items, combine = encode_list(mail, list, verb), combining(op, verb)
  return (core.decode(collectives.reduce_scatter(round.begin(mail, verb), items, combine)))
end

return comm
