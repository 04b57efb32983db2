require "mw" -- first, so that its parts are not loaded a second time
local disk = require "spec.exec.disk"
local forgery = require "spec.exec.forgery"
local kit = require "spec.remote.kit"
local request = require "mw.request"
local site = require "spec.exec.site"
local uv = require "spec.support.uv"

local UNDECLARED, DENIED = "the task has not declared it", "Permission denied"

describe("a worker's request", function()
  it("is refused if its task has declared no file", function()
    site.in_processes(function()
      local s <close> = site.open()
      assert.same({ UNDECLARED, UNDECLARED, UNDECLARED, "granted " }, forgery.ask(s.pool, nil, {
        { verb = request.MANIFEST }, forgery.read(0, ""), forgery.write(0, "", ""), forgery.COMMIT,
      }))
      assert.same({}, disk.tree())
    end)
  end)

  it("reaches only the entries of its permit, each in its own way", function()
    site.in_processes(function()
      local s <close> = site.open()
      disk.write("in", "input")
      disk.write("out", "old")
      local permit = { "i" .. uv.cwd() .. "/in", "o" .. uv.cwd() .. "/out" }
      local answers = forgery.ask(s.pool, permit, {
        forgery.write(0, "", ""), forgery.read(1, ""), { verb = request.MANIFEST, index = 1 },
        forgery.read(2, ""), forgery.write(2, "", ""), forgery.write(0xffffffff, "", ""),
        forgery.write(0x40000001, "", ""), { verb = 0 }, { verb = 99, index = 1 },
      })
      assert.equal(UNDECLARED:rep(9), table.concat(answers))
      assert.same({ "Invalid argument", "Invalid argument", "Invalid argument" },
        forgery.ask(s.pool, permit, {
          forgery.read(0, "", 0xffffffff), { verb = request.READ, fields = "no end" },
          { verb = request.WRITE, index = 1, fields = "\0" },
        }))
      assert.same({ "granted input", "granted " },
        forgery.ask(s.pool, permit, { forgery.read(0, ""), forgery.write(1, "", "") }))
      assert.equal("old", disk.read("out"))
      forgery.ask(s.pool, permit, { forgery.COMMIT })
      assert.equal("old", disk.read("out"))
      forgery.ask(s.pool, permit, { forgery.write(1, "", ""), forgery.COMMIT })
      s.pool:close()
      assert.same({ ["in"] = "input", out = "forged" }, disk.tree())
    end)
  end)

  it("cannot name its way out of an entry", function()
    site.in_processes(function()
      local s <close> = site.open()
      local secret = disk.write(kit.path("home/work/secret"), "secret")
      local permit = {}
      for i, kind in ipairs { "i", "o", "l" } do
        permit[i] = kind .. uv.cwd() .. "/" .. disk.make_folders(kind)
      end
      local before, requests = disk.tree(".."), { forgery.write(1, "sibling", "") }
      for _, name in ipairs { "..", ".", "../secret", "a/../../secret", "../../../secret", secret,
        "a//b", "a/", "./a" } do
        table.insert(requests, forgery.read(0, name))
        for _, kind in ipairs { "f", "d" } do
          table.insert(requests, forgery.write(1, "", name, kind))
          table.insert(requests, forgery.write(2, name, "", kind))
          table.insert(requests, forgery.write(2, "a", name, kind))
        end
      end
      table.insert(requests, forgery.write(2, "", ""))
      table.insert(requests, forgery.COMMIT)
      assert.equal(DENIED:rep(#requests - 1) .. "granted ",
        table.concat(forgery.ask(s.pool, permit, requests)))
      assert.same(before, disk.tree(".."))
    end)
  end)
end)
