-- Expands "$$([NAME])", which HTCondor fills from the job's ClassAd just before the job starts.
local arithmetic = require "mw.workflow.dagman.arithmetic"
local problem = require "mw.reading.problem"

local attributes = {}

-- Each attribute that is known without a "+NAME" key, to the macro that has its value.
local NUMBERS = { clusterid = "clusterid", procid = "procid", dagmanjobid = "dagmanjobid",
  dag_status = "dag_status", requestcpus = "request_cpus" }
local STRINGS = { dagnodename = "job", dagparentnodenames = "dag_parent_names" }

---@param macros mw.Macros
---@param name string in lower case
---@param where string
---@return string? expression
local function look_up(macros, name, where)
  local stated, key = macros:get("my." .. name), NUMBERS[name] or STRINGS[name]
  if stated or not key then return stated end
  local value = macros:expand(("$(%s)"):format(key), where)
  return STRINGS[name] and '"' .. value .. '"' or value
end

---@param expression string
---@return string?
local function constant(expression)
  local text = expression:match('^"(.*)"$')
  if text and not text:find('["\\]') then return text end
  local word, number = expression:lower(), arithmetic.number(expression)
  return (word == "true" or word == "false") and word or math.type(number) == "integer"
    and tostring(number) or nil
end

---@param macros mw.Macros
---@param text string
---@param where string
---@return string
function attributes.expand(macros, text, where)
  if not text:find("$$(", 1, true) then return text end
  return (text:gsub("%$%$(%b())", function(group)
    if group:upper() == "(DOLLARDOLLAR)" then return "$$" end
    local expression = group:match("^%(%[%s*(.-)%s*%]%)$")
      or problem.raise(where, "$$%s is not supported: it names an attribute of the machine", group)
    local name = expression:lower():gsub("^my%.", ""):match("^[%a_][%w_]*$")
    return constant(name and look_up(macros, name, where) or expression) or problem.raise(where,
      "$$%s is not supported: it is not a job attribute with a plain string or integer", group)
  end))
end

return attributes
