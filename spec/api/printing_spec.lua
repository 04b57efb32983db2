local await = require "spec.support.await"
local kit = require "spec.api.kit"
local mw = require "mw"
local transports = require "spec.support.transports"

local function here() return "printing_spec.lua:" .. debug.getinfo(2, "l").currentline end

for _, transport in ipairs(transports) do
  describe(("tostring (%s)"):format(transport), function()
    local pool
    before_each(function() pool = mw.pool { workers = 1, transport = transport } end)
    after_each(function() pool:close() end)

    it("shows a pool's workers and tasks", function()
      pool:map(math.abs, { 1, 2 })
      assert.equal("mw.pool (1 worker; tasks: 0 unfinished, 2 done, 0 failed)", tostring(pool))
      assert.matches("^view of mw.pool %(1 worker", tostring(pool:with {}))
      assert.matches("^mw.worker 1 %(idle, pid %d+ on .+%)$", tostring(pool:workers()[1]))
      assert.matches("^mw.share %(%d+ bytes%)$", tostring(pool:share {}))
      pool:close()
      assert.equal("mw.pool (closed)", tostring(pool))
    end)

    it("shows a future's name, state, line and error", function()
      local future, line = pool:with { name = "job" }:submit(error, "oops"), here()
      assert.matches("^mw.future 'job' %(%a+, submitted at .*" .. line, tostring(future))
      future:wait()
      assert.matches("%(failed, .*%): oops$", tostring(future))
    end)

    it("shows a failure with the worker's traceback and the line that submitted it", function()
      local inner, thrown = function() error("oops") end, here()
      local future, submitted = pool:with { name = "job" }:submit(function() inner() end), here()
      local failure = kit.raised(future.get, future)
      local text = tostring(failure)
      kit.contains(("task 'job' failed (error) on worker 1 (%s): "):format(failure.host), text)
      assert.matches(thrown .. ": oops\nstack traceback:.*'inner'", text)
      assert.matches("\nsubmitted at .*" .. submitted, text)
      assert.not_matches("mw/worker.lua", text, 1, true)
      assert.same({ "<" .. text, text .. 1 }, { "<" .. failure, failure .. 1 })
    end)

    it("names the line of a map, and the item that failed", function()
      local failure, line = kit.raised(function() pool:map(math.abs, { 1, {} }) end), here()
      assert.matches("submitted at .*" .. line, tostring(failure))
      kit.contains("item 2", failure)
      assert.equal(2, failure.index)
    end)

    it("explains every other kind of failure", function()
      local function text_of(future, timeout)
        return tostring(kit.raised(future.get, future, timeout))
      end
      local slow = pool:with { timeout = 0.01 }:submit(mw.sleep, 1000)
      kit.contains("ran past its timeout", text_of(slow))
      kit.contains("which failed (timeout)", text_of(pool:submit(print, slow)))
      pool:resize(0)
      await("the worker to leave", function() return #pool:workers() == 0 end)
      local stuck = pool:submit(print)
      kit.contains("is pending", text_of(stuck, 0))
      stuck:cancel()
      kit.contains("cancelled", text_of(stuck))
      kit.contains("no workers", text_of(pool:submit(print)))
    end)
  end)
end
