-- The macros of one submission. Every key of a submit file is one, and is expanded when it is used.
local functions = require "mw.workflow.dagman.functions"
local lines = require "mw.workflow.dagman.lines"
local problem = require "mw.reading.problem"

local macros = {}

macros.MOST_BYTES, macros.MOST_USES, macros.DEEPEST = 1 << 20, 100000, 50

---@class (private) mw.SubmitKey
---@field key string in lower case, with "my." for "+"
---@field name string as it was written
---@field value string
---@field where string

---@class (private) mw.Macros
---@field folder string that the jobs are submitted from
---@field given table<string, string|fun(): string> by DAGMan; an assignment replaces one
---@field assigned table<string, mw.SubmitKey>
---@field live table<string, string> of the job in hand; these come first
---@field used table<string, true>
---@field variables string[] the values that $ENV has given
---@field where string of what is being expanded
---@field uses integer by that expansion
---@field size integer of all that its macros have given
---@field depth integer
---@field replace fun(prefix: string, group: string): string
local Macros = {}
Macros.__index = Macros

local BUILT_IN = {
  dollar = "$", islinux = "true", iswindows = "false", opsys = "LINUX",
  year = function() return os.date("%Y") end,
  month = function() return os.date("%m") end,
  day = function() return os.date("%d") end,
  submit_time = function() return tostring(os.time()) end,
}
local OF_THE_POOL = { arch = true, opsysandver = true, opsysmajorver = true, opsysver = true,
  spool = true }

---@param name string
---@return string
function macros.key_of(name) return (name:lower():gsub("^%+", "my.")) end

---@param folder string
---@param given table<string, string|fun(): string>
---@return mw.Macros
function macros.new(folder, given)
  local self = setmetatable({
    folder = folder, given = given, assigned = {}, live = {}, used = {}, where = "", uses = 0,
    size = 0, depth = 0, variables = {},
  }, Macros)
  function self.replace(prefix, group) return self:call(prefix, group) end
  return self
end

---@param key string
---@return string?
function Macros:raw(key)
  local assignment = self.assigned[key]
  local value = self.live[key] or assignment and assignment.value or self.given[key]
    or BUILT_IN[key]
  if type(value) == "function" then return value() end
  return value
end

---@param size integer
function Macros:check_size(size)
  if size <= macros.MOST_BYTES then return end
  problem.raise(self.where, "the macros expand beyond the limit of %d bytes", macros.MOST_BYTES)
end

---Where a value names its own key, it means the value so far.
---@param assignment mw.SubmitKey
function Macros:assign(assignment)
  local key, size = assignment.key, 0
  if assignment.value:find("$", 1, true) and assignment.value:lower():find(key, 1, true) then
    self.where = assignment.where
    local value = assignment.value:gsub("(%$+)%(([%w_.]+):?([^()]*)%)", function(mark, name, other)
      if mark ~= "$" or name:lower() ~= key then return nil end
      local earlier = self:raw(key) or ""
      size = size + #earlier
      self:check_size(size)
      return earlier ~= "" and earlier or other
    end)
    if value ~= assignment.value then
      assignment = { key = key, name = assignment.name, value = value, where = assignment.where }
    end
  end
  self.assigned[key] = assignment
end

---@param text string
---@param cause string what holds the text
---@return string
function Macros:substitute(text, cause)
  if not text:find("$", 1, true) then return text end
  if self.depth >= macros.DEEPEST then
    problem.raise(self.where, "the macro '%s' is in a loop, or lies more than %d deep", cause,
      macros.DEEPEST)
  end
  self.depth = self.depth + 1
  text = text:gsub("%$(%$?[%w_]*)(%b())", self.replace)
  self.depth = self.depth - 1
  return text
end

---For use within an expansion.
---@param name string
---@return string?
function Macros:value(name)
  local key = name:lower()
  local raw = self:raw(key)
  if not raw and OF_THE_POOL[key] then
    problem.raise(self.where, "the macro $(%s) is not supported", name)
  end
  self.used[key], self.uses = true, self.uses + 1
  if self.uses > macros.MOST_USES then
    problem.raise(self.where, "the line exceeds the limit of %d uses of macros", macros.MOST_USES)
  end
  return raw and self:substitute(raw, name)
end

---What has only the look of a macro stays, as does "$$(...)", whose turn comes later.
---@param prefix string between "$" and the parentheses
---@param group string with its parentheses
---@return string
function Macros:call(prefix, group)
  local body = self:substitute(group:sub(2, -2), group)
  local name, default = body:match("^([%w_./]+)%f[:\0]:?(.*)$")
  local call = prefix ~= "" and functions.find(prefix)
  local text, why
  if call then
    text, why = call(self, body)
    text = text or problem.raise(self.where, "cannot expand $%s%s: %s", prefix, group, why)
  elseif prefix == "" and name then
    text = self:value(name) or ""
    if text == "" then text = default end
  else
    text = ("$%s(%s)"):format(prefix, body)
  end
  self.size = self.size + #text
  self:check_size(self.size)
  return text
end

---@param text string
---@param where string
---@return string
function Macros:expand(text, where)
  self.where, self.uses, self.size, self.depth = where, 0, 0, 0
  return self:substitute(text, text)
end

---The value of a key, or else of its other name. An empty one counts as not set.
---@param key string
---@param alias? string
---@return string? value
---@return string? where
function Macros:get(key, alias)
  local assignment = self.assigned[key]
  local raw = self.live[key] or assignment and assignment.value
  if raw then
    local where = assignment and assignment.where or self.where
    local value = lines.trim(self:expand(raw, where))
    self.used[key] = true
    if value ~= "" then return value, where end
  end
  if alias and self.assigned[alias] then return self:get(alias) end
  return nil
end

local TRUTHS = { ["true"] = true, t = true, yes = true, ["1"] = true,
  ["false"] = false, f = false, no = false, ["0"] = false }

---@param text string
---@return boolean? nil if it is neither
function macros.truth(text) return TRUTHS[text:lower()] end

---@param key string
---@param alias? string
---@return boolean?
function Macros:flag(key, alias)
  local value, where = self:get(key, alias)
  if value and macros.truth(value) == nil then
    problem.raise(where, "%s must be true or false, not '%s'", key, value)
  end
  return value and macros.truth(value)
end

return macros
