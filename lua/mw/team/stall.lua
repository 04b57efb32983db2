-- Tells a deadlock from a long wait. A member that has waited a while reports how many segments it
-- has sent to each other member, and received from each. Only a segment can end its wait. So if all
-- have reported, and the two counts agree for every pair, none is under way and none ever will be.
local stall = {}

---@class (private) mw.Stall
---@field sent table<integer, integer>
---@field received table<integer, integer>
---@field call? string that it waits in; nil once it has returned
---@field from? integer the only member that can end the wait

local MOST_SHOWN = 8

---@param peers table<integer, mw.Peer>
---@param call? string
---@param from? integer
---@return mw.Stall
function stall.report(peers, call, from)
  local report = { sent = {}, received = {}, call = call, from = from }
  for rank, peer in pairs(peers) do
    report.sent[rank], report.received[rank] = peer.sent, peer.received
  end
  return report
end

---@param reports mw.Stall[]
---@return boolean
local function is_drained(reports, from, to)
  return (reports[from].sent[to] or 0) == (reports[to].received[from] or 0)
end

---@param reports mw.Stall[]
---@param size integer
---@return boolean
local function is_at_rest(reports, size)
  for rank = 1, size do
    if not reports[rank] then return false end
  end
  for rank, report in ipairs(reports) do
    for other in pairs(report.sent) do
      if not (is_drained(reports, rank, other) and is_drained(reports, other, rank)) then
        return false
      end
    end
  end
  return true
end

---@param reports mw.Stall[]
---@return string
local function describe(reports)
  local waiting, returned = {}, 0
  for rank, report in ipairs(reports) do
    if not report.call then
      returned = returned + 1
    elseif #waiting < MOST_SHOWN then
      waiting[#waiting + 1] = ("rank %d waits in %s for %s")
        :format(rank, report.call, report.from and "rank " .. report.from or "a message")
    end
  end
  local more = #reports - returned - #waiting
  if more > 0 then waiting[#waiting + 1] = ("%d more wait"):format(more) end
  if returned > 0 then waiting[#waiting + 1] = "the rest have returned" end
  return "the team is deadlocked: " .. table.concat(waiting, "; ")
end

---@param reports mw.Stall[] the latest of each member that has made one
---@param size integer
---@return string? problem
function stall.judge(reports, size)
  for rank = 1, size do
    local report = reports[rank]
    local awaited = report and report.call and reports[report.from]
    if awaited and not awaited.call and is_drained(reports, report.from, rank) then
      return ("rank %d has returned, while rank %d waits for it in %s")
        :format(report.from, rank, report.call)
    end
  end
  return is_at_rest(reports, size) and describe(reports) or nil
end

return stall
