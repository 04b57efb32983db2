-- lua-cjson's side.
package.path = (arg[0]:match("^.*/") or "./") .. "../?.lua;" .. package.path

local cjson = require "cjson"
local measure = require "measure"
local workload = require "workload"

local measurements = {}

function measurements.codec(size)
  local records = workload.records(size)
  local function work() return cjson.decode(cjson.encode(records)) end
  return measure.seconds(os.clock, records, work) * 1e3
end

measure.main(measurements)
