local disk = require "spec.exec.disk"
local site = require "spec.exec.site"
local uv = require "spec.support.uv"

describe("a link", function()
  it("among the inputs arrives as a copy of what it leads to", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("../real/file", "real")
      assert(uv.fs_symlink("../real/file", "one"))
      assert(uv.fs_symlink("../../real", disk.make_folders("d") .. "/sub"))
      local line = "find . -type l; cat one d/sub/file; echo x > one; echo x > d/sub/file"
      assert.equal("realreal", s:run { shell = line, inputs = { "one", "d" } }.stdout)
      assert.equal("real", disk.read("../real/file"))
    end)
  end)

  it("among the outputs becomes a copy, and what it leads to stays as it was", function()
    site.everywhere(function()
      local s <close> = site.open()
      local store = disk.common("store")
      local before = uv.fs_stat(disk.write(store .. "/file", "stored"))
      local line = [[store=$TMPDIR/common/store; mkdir d
        ln -s "$store/file" one; ln -s "$store" whole; ln -s "$store" d/sub
        rmdir via; ln -s "$store" via; ln "$store/file" hard || cp "$store/file" hard]]
      s:run { shell = line, outputs = { "one", "whole", "d", "via/file", "hard" } }
      assert.same({
        one = "stored", whole = "directory", ["whole/file"] = "stored", d = "directory",
        ["d/sub"] = "directory", ["d/sub/file"] = "stored", via = "directory",
        ["via/file"] = "stored", hard = "stored",
      }, disk.tree())
      assert.same({ file = "stored" }, disk.tree(store))
      local after = uv.fs_stat(store .. "/file")
      assert.same({ before.mtime, before.mode, 1 }, { after.mtime, after.mode, after.nlink })
    end)
  end)

  it("may lead from one output to another", function()
    site.everywhere(function()
      local s <close> = site.open()
      local line = "mkdir d; echo text > d/b; ln -s b d/a; ln -s b d/c; ln -s d/b e; ln -s d f"
      s:run { shell = line, outputs = { "d", "e", "f" } }
      local files = { a = "text\n", b = "text\n", c = "text\n" }
      assert.same({ files, "text\n", files }, { disk.tree("d"), disk.read("e"), disk.tree("f") })
    end)
  end)

  it("fails the command if it leads nowhere, or in a circle", function()
    site.everywhere(function()
      local s <close> = site.open()
      assert(uv.fs_symlink("nowhere", disk.make_folders("../d") .. "/broken"))
      s:fail("error", "broken: it is a link to nothing", { "true", inputs = "../d" })
      s:fail("error", "its links form a loop", { shell = "mkdir e; ln -s . e/self", outputs = "e" })
      assert.same({}, disk.tree())
    end)
  end)

  it("within an old output folder is not written through", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("../private/file", "mine")
      assert(uv.fs_symlink("../../private", disk.make_folders("out") .. "/sub"))
      s:run { shell = "mkdir -p out/sub; echo theirs > out/sub/file", outputs = "out" }
      assert.same({ sub = "directory", ["sub/file"] = "theirs\n" }, disk.tree("out"))
      assert.same({ file = "mine" }, disk.tree("../private"))
    end)
  end)
end)
