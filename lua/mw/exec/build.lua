-- Compiling once on each host. What a compile command makes is kept, and copied for later jobs.
--
-- Tasks of one program differ in their data, so not every input can count. A build serves a job
-- with the same command and sources, unless a file that both read has changed. The sources are the
-- inputs that the command names, and those whose names look like source code.
local core = require "mw.core"
local desk = require "mw.exec.desk"
local manifest = require "mw.exec.manifest"
local path = require "mw.path"

local build = {}

local SOURCE_ENDINGS = {}
for ending in ([[c h cc cpp cxx hh hpp hxx inc tcc s asm cu f f77 f90 f95 for go rs java scala kt cs
  d hs ml mli pas zig nim swift m y l pyx ts mk cmake toml mod a o]]):gmatch("%S+") do
  SOURCE_ENDINGS[ending] = true
end
local SOURCE_NAMES = { makefile = true, gnumakefile = true, ["cmakelists.txt"] = true }

---@param name string
---@param described string
---@param words string
---@return boolean
local function is_source(name, described, words)
  local literal = path.base(name):gsub("%p", "%%%0")
  if words:find("[%s'\"=/<;&|(]" .. literal .. "%f[%s%z'\"/;&|)]") then return true end
  for _, entry in ipairs(manifest.entries(described)) do
    local base = path.base(manifest.below(name, entry)):lower()
    if SOURCE_NAMES[base] or SOURCE_ENDINGS[base:match("%.(%w+)$")] then return true end
  end
  return false
end

---@param folder string
---@param digests table<string, string>
---@return string products
---@return boolean exists
local function find(folder, digests)
  for number = 1, math.huge do
    local place = ("%s/%d"):format(folder, number)
    local file <close> = io.open(place .. ".inputs", "rb")
    if not file then return place, false end
    local agrees = true
    for name, digest in pairs((core.unpack(file:read("a")))) do
      agrees = agrees and (digests[name] or digest) == digest
    end
    if agrees then return place, true end
  end
  error("unreachable")
end

---@param entries mw.Entry[]
---@param from string
---@param to string
local function copy_all(entries, from, to)
  for _, entry in ipairs(entries) do
    local target = manifest.below(to, entry)
    desk.must("copy what was compiled",
      core.files.make_folders(entry.kind == "d" and target or path.parent(target)))
    if entry.kind ~= "d" then
      desk.must("copy what was compiled",
        core.files.copy(manifest.below(from, entry), target, entry.kind == "x"))
    end
  end
end

---The list of inputs comes last, and marks the build as whole.
---@param place string
---@param digests table<string, string>
local function seal(place, digests)
  os.remove(place .. ".draft")
  desk.must("keep what was compiled",
    core.files.write(place .. ".draft", 0, core.pack("", math.maxinteger, digests), false))
  desk.must("keep what was compiled", os.rename(place .. ".draft", place .. ".inputs"))
end

---Leaves in the scratch folder what the job's `compile` makes.
---@param at mw.Desk
---@param order mw.JobOrder
---@param site mw.Scratch which has the inputs
---@param described table<mw.AssignedFile, string> their manifests
---@param compile fun() runs the command, and raises its failure
function build.provide(at, order, site, described, compile)
  local words, sources, digests = " " .. table.concat(order.compile, " "), {}, {}
  for _, file in ipairs(order.inputs) do
    local bytes = described[file]
    digests[file.path] = bytes and manifest.mark(bytes).digest
    if bytes and is_source(file.name, bytes, words) then sources[file.name] = digests[file.path] end
  end
  local key = core.digest(false, order.compile, sources, order.env) --[[@as string]]
  local folder = ("%s/builds/%s"):format(at.host_folder, manifest.hex(key))
  desk.must("make " .. folder, core.files.make_folders(folder))
  local _ <close> = desk.must("lock " .. folder, core.files.lock(folder .. "/lock"))
  local place, exists = find(folder, digests)
  if exists then
    local products = desk.must("read what was compiled", core.files.manifest(place, false))
    return copy_all(manifest.entries(products), place, site.folder)
  end
  local before = site:list(false)
  compile()
  core.files.remove(place)
  desk.must("make " .. place, core.files.make_folders(place))
  copy_all(site:changes(before, false), site.folder, place)
  seal(place, digests)
end

return build
