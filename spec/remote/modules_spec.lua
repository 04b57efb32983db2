local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local library = require "spec.remote.library"
local mw = require "mw"
local probe = require "spec.support.probe"

describe("a remote worker gets from its master", function()
  it("the modules that it lacks, and those that they require", function()
    cluster.on_each_link(function()
      local site <close> = library.open {
        ["outer.lua"] = "local inner = require 'parts.inner' return { f = inner.twice }",
        ["parts/inner.lua"] = "\u{FEFF}#!/bin/lua\nreturn { twice = function(x) return 2 * x end }",
        ["parts/init.lua"] = "return ...",
        ["large.lua"] = ("return #%q"):format(kit.noise(600000)),
      }
      local outer = require "outer"
      assert.same({ 2, 4 }, site.pool:map(function(x) return outer.f(x) end, { 1, 2 }))
      local function fetch(name) return (require(name)) end
      assert.same({ "parts", 600000 }, site.pool:map(fetch, { "parts", "large" }))
    end, "^$")
  end)

  it("a module that it has in another version", function()
    kit.run(function()
      local site <close> = library.open { ["answer.lua"] = "return 'new'" }
      kit.write(kit.path("elsewhere/answer.lua"), "return 'stale'")
      kit.write(kit.path("elsewhere/own.lua"), "return 'its own'")
      local function fetch(name) return (require(name)) end
      assert.same({ "new", "its own" }, site.pool:map(fetch, { "answer", "own" }))
    end)
  end)

  it("a module as it was when the pool first used it, until a reload", function()
    kit.run(function()
      local site <close> = library.open {
        ["model.lua"] = "return { step = function(x) return x + 1 end }",
      }
      local model = require "model"
      local function task(x) return model.step(x) end
      local gate = site.pool:submit(probe.await_mark, "edited")
      local future = site.pool:with { after = gate }:submit(task, 1)
      local file = package.searchpath("model", package.path)
      kit.write(file, "return { step = function(x) return x + 1000 end }")
      probe.mark("edited")
      assert.equal(2, future:get())
      site.pool:reload()
      assert.equal(1001, site.pool:submit(task, 1):get())
    end)
  end)

  it("classes, whose objects work on both sides", function()
    kit.run(function()
      local site <close> = library.open { ["vector.lua"] = [[
        local Vector = {}
        Vector.__index = Vector
        function Vector.new(x) return setmetatable({ x = x }, Vector) end
        function Vector.__add(a, b) return Vector.new(a.x + b.x) end
        return Vector]],
      }
      local Vector = require "vector"
      local sum = site.pool:submit(function(v) return v + v.new(2) end, Vector.new(1)):get()
      assert.equal(Vector, getmetatable(sum))
      assert.equal(6, (sum + sum).x)
    end)
  end)

  it("the modules that init requires", function()
    kit.run(function()
      local function init() return (require "answer") end
      local site <close> = library.open({ ["answer.lua"] = "return 42" }, { init = init })
      assert.equal(42, site.pool:submit(function() return mw.current().data end):get())
    end)
  end)

  it("modules on a path that it adds later, also within a coroutine or a subtask", function()
    kit.run(function()
      local site <close> = library.open {
        ["more/one.lua"] = "return 1", ["more/two.lua"] = "return 2",
      }
      site:await_workers(1)
      package.path = "more/?.lua;" .. package.path
      assert.same({ 1, 2 }, { site.pool:submit(function()
        return coroutine.wrap(require)("one"), (mw.submit(require, "two"):get())
      end):get() })
    end)
  end)

  it("an edited module after a reload", function()
    cluster.on_each_link(function()
      local site <close> = library.open { ["answer.lua"] = "return 1" }
      local function fetch() return (require "answer") end
      assert.equal(1, site.pool:submit(fetch):get())
      kit.write("answer.lua", "return 2")
      assert.equal(1, site.pool:submit(fetch):get())
      site.pool:reload()
      assert.equal(2, site.pool:submit(fetch):get())
      assert.equal(0, site.pool:stats().workers_lost)
    end, "^$")
  end)
end)

describe("a task fails with the cause, and its remote worker serves on,", function()
  it("if a module has a syntax error, raises, or is nowhere", function()
    kit.run(function()
      local site <close> = library.open {
        ["garbled.lua"] = "\nreturn return", ["raising.lua"] = "\n\nerror('not today')",
      }
      local _, failures = site.pool:with { keep_going = true }:map(function(name)
        return require(name)
      end, { "garbled", "raising", "absent" })
      assert.matches("'garbled' from the master's file.*garbled%.lua:2:", failures[1].message)
      assert.matches("raising%.lua:3: not today", failures[2].message)
      assert.matches("'absent' not found.*no Lua file on the master", failures[3].message)
      assert.equal(0, site.pool:stats().workers_lost)
    end)
  end)

  it("if it captures a C module that the worker's host lacks", function()
    kit.run(function()
      local binary = kit.read(package.searchpath("hazard", package.cpath))
      package.cpath = package.cpath:gsub("^[^;]*", "./?.so")
      local site <close> = library.open { ["hazard.so"] = binary }
      local hazard = require "hazard"
      local future = site.pool:submit(function() hazard.block(0) end)
      future:wait()
      local message, host = future:error().message, site.pool:workers()[1].host
      assert.matches(("cannot load module 'hazard' on %s (search"):format(host), message, 1, true)
      assert.matches("C path '.*%./%?%.so", message)
      assert.equal(7, site.pool:submit(math.abs, -7):get())
    end)
  end)
end)
