-- A job on its worker, from its inputs to its outputs.
local build = require "mw.exec.build"
local core = require "mw.core"
local desk = require "mw.exec.desk"
local failure = require "mw.failure"
local inputs = require "mw.exec.inputs"
local job = require "mw.exec.job"
local manifest = require "mw.exec.manifest"
local outputs = require "mw.exec.outputs"
local program = require "mw.exec.program"
local scratch = require "mw.exec.scratch"

local perform = {}

local PAUSE = 0.02
-- A job's timeout is for its program, and may be far too short for a compiler.
local LEAST_TIME_TO_COMPILE = 600

---@class (private) mw.Attempt
---@field servant mw.Servant
---@field order mw.JobOrder
---@field desk mw.Desk nil for a job with no files at all
---@field site? mw.Scratch
---@field streams mw.Streams
---@field described table<mw.AssignedFile, string> the inputs' manifests
---@field traces mw.Traces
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
      local timeout = order.timeout and math.max(order.timeout, LEAST_TIME_TO_COMPILE)
      local streams = { folder = site.folder, timeout = timeout }
      local running, result, ending =
        program.run(self.servant, order, site:translate(order.compile), streams)
      running:finish()
      local kind, message = program.judge("its 'compile'", result, ending, { [0] = true }, streams)
      if kind then failure.raise(kind, message, result) end
    end)
  end
  for _, file in ipairs(order.outputs) do
    local place = site:prepare(file.name)
    if file.is_folder then core.files.make_folders(place) end
  end
end

---Nil if it runs in its folder, and nobody asks what it does there.
---@param file mw.AssignedFile an output
---@return string? path
function Attempt:place_of(file)
  if self.site then return self.site:place(file.name) end
  return self.order.traces and file.path ~= self.order.folder and file.path or nil
end

---In its folder nothing is renamed, so a submit file's own outputs need not be at their paths.
---@return mw.AssignedFile?
function Attempt:find_missing()
  for _, file in ipairs(self.order.outputs) do
    local place, is_optional =
      self:place_of(file), file.optional or (file.spreads and not self.site)
    if place and not is_optional and not core.files.look(place) then return file end
  end
  return nil
end

---@param running mw.Running
---@return string? fault why its outputs are not whole
function Attempt:await_outputs(running)
  local order, streams, deadline = self.order, self.streams, core.clock() + job.GRACE
  local written = {}
  for _, file in ipairs(order.outputs) do written[self:place_of(file) or false] = file.name end
  if order.stdout and order.stdout.index then written[streams.stdout] = order.stdout.path end
  written[false] = nil
  while next(written) and (running:lingers() or self:find_missing()) and core.clock() < deadline do
    core.sleep(PAUSE)
  end
  for place, name in pairs(order.accept ~= true and running:lingers() and written or {}) do
    if running:holds(core.files.real_path(place) or place) then
      return ("left a process that is still writing '%s'; it must wait for that"):format(name)
    end
  end
  return nil
end

---@param files mw.AssignedFile[]
---@param marks table<string, mw.Mark|false> receives them as they are in the job's folder
function Attempt:mark_in_place(files, marks)
  for _, file in ipairs(not self.site and self.order.traces and files or {}) do
    if file.path ~= self.order.folder then marks[file.path] = manifest.mark_of(file.path) end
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
  local traces, travelling = self.traces, {}
  self:mark_in_place(self.order.outputs, traces.outputs)
  for _, parcel in ipairs(parcels) do
    local file = parcel.file
    if self.order.traces and not file.is_log and not outputs.is_bare_folder(parcel) then
      traces.outputs[outputs.destination_of(parcel)] = manifest.mark(parcel.manifest)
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

---What it has written to a file for its output is not delivered, so the result gets the end of it.
---@param message string
---@param result mw.CommandResult
---@return string message
function Attempt:add_to_failure(message, result)
  local file = self.streams.stdout
  if file and file ~= self.streams.stderr then result.stdout = program.tail_of(file) end
  if not (self.site and message:find("No such file")) then return message end
  return message .. "\n(it ran in a scratch folder, which holds only its declared inputs)"
end

---@param servant mw.Servant
---@param order mw.JobOrder
---@return mw.CommandResult
function perform.job(servant, order)
  local self <close> = setmetatable({
    servant = servant, order = order, streams = {}, described = {}, own_files = {},
    traces = { inputs = {}, outputs = {}, kept = {}, host = servant.host },
    desk = order.has_files and desk.of(servant) or nil,
  }, Attempt)
  local words = self:choose_folder()
  local site = self.site
  if site then self:furnish(site) end
  self:mark_in_place(order.inputs, self.traces.inputs)
  self:open_streams()
  local before = site and order.gathers and site:list(true) or nil
  local running <close>, result, ending = program.run(servant, order, words, self.streams)
  local label = order.words[1] == "/bin/sh" and "its shell" or ("'%s'"):format(order.words[1])
  local kind, message = program.judge(label, result, ending, order.accept, self.streams)
  local fault = not kind and (order.accept ~= true or result.exit_code == 0)
    and self:await_outputs(running)
  running:finish()
  local missing = not kind and self:find_missing()
  fault = missing and ("did not make its output '%s'"):format(missing.name) or fault
  if fault then kind, message = "error", label .. " " .. fault end
  if kind then message = self:add_to_failure(message, result) end
  local parcels = site and not kind and self:pack_outputs(site, before) or {}
  local traces = self:deliver(self:pack_streams(parcels, not kind or order.accept == true))
  if kind then failure.raise(kind, message, result) end
  result._traces = order.traces and traces or nil
  return result
end

return perform
