-- Named flags that tasks and their master raise and wait for, so that neither depends on time.
-- They are files in one folder. Workers load this module, so it must not require busted.
local await = require "spec.support.await"
local folder = require "spec.support.folder"

local Signals = {}
Signals.__index = Signals

function Signals:raise(name) self.folder:write(name, "") end

function Signals:is_raised(name) return self.folder:read(name) ~= nil end

function Signals:await(name)
  await(("the signal '%s'"):format(name), function() return self:is_raised(name) end)
end

-- Appends a word to the one log.
function Signals:log(word)
  local file <close> = assert(io.open(self.folder:file("log"), "a"))
  file:write(word, " ")
end

function Signals:logged() return (self.folder:read("log") or ""):sub(1, -2) end

-- Occupies a worker of the pool or view until the signal `name` is raised. Returns the future,
-- once the task is running.
function Signals:occupy(pool, name)
  local future = pool:submit(function()
    self:raise(name .. " started")
    self:await(name)
    return name
  end)
  self:await(name .. " started")
  return future
end

function Signals:__close() local _ <close> = self.folder end

return { new = function() return setmetatable({ folder = folder.new() }, Signals) end }
