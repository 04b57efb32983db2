-- A workflow with a transient file. MOST leaves out its later tasks.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local flow = mw.workflow()
flow:task { name = "upper", shell = "tr a-z A-Z", stdin = "in.txt", stdout = "out.txt" }
if not os.getenv("MOST") then
  flow:task { name = "twice", shell = "cat out.txt out.txt", inputs = "out.txt", stdout = "twice" }
  flow:task { name = "count", shell = "wc -c; echo note >&2", stdin = "twice" }
  flow:transient { "twice" }
end
local outcome = flow:run { workers = 1, folder = "state" }
for _, name in ipairs { "upper", "twice", "count" } do
  local task = outcome.tasks[name]
  if task and task.state == "failed" then error(task.failure) end
end
script.reused(outcome.stats.reused)
print("answer", outcome.tasks.count and tonumber(outcome.tasks.count.result.stdout))
