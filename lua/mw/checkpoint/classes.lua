-- A class of the script has another identity in each run. A stored instance regains this run's
-- class if the one that it was stored with is the same in every part.
local core = require "mw.core"

---@type table<table, string>
local digests = setmetatable({}, { __mode = "k" })

---@param class table
---@return string?
local function digest_of(class)
  digests[class] = digests[class] or core.digest(false, class)
  return digests[class]
end

---@param strangers table[] the classes that a message has just brought for the first time
---@param own table[]
---@return table<table, table> by stranger, the class that is to stand for it
function core.hooks.recognize(strangers, own)
  local by_digest, found = {}, {}
  for _, class in ipairs(own) do
    local digest = digest_of(class)
    -- Of two that are alike, nothing tells which is meant.
    if digest then by_digest[digest] = by_digest[digest] == nil and class end
  end
  for _, class in ipairs(strangers) do found[class] = by_digest[digest_of(class)] or nil end
  return found
end

return {}
