-- Waits for a condition. The deadline only turns a hang into a failure, so it is generous.
local uv = require "spec.support.uv"

local DEADLINE = 60

return function(what, condition)
  local start = uv.hrtime()
  while true do
    uv.run("nowait")
    local result = condition()
    if result then return result end
    if (uv.hrtime() - start) / 1e9 > DEADLINE then error("gave up waiting for " .. what, 2) end
    uv.sleep(2)
  end
end
