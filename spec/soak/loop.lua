-- Coroutines on luv's event loop, and the child processes that they watch.
local uv = require "spec.support.uv"

local loop = {}

function loop.now() return uv.hrtime() / 1e9 end

function loop.after(seconds, action)
  local timer = uv.new_timer()
  uv.update_time()
  timer:start(math.floor(seconds * 1000), 0, function()
    timer:close()
    action()
  end)
end

-- `body` may sleep. It must catch its own errors.
function loop.spawn(body) coroutine.wrap(body)() end

function loop.sleep(seconds)
  local thread = coroutine.running()
  loop.after(seconds, function() assert(coroutine.resume(thread)) end)
  coroutine.yield()
end

-- Whether the condition has come true in time. A stall of this process counts as one step.
function loop.wait(seconds, condition)
  local STEP = 0.05
  for _ = 1, seconds / STEP do
    if condition() then return true end
    loop.sleep(STEP)
  end
  return condition() and true or false
end

-- Calls `on_line` for each whole line, and `on_end` at the end.
function loop.read_lines(pipe, on_line, on_end)
  local rest = ""
  pipe:read_start(function(_, text)
    if not text then return pipe:close(), on_end() end
    local from = 1
    rest = rest .. text
    for line, after in rest:gmatch("([^\n]*)\n()") do
      from = after
      on_line(line)
    end
    rest = rest:sub(from)
  end)
end

-- Starts Lua with these arguments. `how` has `cwd`, `env`, `on_output` and `on_message`. The child
-- has `pid` and `input`, later `status` and `signal`, and `is_read` once its output has ended.
function loop.start_lua(arguments, how)
  local child, output, messages = { input = uv.new_pipe() }, uv.new_pipe(), uv.new_pipe()
  local process
  process, child.pid = assert(uv.spawn(uv.exepath(), {
    args = arguments, cwd = how.cwd, env = how.env, stdio = { child.input, output, messages },
    detached = true, -- Ctrl-C is for the conductor, which then cleans up
  }, function(status, signal)
    child.status, child.signal = status, signal
    process:close()
    if not child.input:is_closing() then child.input:close() end
  end))
  loop.read_lines(output, how.on_output or how.on_message, function() child.is_read = true end)
  loop.read_lines(messages, how.on_message, function() end)
  return child
end

return loop
