local disk = require "spec.exec.disk"
local kit = require "spec.remote.kit"
local site = require "spec.exec.site"
local util = require "luassert.util"
local uv = require "spec.support.uv"

describe("a command runs", function()
  it("in the master's folder if it declares no file, or else in the worker's", function()
    site.everywhere(function()
      local s <close> = site.open()
      assert(uv.chdir(disk.make_folders("later")))
      local expected = kit.variant == "remote" and uv.fs_realpath(kit.path("")) or uv.cwd()
      assert.equal(expected .. "\n", s:run { "pwd", "-P" }.stdout)
      assert(uv.chdir(disk.common()))
      assert.equal(uv.cwd() .. "\n", s:run { "pwd", "-P" }.stdout)
    end)
  end)

  it("in a scratch folder with copies of its inputs and nothing else, which is removed", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("in", "text")
      disk.write("other", "unseen")
      local line = "ls -A; pwd; echo changed > in; touch litter; mkdir d; touch d/f; chmod 0 d"
      local listed, folder = s:run { shell = line, inputs = "in" }.stdout:match("^(.*)\n(.-)\n$")
      assert.equal("in", listed)
      assert.is_false(disk.exists(s.host and folder:gsub("/mw%-", "/alpha%0") .. "" or folder))
      assert.equal("in\ntext", s:run { shell = "ls -A; cat in", inputs = "in" }.stdout)
      assert.same({ ["in"] = "text", other = "unseen" }, disk.tree())
    end)
  end)
end)

describe("files", function()
  it("keep the shape of their paths, or take other names", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("../data/7.txt", "seven")
      disk.write("sim", "#!/bin/sh\ncat ../data/7.txt > out/a.txt; cp out/a.txt ../../up", "755")
      s:run { "./sim", inputs = "../data/7.txt", outputs = { "out/a.txt", "../../up" } }
      s:run { "cp", "in.txt", "o", inputs = { ["in.txt"] = "out/a.txt" }, outputs = { o = "b/c" } }
      s:run { shell = "echo ! >> b/c", inputs = "b/c", outputs = "b/c" }
      os.remove("sim")
      assert.same({ out = "directory", ["out/a.txt"] = "seven", b = "directory",
        ["b/c"] = "seven!\n" }, disk.tree())
      assert.equal("seven", disk.read("../../up"))
    end)
  end)

  it("with absolute paths are found by the words and the shell line that have them", function()
    site.everywhere(function()
      local s <close> = site.open()
      local from, to = disk.write(kit.path("far/in put"), "a\n"), kit.path("far/away/out")
      s:run { "sort", "--output=" .. to, from, inputs = from, outputs = to }
      assert.equal("a\n", disk.read(to))
      local line =
        ("cat '%s' '%s' >%s; echo spoilt > '%s'; echo %s2"):format(from, from, to, from, to)
      assert.equal(to .. "2\n", s:run { shell = line, inputs = from, outputs = to }.stdout)
      assert.same({ "a\n", "a\na\n" }, { disk.read(from), disk.read(to) })
      assert.equal("a\na\n", s:run { "cat", to, inputs = kit.path("far") }.stdout)
    end)
  end)

  it("are found however their paths are spelled, and spared by a command that fails", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write(kit.path("far/side/any"), "")
      local file = disk.write(kit.path("far/a b"), "good")
      for _, case in ipairs {
        { "far//a b", "'%s'" }, { "far/././a b", "'%s'" }, { "far/side/../a b", "'%s'" },
        { "far/a b", "'%s'", "far///./a b" }, { "far/a b", "%s", "far/a\\ b" },
      } do
        local given, used = kit.path(case[1]), case[2]:format(kit.path(case[3] or case[1]))
        s:run { shell = "printf good >" .. used, outputs = given }
        s:run { shell = "printf spoilt >" .. used, inputs = given }
        assert.equal("good", disk.read(file))
      end
    end)
  end)

  it("leave a URL alone that ends like one of them", function()
    site.everywhere(function()
      local s <close> = site.open()
      local file = disk.write(kit.path("far/data"), "")
      local urls = ("s3:/%s file://%s"):format(file, file)
      assert.equal(urls, s:run { "printf", "%s", urls, inputs = file }.stdout)
    end)
  end)

  it("are reached by way of '..' as the system would, also after a link", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("deep/er/any", "")
      disk.write("deep/f", "right")
      disk.write("f", "other")
      assert(os.execute("ln -s deep/er link"))
      assert.equal("right", s:run { "cat", stdin = "link/../f" }.stdout)
      for _, name in ipairs { "link/../f", "deep/er/../f", "link/../../deep/./f" } do
        assert.equal("right", s:run { "cat", name, inputs = name }.stdout)
      end
      for _, files in ipairs {
        { inputs = { "link/../f", "f" } }, { inputs = "link/../f", outputs = "f" },
        { inputs = { ".", "link/../f" } }, { inputs = "link/../er", outputs = "er/any" },
      } do
        files.shell = "tr a-z A-Z <link/../f >f"
        assert.error_matches(function() s:run(files) end, "would both be")
      end
      s:run { "true", inputs = { "link/../er", "link/../er/any", "deep", "deep/er/../f" } }
      s:run { "printf", "new", stdout = "link/../f" }
      assert.same({ "new", "other" }, { disk.read("deep/f"), disk.read("f") })
    end)
  end)

  it("arrive unchanged whatever their names, and no name is executed", function()
    site.everywhere(function()
      local s <close> = site.open()
      local names = { "a b", "-n", "x--y", "$(note run)", "`note run`", "it's", 'say "a"', "é ü",
        "\xff\xfe", "a\nb", "*", "a;b", "back\\slash", "%s%d", "~", ".hidden", "...", " " }
      local expected = { folder = "directory", copy = "directory", each = "directory" }
      for _, name in ipairs(names) do
        disk.write(name, name)
        disk.write("folder/" .. name, name)
        s:run { "cp", "--", name, "each/" .. name, inputs = name, outputs = "each/" .. name }
        for _, place in ipairs { "", "folder/", "copy/", "each/" } do
          expected[place .. name] = name
        end
      end
      s:run { "cp", "-r", "folder", "copy", inputs = "folder", outputs = "copy" }
      assert.same(expected, disk.tree())
      assert.same({}, disk.take_notes())
    end)
  end)

  it("travel as folders too, empty or not, with the run bit and no other", function()
    site.everywhere(function()
      local s <close> = site.open()
      local noise = kit.noise((2 << 20) + 1)
      disk.write("d/empty", "")
      disk.write("d/deep/er/tool", "same", "4700")
      disk.write("d/plain", "same", "400")
      disk.write("d/piece", noise:sub(1, 1 << 20))
      disk.write("d/pieces", noise)
      disk.make_folders("d/hollow")
      disk.write("e/stale", "from before")
      s:run { shell = "cp -r d e; mkdir void; : > none; chmod 4755 none", inputs = "d",
        outputs = { "e", "void", "none" } }
      assert.is_true(util.deepcompare(disk.tree("d"), disk.tree("e")))
      assert.same({ true, false, true },
        { disk.runs("e/deep/er/tool"), disk.runs("e/plain"), disk.runs("none") })
      assert.same({ "", {} }, { disk.read("none"), disk.tree("void") })
      assert.equal("600", ("%o"):format(uv.fs_stat("e/plain").mode & tonumber("7700", 8)))
      assert.equal("700", ("%o"):format(uv.fs_stat("none").mode & tonumber("7700", 8)))
      assert.equal("directory", uv.fs_stat("void").type)
    end)
  end)

  it("may be declared within a folder that is declared too", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("d/a", "a")
      s:run { shell = "cp d/a e/a; echo b > e/b", inputs = { "d", "d/a" },
        outputs = { "e/a", "e" } }
      s:run { shell = "cp d/a f/a; echo b > f/b", inputs = { "d/a", "d" },
        outputs = { "f", "f/a" } }
      assert.same({ a = "a", b = "b\n" }, disk.tree("e"))
      assert.same({ a = "a", b = "b\n" }, disk.tree("f"))
    end)
  end)

  it("are refused by name if they are too deep, or neither files nor folders", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write(("d/"):rep(257) .. "f", "deep")
      assert.equal("deep", s:run { "cat", ("d/"):rep(257) .. "f", inputs = "d" }.stdout)
      disk.make_folders(("d/"):rep(258))
      s:fail("error", "more than 256 deep", { "true", inputs = "d" })
      s:fail("error", "'/dev/zero'.*neither a file nor a folder", { "true", inputs = "/dev/zero" })
      s:fail("error", "/pipe'.*neither a file nor a folder", { "mkfifo", "pipe", outputs = "pipe" })
    end)
  end)
end)

describe("a late file", function()
  it("is waited for, as an output and as an input", function()
    site.in_processes(function()
      local s <close> = site.open()
      s:run { shell = "(sleep 0.1; echo a > late; sleep 0.1; echo b >> late) &", outputs = "late" }
      assert.equal("a\nb\n", disk.read("late"))
      local future = s.pool:exec { "cat", "soon", inputs = "soon" }
      assert.is_false(future:wait(0.2))
      assert(os.rename("late", "soon"))
      assert.equal("a\nb\n", future:get().stdout)
    end)
  end)

  it("fails its command if it never comes, and then no output appears", function()
    site.in_processes(function()
      local s <close> = site.open()
      if s.host then s:add("beta") else s.pool:resize(2) end
      local reader = s.pool:exec { "note", "ran", inputs = "absent" }
      local failure = s:fail("error", "did not make its output 'b'",
        { shell = "echo tried; touch a", outputs = { "a", "b" } })
      assert.same({ 0, "tried\n" }, { failure.value.exit_code, failure.value.stdout })
      reader:wait()
      assert.matches("cannot get its input '.*/absent': No such file", reader:error().message)
      assert.same({ {}, {} }, { disk.tree(), disk.take_notes() })
    end)
  end)
end)
