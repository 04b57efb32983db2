-- Runs a program as a child process, and gathers its output as it comes.
local await = require "spec.support.await"
local folder = require "spec.support.folder"
local uv = require "spec.support.uv"

local program = { LUA = uv.exepath() }

-- Has `pid`, `stdout` and `stderr`; once it has ended, `status` and `signal` too.
local Child = {}
Child.__index = Child

function Child:write(text) self.input:write(text) end

function Child:kill(signal)
  if not self.status then uv.kill(self.pid, signal) end
end

-- Waits until the pattern is in its standard output, and returns the first capture.
function Child:await_output(pattern)
  return await(("%q in the output"):format(pattern), function()
    local found = self.stdout:match(pattern)
    assert(found or self.open_pipes > 0, "it ended first:\n" .. self.stdout .. self.stderr)
    return found
  end)
end

function Child:finish()
  if not self.input:is_closing() then self.input:shutdown(function() self.input:close() end) end
  await("the program to end", function() return self.status and self.open_pipes == 0 end)
  return self
end

function Child:__close()
  self:kill("sigkill")
  self:finish()
  local _ <close> = self.folder
end

local function environment(changes)
  local variables, list = uv.os_environ(), {}
  variables.MW_PROGRESS = "0" -- or what `mw run` says would depend on how long it takes
  for name, value in pairs(changes or {}) do variables[name] = value or nil end
  for name, value in pairs(variables) do list[#list + 1] = name .. "=" .. value end
  return list
end

-- `options` may have `cwd`; `env`, with changes to the environment (false removes); and descriptors
-- for `stdout` and `stderr`, which are then not gathered.
function program.start(words, options)
  options = options or {}
  local child = { stdout = "", stderr = "", open_pipes = 0, input = uv.new_pipe() }
  local pipes, process = {}, nil
  for _, name in ipairs { "stdout", "stderr" } do
    pipes[name] = not options[name] and uv.new_pipe() or nil
  end
  process, child.pid = assert(uv.spawn(words[1], {
    args = { table.unpack(words, 2) },
    cwd = options.cwd,
    env = environment(options.env),
    stdio = { child.input, options.stdout or pipes.stdout, options.stderr or pipes.stderr },
  }, function(status, signal)
    child.status, child.signal = status, signal
    process:close()
  end))
  for name, pipe in pairs(pipes) do
    child.open_pipes = child.open_pipes + 1
    pipe:read_start(function(_, text)
      child[name] = child[name] .. (text or "")
      if text then return end
      child.open_pipes = child.open_pipes - 1
      pipe:close()
    end)
  end
  return setmetatable(child, Child)
end

function program.run(words, options)
  local child <close> = program.start(words, options)
  return child:finish()
end

-- Starts Lua on this source, as the file script.lua in a folder of its own, with `options.args`.
function program.start_lua(source, options)
  local home = folder.new()
  local script, arguments = home:write("script.lua", source), (options or {}).args or {}
  local child = program.start({ program.LUA, script, table.unpack(arguments) }, options)
  child.folder = home
  return child
end

function program.run_lua(source, options)
  local child <close> = program.start_lua(source, options)
  return child:finish()
end

return program
