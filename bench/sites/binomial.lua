-- Collectives on a binomial tree that knows nothing of sites, as in a library for one cluster.
local binomial = {}

---@param comm mw.Comm
---@param order integer[] the ranks, in the order that the tree takes them; the first is its root
---@return table collectives `broadcast`, `reduce` and `allreduce`, as those of `comm`
function binomial.over(comm, order)
  local own, parent, children, self = 0, nil, {}, {}
  while order[own + 1] ~= comm.rank do own = own + 1 end
  local step = 1
  while step < #order and own & step == 0 do
    children[#children + 1] = order[own + step + 1]
    step = 2 * step
  end
  if own > 0 then parent = order[own - step + 1] end

  function self.broadcast(_, value)
    if parent then value = comm:recv(parent) end
    for i = #children, 1, -1 do comm:send(value, children[i]) end
    return value
  end

  function self.reduce(_, value, op)
    for _, child in ipairs(children) do value = op(value, (comm:recv(child))) end
    if not parent then return value end
    comm:send(value, parent)
  end

  function self.allreduce(_, value, op) return self:broadcast(self:reduce(value, op)) end

  return self
end

return binomial
