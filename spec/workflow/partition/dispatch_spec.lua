require "mw" -- first, so that its parts are not loaded a second time
local dispatch = require "mw.workflow.partition.dispatch"
local plans = require "mw.workflow.partition.plan"
local recorded = require "bench.partition.recorded"
local shapes = require "bench.partition.shapes"

local ANY, SPECIAL = { groups = {} }, { groups = { "special" } }

local Desk = {}
Desk.__index = Desk

-- Chains of equal tasks, whose first ones wait in a pool that has no site yet.
local function desk_of(chains, length, bytes, hint)
  local recording = recorded.of(shapes.build(function(add)
    local last = {}
    for i = 1, chains * length do last[i % chains] = add(1, bytes or 1, { last[i % chains] }) end
  end, 0))
  local self = setmetatable({ steps = recording.graph.steps, ran_at = {}, tickets = {} }, Desk)
  self.dispatcher = dispatch.new {
    is_waiting = function(ticket) return not ticket.is_running end, rebind = function() end,
  }
  self.plan = plans.new(recording.graph, {
    cost = function() return 1 end, bytes = function(file) return recording.bytes[file] end,
    ran_at = function(step) return self.ran_at[step] end, needs = function() return ANY end,
    on_change = function() end,
  }, hint)
  self.dispatcher.plans[self.plan] = true
  for i = 1, chains do self:open(i) end
  return self
end

function Desk:open(index, fields)
  local ticket = { plan = self.plan, step = self.steps[index], needs = ANY, priority = 0 }
  for name, value in pairs(fields or {}) do ticket[name] = value end
  self.tickets[index] = ticket
  self.dispatcher:open(ticket, 0)
  return ticket
end

function Desk:finish(index, site, seconds)
  self.ran_at[self.steps[index]] = site
  self.dispatcher:close(self.tickets[index])
  self.dispatcher:note_done(self.tickets[index], site, seconds or 0)
  self.tickets[index] = nil
end

-- `text` has a letter for each worker's site, in upper case if it is idle. Returns the same for the
-- open tickets, with "-" for one that is not bound.
function Desk:review(text, now, special)
  local sites, able, idle, shown = {}, {}, {}, {}
  for letter in text:gmatch(".") do
    local name = letter:lower()
    if not able[name] then sites[#sites + 1] = { name = name, workers = 0, speed = 1 } end
    sites[#sites].workers = sites[#sites].workers + 1
    able[name] = (able[name] or 0) + (letter == name and 0 or 1)
    idle[name] = able[name] > 0 and able[name] or nil
  end
  local roster = { sites = sites, idle = idle }
  function roster.able(needs) return needs == ANY and able or { [special] = able[special] } end
  self.dispatcher:divide(roster)
  self.dispatcher:review(roster, now or 0)
  for i = 1, #self.steps do
    shown[#shown + 1] = self.tickets[i] and (self.tickets[i].site or "-")
  end
  return table.concat(shown)
end

local function count(text, letter) return select(2, text:gsub(letter, "")) end

describe("a workflow's waiting tasks", function()
  it("are divided anew as sites join, grow and are lost, and are free in a sole site", function()
    local desk = desk_of(8, 1)
    assert.equal("--------", desk:review("aa"))
    assert.equal("aaaabbbb", desk:review("ab"))
    assert.equal("aabbbbbb", desk:review("abbb"))
    assert.equal("aaaabbcc", desk:review("aabc"))
    assert.equal("bbbbcccc", desk:review("bc"))
    assert.equal("--------", desk:review("c"))
    assert.equal(0, desk.dispatcher.bound)
  end)

  it("are divided by the method that a hint names", function()
    local function is_cut(hint)
      local desk = desk_of(2, 2, 1, hint)
      local order = desk.plan.graph.order
      order[3], order[4] = order[4], order[3] -- so that blocks cut both chains
      desk:review("ab")
      return desk.plan.site_of[desk.steps[1]] ~= desk.plan.site_of[desk.steps[3]]
    end
    assert.is_true(is_cut("independent"))
    assert.is_false(is_cut("tightly-coupled") or is_cut(nil))
  end)

  it("go to an idle site after a moment, and their chains follow", function()
    local desk = desk_of(6, 2)
    local before = desk:review("ab")
    for i = 1, 6 do desk.tickets[i].is_running = desk.tickets[i].site == "b" end
    assert.equal(before, desk:review("aB", 1))
    local after = desk:review("aB", 2)
    assert.equal(4, count(after, "b"))
    for i = 1, 6 do
      desk:finish(i, after:sub(i, i))
      assert.equal(after:sub(i, i), desk:open(i + 6).site)
    end
  end)

  it("stay for as long as their files would take to follow", function()
    local desk = desk_of(4, 2, 5e9)
    local heads = desk:review("ab")
    for i = 1, 4 do
      desk:finish(i, heads:sub(i, i))
      desk:open(i + 4).is_running = heads:sub(i, i) == "b"
    end
    desk:review("aB", 0)
    assert.equal(2, count(desk:review("aB", 40), "b"))
    assert.equal(3, count(desk:review("aB", 60), "b"))
  end)

  it("leave a site that can no longer run them", function()
    local desk = desk_of(2, 1)
    assert.equal("ab", desk:review("ab"))
    desk.tickets[1].needs = SPECIAL
    assert.equal("ab", desk:review("aB", 0, "a"))
    assert.equal("-b", desk:review("aB", 0, "b"))
  end)

  it("do not wait at one site while another does those of lower priority", function()
    local desk = desk_of(6, 1)
    assert.equal("aaabbb", desk:review("ab"))
    desk.dispatcher:close(desk.tickets[1])
    desk:open(1, { priority = 1 })
    assert.equal("-aabbb", desk:review("ab"))
  end)

  it("are divided by the speeds that tasks have shown", function()
    local desk = desk_of(40, 1)
    desk:review("ab")
    for i = 1, 16 do desk:finish(i, "a", 3) end
    for i = 21, 36 do desk:finish(i, "b", 1) end
    assert.equal("aabbbbbb", desk:review("ab"))
  end)
end)
