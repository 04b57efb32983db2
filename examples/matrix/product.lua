-- Multiplies matrices of size n in blocks of size k. Each of the (n/k)³ tasks multiplies a block of
-- A by a block of B, and the master adds up the results.
local mw = require "mw"
local matrix = require "matrix"

local product = {}

---@class Job
---@field a Matrix
---@field b Matrix
---@field k integer
---@field workers integer
---@field multiply fun(a: Matrix, b: Matrix): Matrix for two blocks, on a worker

---@param job Job
---@return Matrix
local function zeros(job) return matrix.new(matrix.size(job.a), function() return 0.0 end) end

local function add_up(d, task, block) matrix.add_block(d.state, task.i, task.j, block) end

---Two blocks go out with each task and one comes back: 3n³/k numbers in all.
---@param job Job
---@return Matrix
---@return mw.DriverStats
function product.without_groups(job)
  local a, b = matrix.split(job.a, job.k), matrix.split(job.b, job.k)
  local multiply = job.multiply -- to capture `job` would send both matrices to every worker
  return mw.drive {
    workers = job.workers,
    state = zeros(job),
    setup = function(d)
      for i = 1, #a do
        for l = 1, #a do
          for j = 1, #a do d:add { i = i, j = j, a = a[i][l], b = b[l][j] } end
        end
      end
    end,
    work = function(task) return multiply(task.a, task.b) end,
    on_result = add_up,
  }
end

---Each block of B is a group's value and goes to one worker, once: 2n³/k + n² numbers in all.
---If that worker is lost, the driver hands its groups to others.
---@param job Job
---@return Matrix
---@return mw.DriverStats
function product.with_groups(job)
  local a, b = matrix.split(job.a, job.k), matrix.split(job.b, job.k)
  local multiply, arrived = job.multiply, 0
  local function group_of(l, j) return (l - 1) * #b + j end
  return mw.drive {
    workers = job.workers,
    state = zeros(job),
    on_worker = function(_, worker)
      arrived = arrived + 1
      for l = 1, #b do
        for j = 1, #b do
          local group = group_of(l, j)
          if (group - 1) % job.workers + 1 == arrived then worker:join(group, b[l][j]) end
        end
      end
    end,
    setup = function(d)
      for i = 1, #a do
        for l = 1, #a do
          for j = 1, #a do
            local group = group_of(l, j)
            d:add({ i = i, j = j, a = a[i][l], b = group }, { groups = group })
          end
        end
      end
    end,
    work = function(task) return multiply(task.a, mw.current().groups[task.b]) end,
    on_result = add_up,
  }
end

return product
