-- What the parts share: running a measurement in a network of its own, and showing figures.
local cjson = require "cjson"
local measure = require "measure"
local wan = require "spec.wan.wan"

local trial = { DELAY = 0.02 }

---Returns what the part's `measure` does, in a scenario of its own.
---@param part string
---@param settings table
---@return table
function trial.run(part, settings)
  local source = ([[
    package.path = %q
    local cjson = require "cjson"
    print(cjson.encode(require(%q).measure(cjson.decode(%q))))
  ]]):format(package.path, "sites." .. part, cjson.encode(settings))
  return cjson.decode(wan.run(source).stdout)
end

---@param values number[]
---@param format string of one number
---@return string
function trial.spread(values, format)
  return ("F [F, F]"):gsub("F", function() return format end):format(measure.median(values),
    math.min(table.unpack(values)), math.max(table.unpack(values)))
end

---@param is_met boolean
---@return string
function trial.verdict(is_met) return is_met and "met" or "MISSED" end

return trial
