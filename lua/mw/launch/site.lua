-- A site is one place that takes jobs: a batch system, or one host of an ssh launcher.
local files = require "mw.system.files"
local lazy = require "mw.lazy"
local program = require "mw.system.program"

local site = {}

---What the master tells its steward.
---@class (private) mw.LaunchPlan
---@field launchers mw.Launcher[]
---@field run string random, and in the name of each job
---@field submissions? integer so far
---@field address string
---@field key_file string
---@field checkpoint? string
---@field command? string[]
---@field interpreter string
---@field folder string the master's current one

---@alias mw.JobState "pending"|"running"|"suspended"|"failed"|"ending"

---How jobs are handled at one kind of site. A function that fails raises an error.
---`submit` returns the ids of at least one job, and at most `count`.
---`query` leaves out the jobs that have ended. It may give a reason for any job's state or end, and
---the jobs' names.
---`take_output` gives both ends of what an ended job wrote, if that can be found, and forgets it.
---@class (private) mw.BatchSystem
---@field prepare? fun(at: mw.Site) before the first submission; it may lower `at.slots`
---@field submit fun(at: mw.Site, count: integer, slots: integer, name: string): string[]
---@field query fun(at: mw.Site, ids: string[]): table<string, mw.JobState>, mw.ById?, mw.ById?
---@field cancel fun(at: mw.Site, ids: string[])
---@field cancel_named? fun(at: mw.Site, name: string)
---@field take_output fun(at: mw.Site, id: string, name: string): string?
---@field preview fun(at: mw.Site, count: integer, slots: integer): string
---@field has_random_ids? boolean so an id shows whose job it is

---@alias mw.ById table<string, string>

---@class (private) mw.Site
---@field kind string
---@field system mw.BatchSystem
---@field label string unique in the run, and the same in a rerun
---@field prefix string comes before a job's id in its workers' `job`
---@field host? string
---@field settings mw.LaunchSettings
---@field plan mw.LaunchPlan
---@field least integer
---@field most integer
---@field slots integer
---@field memo table for its system's use
---@field folder? string of its scripts and their output, once there is one
---@field closing? boolean
---@field was_cut_short? boolean the last submission, which may thus have made jobs
local Site = {}
Site.__index = Site

-- What a dry run shows in place of a folder's name, and of a job's.
site.UNMADE, site.UNNAMED = "mw-jobs-XXXXXX", "mw-XXXXXXXX-N"

---@param fields table
---@return mw.Site
function site.new(fields)
  fields.system, fields.memo = lazy.require("mw.launch.systems." .. fields.kind), {}
  return setmetatable(fields, Site)
end

---The nodes must see this folder, and are likeliest to see the master's own, or else the home.
---@param parent? string
---@return string parent
---@return string name which needs no quoting
function Site:make_folder(parent)
  self.folder = self.folder
    or files.make_job_folder(parent and { parent } or { self.plan.folder, os.getenv("HOME") })
  return self.folder:match("^(.*/)(.*)$")
end

---A name for the jobs of one submission, which no others have.
---@return string
function Site:new_name()
  self.plan.submissions = (self.plan.submissions or 0) + 1
  return ("mw-%s-%d"):format(self.plan.run, self.plan.submissions)
end

---As `program.run`, for a command that may make jobs. It does not hold up the close for long.
---@param call mw.Invocation
---@return string output
function Site:run_submission(call)
  function call.is_unwanted() return self.closing end
  local ending = program.try(call)
  self.was_cut_short = self.was_cut_short or ending.was_killed
  if not ending.ok then program.blame(call[1], ending) end
  return ending.output
end

---Deals the workers out to the hosts, a job at a time.
---@param settings mw.LaunchSettings
---@return integer[] shares
local function deal(settings)
  local shares, places, step = {}, settings.hosts and #settings.hosts or 1, settings.slots or 1
  for turn = 0, (settings.most - 1) // step do
    local place = turn % places + 1
    shares[place] = (shares[place] or 0) + math.min(step, settings.most - turn * step)
  end
  return shares
end

---@param plan mw.LaunchPlan
---@return mw.Site[][] sites for each launcher
function site.of_plan(plan)
  local all, uses, first_issuer = {}, {}, nil
  for i, launcher in ipairs(plan.launchers) do
    local settings, least = launcher._settings, launcher._settings.least
    all[i] = {}
    for place, share in ipairs(deal(settings)) do
      local host = settings.hosts and settings.hosts[place]
      local label = host and "ssh " .. host or launcher._kind == "own" and "launcher"
        or launcher._kind
      uses[label] = (uses[label] or 0) + 1
      if uses[label] > 1 then label = ("%s#%d"):format(label, uses[label]) end
      -- Two systems may give the same id. Those of ssh are random.
      local issuer = launcher._kind == "own" and label or launcher._kind
      first_issuer = first_issuer or not host and issuer
      all[i][place] = site.new {
        kind = launcher._kind,
        label = label,
        prefix = (host or issuer == first_issuer) and "" or issuer .. ":",
        host = host,
        settings = settings,
        plan = plan,
        least = math.min(least, share),
        most = share,
        slots = math.min(settings.slots or host and share or 1, share),
      }
      least = math.max(0, least - share)
    end
  end
  return all
end

return site
