-- A real terminal to run a command in and to look at: a tmux of its own.
local await = require "spec.support.await"
local folder = require "spec.support.folder"
local program = require "spec.support.program"

local Terminal = {}
Terminal.__index = Terminal

function Terminal:tmux(...)
  local words = { "tmux", "-u", "-f", "/dev/null", "-S", self.dir:file "socket", ... }
  local run = program.run(words, { env = self.env, cwd = self.dir.path })
  assert(run.status == 0, run.stderr)
  return run.stdout
end

-- What it shows, with what has scrolled off. Colours are left out unless `flag` is "-e".
function Terminal:screen(flag)
  return (self:tmux("capture-pane", "-p", "-S", "-", flag):gsub(" +\n", "\n"):gsub("\n+$", "\n"))
end

function Terminal:await(pattern)
  local screen
  local appeared = pcall(await, pattern, function()
    screen = self:screen()
    return screen:find(pattern)
  end)
  assert(appeared, ("%q has not appeared in:\n%s"):format(pattern, screen))
  return screen
end

-- The screen, once the command has ended; and its status.
function Terminal:finish()
  local screen, status = self:await("<%d+>\n"):match("^(.*)<(%d+)>\n")
  return screen, tonumber(status)
end

function Terminal:__close()
  local _ <close> = self.dir
  self:tmux("kill-server")
end

-- `options` may have `columns`, `rows`, `env`, and `files` to write into its folder `dir`.
local function start(command, options)
  local env = { MW_PROGRESS = false, NO_COLOR = false, TMUX = false, LC_ALL = "C.UTF-8" }
  for name, value in pairs(options.env or {}) do env[name] = value end
  local self = setmetatable({ dir = folder.new(), env = env }, Terminal)
  for name, text in pairs(options.files or {}) do self.dir:write(name, text) end
  self:tmux("new-session", "-d", "-x", tostring(options.columns or 100),
    "-y", tostring(options.rows or 30), "sh", "-c", command .. '; echo "<$?>"; read line')
  return self
end

return { start = start }
