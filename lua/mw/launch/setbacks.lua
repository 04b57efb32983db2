-- A fleet's failures: when to try again, and when to stop. Jobs that were submitted in one round
-- count as one failure, however many of them fail.
local setbacks = {}

local ROUNDS_TO_GIVE_UP, LONGEST_DELAY = 4, 300

---@class (private) mw.Setbacks
---@field round integer
---@field streak integer failed rounds since a job last served
---@field retry_at number
---@field has_served? boolean
---@field latest? string
---@field told? string
local Setbacks = {}
Setbacks.__index = Setbacks

---@return mw.Setbacks
function setbacks.new()
  return setmetatable({ round = 1, streak = 0, retry_at = -math.huge }, Setbacks)
end

---The text without the numbers that differ from job to job.
---@param text string
---@return string
function setbacks.gist(text) return (text:gsub("%x*%d%x*", "")) end

---Whether the site has been tried often enough, and has never served.
---@return boolean
function Setbacks:is_hopeless() return not self.has_served and self.streak >= ROUNDS_TO_GIVE_UP end

---@param round integer in which the job was submitted
---@param subject string
---@param what string befell it
---@param now number
---@return string? message for the user
function Setbacks:fail(round, subject, what, now)
  self.latest = subject .. " " .. what
  if round ~= self.round then return nil end
  self.round, self.streak = round + 1, self.streak + 1
  local delay = math.min(2 ^ (self.streak - 1), LONGEST_DELAY)
  self.retry_at = now + delay
  if self:is_hopeless() then return nil end
  local gist = setbacks.gist(what)
  local is_known = gist == self.told
  self.told = gist
  return is_known and ("%s failed in the same way; trying again in %d s"):format(subject, delay)
    or self.latest
end

---A job has finished a task. One from before the last failure says nothing about new jobs.
---@param round integer in which it was submitted
function Setbacks:succeed(round)
  self.has_served = true
  if round == self.round then self.streak, self.told = 0, nil end
end

return setbacks
