-- Telling a killed run's jobs from others with the same ids. An id alone shows nothing: HTCondor
-- counts for each submit host, two clusters may share a home folder, and process ids are reused.
local files = require "mw.system.files"
local program = require "mw.system.program"

local origin = {}

---Where a job was submitted. What cannot be found out is nil.
---@class (private) mw.Origin
---@field host? string
---@field boot? string

---@return mw.Origin
function origin.here()
  local has_host, host = pcall(program.run, { "uname", "-n" })
  local has_boot, boot = pcall(files.read, "/proc/sys/kernel/random/boot_id")
  return { host = has_host and host:match("%S+") or nil, boot = has_boot and boot or nil }
end

---What the site's answer shows of a job that was adopted. A site that tells no names leaves one
---proof: the job has joined again, and its id was given out on this host since it last started.
---@param job mw.BatchJob
---@param here mw.Origin
---@param is_listed boolean
---@param name? string under which it is listed
---@return "ours"|"ended"|"elsewhere"|"another's"|"unknown"
function origin.judge(job, here, is_listed, name)
  local from = job.origin or {}
  if is_listed and name == job.name then return "ours" end
  if is_listed and not name then
    local is_same = from.boot and from.boot == here.boot and from.host == here.host
    return is_same and job.station and "ours" or "unknown"
  end
  if from.host ~= here.host and not job.station then return "elsewhere" end
  return is_listed and "another's" or "ended"
end

return origin
