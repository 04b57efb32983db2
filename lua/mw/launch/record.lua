-- The file beside a checkpoint that lists a run's jobs, for the run that resumes it after a kill.
local core = require "mw.core"
local files = require "mw.system.files"
local fleet = require "mw.launch.fleet"
local site = require "mw.launch.site"

local record = {}

-- The rest of the file is one encoded mw.RecordedRun.
local MARK = "mw jobs 2\n"

---@class (private) mw.RecordedJob
---@field id string
---@field name string
---@field slots integer
---@field origin mw.Origin

---@class (private) mw.RecordedSite
---@field kind string
---@field label string
---@field host? string
---@field extra string[]
---@field terms string
---@field jobs mw.RecordedJob[]

---@class (private) mw.RecordedRun
---@field sites mw.RecordedSite[]
---@field folders string[]

---@class (private) mw.Record
---@field path? string
---@field fleets mw.Fleet[]
---@field inherited string[] folders of earlier runs
---@field written? string
---@field say fun(message: string)
local Record = {}
Record.__index = Record

---A job is of use to another run only if this is the same.
---@param at mw.Site
---@return string
local function terms_of(at)
  local plan, settings = at.plan, at.settings
  return ("%q"):rep(7):format(plan.address, plan.key_file, table.concat(plan.command or {}, "\0"),
    at.prefix, table.concat(settings.groups, "\0"), settings.preamble, settings.memory)
end

---@param path string
---@return string?
local function contents(path)
  local ok, bytes = pcall(files.read, path)
  return ok and bytes or nil
end

---A site that this run does not use gets a fleet that only cancels.
---@param old mw.RecordedSite
---@param plan mw.LaunchPlan
---@param scene mw.Scene
function Record:take_over(old, plan, scene)
  local heir
  for _, each in ipairs(self.fleets) do
    if each.at.kind == old.kind and each.at.label == old.label then heir = each end
  end
  if not heir and old.kind == "own" then
    return self.say("the killed run's own launcher is not in use, so its jobs cannot be cancelled")
  end
  local is_of_use = heir ~= nil and terms_of(heir.at) == old.terms
  if not heir then
    heir = fleet.new(site.new {
      kind = old.kind, label = old.label, prefix = old.label .. ":", host = old.host, plan = plan,
      settings = { extra = old.extra, groups = {} }, least = 0, most = 0, slots = 1,
    }, scene, {})
    self.fleets[#self.fleets + 1] = heir
  end
  for _, job in ipairs(old.jobs) do heir:adopt(job, is_of_use) end
end

---Hands the jobs of a killed run to the fleets, whose list may grow.
---@param plan mw.LaunchPlan
---@param fleets mw.Fleet[]
---@param scene mw.Scene
---@return mw.Record
function record.open(plan, fleets, scene)
  local self = setmetatable({ fleets = fleets, inherited = {}, say = scene.say }, Record)
  self.path = plan.checkpoint and plan.checkpoint .. ".jobs"
  local bytes = self.path and contents(self.path)
  if not bytes then return self end
  if bytes:sub(1, #MARK) ~= MARK then
    self.say(self.path .. " is some other file, so a resumed run will not know of this one's jobs")
    self.path = nil
    return self
  end
  self.written = bytes
  local ok, problem = pcall(function()
    local run = core.decode(bytes:sub(#MARK + 1))
    for i, folder in ipairs(run.folders) do self.inherited[i] = tostring(folder) end
    for _, old in ipairs(run.sites) do self:take_over(old, plan, scene) end
  end)
  if not ok then
    self.say(("%s is damaged, so the killed run's jobs may be left: %s"):format(self.path, problem))
  end
  return self
end

---@return string[]
function Record:folders()
  local folders = table.move(self.inherited, 1, #self.inherited, 1, {})
  for _, each in ipairs(self.fleets) do folders[#folders + 1] = each.at.folder end
  return folders
end

function Record:save()
  if not self.path then return end
  local run = { sites = {}, folders = self:folders() }
  for _, each in ipairs(self.fleets) do
    local at, jobs = each.at, {}
    for i, job in ipairs(each.jobs) do
      jobs[i] = { id = job.id, name = job.name, slots = job.slots, origin = job.origin }
    end
    run.sites[#run.sites + 1] = next(jobs) and {
      kind = at.kind, label = at.label, host = at.host, extra = at.settings.extra,
      terms = terms_of(at), jobs = jobs,
    }
  end
  local bytes = MARK .. core.encode(run)
  local ok, problem = pcall(files.write, self.path, bytes, files.PRIVATE)
  if not ok and not self.has_failed then self.say(tostring(problem)) end
  self.written, self.has_failed = ok and bytes or self.written, not ok
end

---Removes the folders too. A resumed run may already have written a record of its own.
function Record:remove()
  for _, folder in ipairs(self:folders()) do files.remove_job_folder(folder) end
  if self.path and self.written and contents(self.path) == self.written then
    os.remove(self.path)
  end
end

return record
