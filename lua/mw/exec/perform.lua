-- A job on its worker, from its inputs to its outputs.
local build = require "mw.exec.build"
local core = require "mw.core"
local desk = require "mw.exec.desk"
local failure = require "mw.failure"
local inputs = require "mw.exec.inputs"
local manifest = require "mw.exec.manifest"
local outputs = require "mw.exec.outputs"
local path = require "mw.path"
local program = require "mw.exec.program"
local scratch = require "mw.exec.scratch"

local perform = {}

-- An output may take a moment to show on a shared disk, or be finished in the background.
local GRACE, PAUSE = 2, 0.02

---@class (private) mw.Attempt
---@field servant mw.Servant
---@field order mw.JobOrder
---@field desk mw.Desk nil for a job with no files at all
---@field site? mw.Scratch
---@field streams mw.Streams
---@field described table<mw.AssignedFile, string> the inputs' manifests
---@field own_files string[] to be removed
local Attempt = {}
Attempt.__index = Attempt

function Attempt:__close()
  local _ <close> = self.site
  for _, file in ipairs(self.own_files) do os.remove(file) end
end

---@param name string
---@return string path
function Attempt:own_file(name)
  table.insert(self.own_files, self.desk.folder .. "/" .. name)
  return self.desk.folder .. "/" .. name
end

---@param file mw.AssignedFile
---@param to string
function Attempt:bring(file, to)
  local hashes = self.order.traces or self.order.compile ~= nil
  local described = inputs.describe(self.servant, file, hashes)
  self.described[file] = described
  if described then inputs.bring(self.desk, file, described, to) end
end

function Attempt:open_streams()
  local order, streams = self.order, self.streams
  streams.input, streams.timeout = order.input, order.timeout
  if order.stdin then
    streams.stdin = self:own_file("stdin")
    self:bring(order.stdin, streams.stdin)
    if core.files.look(streams.stdin) == "d" then
      core.files.remove(streams.stdin)
      failure.raise("error", ("its stdin '%s' is a folder"):format(order.stdin.path), nil, true)
    end
  end
  for _, name in ipairs { "stdout", "stderr" } do
    local file = order[name]
    local is_shared = name == "stderr" and file and order.stdout and file.path == order.stdout.path
    streams[name] =
      is_shared and streams.stdout or file and (file.index and self:own_file(name) or file.path)
  end
  streams.logs = order.logs and {
    stdout = self:own_file("out.log"), stderr = self:own_file("err.log"),
  }
end

---@return string[] words
function Attempt:choose_folder()
  local order, remote = self.order, self.servant.remote
  local is_shared = not remote or (order.marker and core.files.look(order.marker))
  if order.place == "scratch" or (order.place == "either" and not is_shared) then
    self.site = scratch.new(self.desk, order)
    self.streams.folder = self.site.folder
    return self.site:translate(order.words)
  end
  if core.files.look(order.folder) == "d" then
    self.streams.folder = order.folder
  elseif not remote then
    failure.raise("error", ("its folder '%s' does not exist"):format(order.folder), nil, true)
  end
  return order.place == "either" and order.shared_words or order.words
end

---@param site mw.Scratch
function Attempt:furnish(site)
  local order = self.order
  for _, file in ipairs(order.inputs) do self:bring(file, site:prepare(file.name)) end
  if order.compile then
    build.provide(self.desk, order, site, self.described, function()
      local streams = { folder = site.folder }
      local running, result, ending =
        program.run(self.servant, order, site:translate(order.compile), streams)
      running:finish()
      local kind, message = program.judge("its 'compile'", result, ending, { [0] = true }, streams)
      if kind then failure.raise(kind, message, result) end
    end)
  end
  for _, file in ipairs(order.outputs) do site:prepare(file.name) end
end

---@return mw.AssignedFile?
function Attempt:find_missing()
  for _, file in ipairs(self.site and self.order.outputs or {}) do
    if not file.optional and not core.files.look(self.site:place(file.name)) then return file end
  end
  return nil
end

---@param running mw.Running
function Attempt:await_outputs(running)
  local deadline = core.clock() + GRACE
  while (running:lingers() or self:find_missing()) and core.clock() < deadline do
    core.sleep(PAUSE)
  end
end

---@param file mw.AssignedFile
---@param source string
---@param name? string
---@return mw.Parcel?
function Attempt:parcel(file, source, name)
  local bytes, why, is_missing =
    core.files.manifest(source, self.order.traces or self.servant.remote)
  if is_missing then return nil end
  desk.must(("deliver its output '%s'"):format(file.path), bytes, why)
  return { file = file, source = source, manifest = bytes, name = name }
end

---Adds a folder's contents one by one, so that they join what is there.
---@param parcels mw.Parcel[]
---@param whole mw.Parcel
local function spread(parcels, whole)
  for _, entry in ipairs(manifest.entries(whole.manifest)) do
    parcels[#parcels + 1] = {
      file = whole.file,
      source = manifest.below(whole.source, entry),
      manifest = manifest.of_one(entry),
      name = entry.name,
    }
  end
end

---Whether two parcels may need one file, by their names or through a link.
---@param parcels mw.Parcel[]
---@return boolean
local function overlap(parcels)
  local seen = {}
  for _, parcel in ipairs(parcels) do
    for _, entry in ipairs(manifest.entries(parcel.manifest)) do
      local file = entry.kind ~= "d" and core.files.real_path(manifest.below(parcel.source, entry))
      if seen[file] then return true end
      if file then seen[file] = true end
    end
  end
  return false
end

---@param site mw.Scratch
---@param before? table<string, mw.Entry>
---@return mw.Parcel[]
function Attempt:pack_outputs(site, before)
  local parcels, uses = {}, {}
  for _, file in ipairs(self.order.outputs) do
    local parcel = self:parcel(file, site:place(file.name))
    uses[file.name] = true
    if parcel and file.spreads and parcel.manifest:find("^d") then
      spread(parcels, parcel)
    else
      parcels[#parcels + 1] = parcel
    end
  end
  for _, entry in ipairs(before and site:changes(before, true) or {}) do
    if not uses[entry.name] then
      parcels[#parcels + 1] = self:parcel(self.order.gathers, site:place(entry.name), entry.name)
    end
  end
  local stays = overlap(parcels)
  for _, parcel in ipairs(parcels) do parcel.stays = stays end
  return parcels
end

---What it has written to a file for its errors, and to its logs, is delivered even after a failure.
---@param parcels mw.Parcel[]
---@param succeeded boolean
---@return mw.Parcel[] parcels
function Attempt:pack_streams(parcels, succeeded)
  local order, streams = self.order, self.streams
  local function add(file, source)
    if file and file.index then parcels[#parcels + 1] = self:parcel(file, source) end
  end
  local is_shared = streams.stdout == streams.stderr
  if succeeded or is_shared then add(order.stdout, streams.stdout) end
  if not is_shared then add(order.stderr, streams.stderr) end
  for name, file in pairs(order.logs or {}) do add(file, streams.logs[name]) end
  return parcels
end

---@param parcels mw.Parcel[]
---@return mw.Traces
function Attempt:deliver(parcels)
  local traces, travelling = { inputs = {}, outputs = {}, kept = {}, host = self.servant.host }, {}
  for _, parcel in ipairs(parcels) do
    local file = parcel.file
    if self.order.traces and not file.is_log then
      traces.outputs[file.path] = manifest.mark(parcel.manifest)
    end
    if file.stays then
      traces.kept[file.path] = outputs.keep(self.desk, parcel)
    elseif not file.is_dropped then
      travelling[#travelling + 1] = parcel
    end
  end
  outputs.deliver(self.desk, travelling)
  for file, described in pairs(self.order.traces and self.described or {}) do
    traces.inputs[file.path] = manifest.mark(described, file.omitted)
  end
  return traces
end

---@param servant mw.Servant
---@param order mw.JobOrder
---@return mw.CommandResult
function perform.job(servant, order)
  local self <close> = setmetatable({
    servant = servant, order = order, streams = {}, described = {}, own_files = {},
    desk = order.has_files and desk.of(servant) or nil,
  }, Attempt)
  local words = self:choose_folder()
  local site = self.site
  if site then self:furnish(site) end
  self:open_streams()
  local before = site and order.gathers and site:list(true) or nil
  local running <close>, result, ending = program.run(servant, order, words, self.streams)
  local label = order.words[1] == "/bin/sh" and "its shell" or ("'%s'"):format(order.words[1])
  local kind, message = program.judge(label, result, ending, order.accept, self.streams)
  if site and not kind and #order.outputs > 0
    and (order.accept ~= true or result.exit_code == 0) then
    self:await_outputs(running)
  end
  running:finish()
  local missing = not kind and self:find_missing()
  if missing then
    kind, message = "error", ("%s did not make its output '%s'"):format(label, missing.name)
  end
  local parcels = site and not kind and self:pack_outputs(site, before) or {}
  local traces = self:deliver(self:pack_streams(parcels, not kind or order.accept == true))
  if kind then failure.raise(kind, message, result) end
  result._traces = order.traces and traces or nil
  return result
end

return perform
