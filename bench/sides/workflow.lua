-- mwlua reading a workflow: GRID-ADL that gathers a list of files in a loop, and one task to join.
package.path = (arg[0]:match("^.*/") or "./") .. "../?.lua;" .. package.path

local load = require "mw.workflow.load"
local measure = require "measure"

local SOURCE = [[
OUTPUT = ""
foreach ${N} in 2..%d {
  task ${N} simulate ${N} -i ${N}.in -o ${N}.out
  OUTPUT = ${OUTPUT} + ${N}.out + ";"
}
task 1 join -i ${OUTPUT} -o data.out
transient ${OUTPUT}
]]

local measurements = {}

function measurements.workflow(size)
  local file = os.tmpname()
  local _ <close> = setmetatable({}, { __close = function() os.remove(file) end })
  local stream <close> = assert(io.open(file, "w"))
  assert(assert(stream:write(SOURCE:format(size))):flush())
  return 1e3 * measure.seconds(os.clock, { size, size - 1 }, function()
    local graph = load.file(file)
    return { #graph.steps, graph.edge_count }
  end)
end

measure.main(measurements)
