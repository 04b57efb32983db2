-- A master with all that serves it: stations, a manager, their links, and a folder of their own.
local folder = require "spec.support.folder"
local kit = require "spec.remote.kit"
local links = require "spec.soak.links"
local loop = require "spec.soak.loop"
local probe = require "spec.support.probe"
local uv = require "spec.support.uv"

local rig = { LOST_AFTER = 2 }

local ROOT = uv.cwd()
local MASTER = ROOT .. "/spec/soak/master.lua"
local NOTES_KEPT = 40

local Rig = {}
Rig.__index = Rig

function Rig:trace(who, text)
  local line = ("%8.2f %s: %s"):format(loop.now() - self.began, who, text)
  if os.getenv("SOAK_VERBOSE") then print(self.name, line) end
  return line
end

-- Keeps a line for the diagnosis.
function Rig:note(who, text)
  table.insert(self.notes, self:trace(who, text))
  if #self.notes > NOTES_KEPT then table.remove(self.notes, 1) end
end

local function environment(home)
  local variables, list = uv.os_environ(), {}
  for name in pairs(variables) do
    if name:find("^MW_") then variables[name] = nil end
  end
  variables.LUA_PATH_5_4 = ROOT .. "/?.lua;" .. package.path
  variables.SOAK_HOME, variables.TMPDIR = home, home .. "/tmp"
  variables.MW_KEY_FILE, variables.MW_PROGRESS = home .. "/key", "0"
  -- Caches are full before the warm-up ends.
  variables.MW_CACHE_SIZE = "1M"
  -- Otherwise glibc raises this as it goes, and keeps tens of MiB of freed values, which would
  -- hide a leak.
  variables.MALLOC_MMAP_THRESHOLD_ = "131072"
  for name, value in pairs(variables) do list[#list + 1] = name .. "=" .. value end
  return list
end

-- A part is the master, a station or a manager: it has `name`, `arguments`, and now its `child`.
function Rig:start(part)
  if part == self.master then
    self.life = self.life + 1
    assert(os.rename(self.home:write("life.new", self.life .. "\n"), self.home:file("life")))
  end
  part.is_killed = false
  part.child = loop.start_lua(part.arguments, {
    cwd = self.home:file("work"), env = self.env, on_output = part.on_output,
    on_message = function(line)
      self:note(part.name, line)
      local signal = line:match("was killed by signal (%d+)")
      if signal and signal ~= "9" or line:find("exited with status") then self.crash = line end
    end,
  })
end

function Rig:owns(pid)
  local variables = "\0" .. (kit.read(("/proc/%s/environ"):format(pid)) or "")
  return variables:find(("\0SOAK_HOME=%s\0"):format(self.home.path), 1, true) ~= nil
end

-- Orphans too. It pauses now and then, since the proxies share this thread.
function Rig:processes()
  local found = {}
  for i, name in ipairs(probe.list("/proc")) do
    if name:find("^%d+$") and self:owns(name) then found[#found + 1] = tonumber(name) end
    if i % 32 == 0 then loop.sleep(0.001) end
  end
  return found
end

-- Only a process of this rig gets the signal. Returns whether there was one.
function Rig:signal(pid, signal) return self:owns(pid) and uv.kill(pid, signal) ~= nil end

-- What was on its way to a killed host is kept for as long as that might return. A steady master's
-- memory is judged, so there this must be far shorter than a window of readings.
local function add_host(self, name, is_mortal, words)
  local linger = self.mode == "steady" and 30 or 180
  local arguments = kit.words({ kit.COMMAND }, words, { "--linger", linger })
  table.insert(self.hosts, { name = name, is_mortal = is_mortal, arguments = arguments })
end

local function add_link(self)
  local link = self.transport == "files" and links.files(self.home:file("link")) or links.tcp()
  table.insert(self.links, link)
  return link
end

-- Returns the address for the master.
local function add_hosts(self)
  local top = add_link(self)
  local address = top.near
  if self.transport == "manager" then
    local site = add_link(self)
    add_host(self, "manager", self.mode == "single", {
      "manager", address, "--site", "east", "--slots", 0, "--listen", site.far, "--cache", "2M",
    })
    address = site.near
  end
  local slots = self.mode == "steady" and 2 or 1
  add_host(self, "station", false, { "worker", address, "--slots", slots })
  add_host(self, "mortal station", true, { "worker", address, "--slots", 1, "--job", "mortal" })
  return top.far
end

function rig.is_remote(transport)
  return transport == "tcp" or transport == "files" or transport == "manager"
end

local function listen_for_cues(self, on_cue)
  local path = self.home:file("cues")
  assert(os.execute(("mkfifo '%s'"):format(path:gsub("'", [['\'']]))))
  self.cues = uv.new_pipe()
  assert(self.cues:open(assert(uv.fs_open(path, "r+", 0))))
  loop.read_lines(self.cues, on_cue, function() end)
end

-- `on_output` gets each line from the master, and `on_cue` each from a task.
function rig.open(mode, transport, on_output, on_cue)
  local home = folder.new()
  local self = setmetatable({
    mode = mode, transport = transport, name = mode .. " " .. transport, home = home,
    env = environment(home.path), began = loop.now(), life = 0, notes = {}, hosts = {}, links = {},
  }, Rig)
  for _, name in ipairs { "tmp", "work" } do assert(uv.fs_mkdir(home:file(name), 448)) end
  kit.write(home:file("key"), assert(uv.random(32)), "600")
  listen_for_cues(self, on_cue)
  local address = rig.is_remote(transport) and add_hosts(self) or nil
  self.master = {
    name = "master", on_output = on_output,
    arguments = kit.words { MASTER, mode, transport, rig.LOST_AFTER, address },
  }
  self.parts = { self.master, table.unpack(self.hosts) }
  for _, part in ipairs(self.parts) do self:start(part) end
  return self
end

local function ending_of(part)
  local child = part.child
  return ("the %s ended with status %d, signal %d"):format(part.name, child.status, child.signal)
end

-- Raises if a part has ended by itself. The pool of a single job dismisses its hosts as it closes.
function Rig:check_parts()
  if self.crash then error("a worker has died by itself: " .. self.crash, 0) end
  for _, part in ipairs(self.parts) do
    local child = part.child
    local may_leave = self.mode == "single" and part ~= self.master
    if child.status and not part.is_killed
      and not (may_leave and child.status == 0 and child.signal == 0) then
      error(ending_of(part), 0)
    end
  end
end

local function add_files(path, found)
  local listing = uv.fs_scandir(path)
  if not listing then return found end
  for name, kind in uv.fs_scandir_next, listing do
    found[#found + 1] = path .. "/" .. name
    if kind == "directory" then add_files(found[#found], found) end
  end
  return found
end

-- All that is in TMPDIR and in the folder of a link.
function Rig:temporary_files()
  return add_files(self.home:file("link"), add_files(self.home:file("tmp"), {}))
end

-- A killed master that has no worker has nobody to clean up after it.
function Rig:forgive_leftovers()
  for _, name in ipairs(probe.list(self.home:file("tmp"))) do
    assert(os.rename(self.home:file("tmp/" .. name), self.home:file(name)))
  end
end

-- Ends the master's input, and raises unless all then ends well and leaves nothing. If the last
-- master `may_not_listen`, the lock and the empty box of a killed one may remain.
function Rig:finish(patience, may_not_listen)
  local function expect(what, condition)
    if not loop.wait(patience, condition) then error(what, 0) end
  end
  local master = self.master.child
  master.input:close()
  expect("the master does not end", function() return master.status end)
  if master.status ~= 0 or master.signal ~= 0 then error(ending_of(self.master), 0) end
  for _, host in ipairs(self.hosts) do
    -- One that was not connected at the end has not been dismissed, and would linger.
    local child = host.child
    local is_dismissed = loop.wait(0.5, function() return child.status end)
    if not is_dismissed then uv.kill(child.pid, "sigterm") end
    expect(("the %s does not end"):format(host.name), function() return child.status end)
    local is_well = child.signal == 0 and child.status <= 1 or child.signal == uv.constants.SIGTERM
    if not is_well then error(ending_of(host), 0) end
  end
  expect("processes are left", function() return #self:processes() == 0 end)
  for _, name in ipairs(may_not_listen and { ".mw-lock", "to-master" } or {}) do
    os.remove(self.home:file("link/" .. name))
  end
  local left = self:temporary_files()
  if #left > 0 then error("files are left: " .. table.concat(left, " "), 0) end
end

local function describe(pid)
  local function read(name) return kit.read(("/proc/%d/%s"):format(pid, name)) or "" end
  return ("%8d of %s, state %s in %s: %s"):format(pid, probe.status(pid, "PPid"),
    probe.status(pid, "State"), read("wchan"), read("cmdline"):gsub("%c", " "):sub(1, 150))
end

-- The latest events, the processes, and what `mw status` says.
function Rig:diagnosis()
  local lines = { "The latest events:", table.unpack(self.notes) }
  local function add(line) lines[#lines + 1] = line end
  add("The processes:")
  for _, pid in ipairs(self:processes()) do add(describe(pid)) end
  if not self.master.child.status then
    add("mw status:")
    local words = kit.words { kit.COMMAND, "status", self.master.child.pid }
    local asking = loop.start_lua(words, { env = self.env, on_message = add })
    loop.wait(15, function() return asking.status and asking.is_read end)
  end
  return table.concat(lines, "\n")
end

function Rig:__close()
  self.is_closed = true
  loop.wait(60, function()
    local left = self:processes()
    for _, pid in ipairs(left) do self:signal(pid, "sigkill") end
    return #left == 0
  end)
  for _, link in ipairs(self.links) do link.close() end
  self.cues:close()
  local _ <close> = self.home
end

return rig
