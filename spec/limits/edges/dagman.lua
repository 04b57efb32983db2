-- The limits of DAGs and of submit files.
local kit = require "spec.limits.kit"

local rounds = kit.rounds

local function case(fields)
  fields.name = "DAGMan: " .. fields.name
  fields.files = fields.files or function(n)
    local text = "executable = /bin/true\n" .. fields.submit(n)
    return { ["0.dag"] = "JOB a a.sub\n", ["a.sub"] = text }
  end
  fields.try = fields.try or function() kit.check("0.dag", 1, 0) end
  return fields
end

-- Each of n files names the next, whose name replaces "@".
local function chain(extension, link, last)
  return function(n)
    local texts = { ["0.dag"] = "JOB a 0.sub\n", [n .. extension] = last }
    for i = 1, n do texts[i - 1 .. extension] = link:gsub("@", i .. extension) end
    return texts
  end
end

local function nested(command, link)
  return case { name = "depth of " .. command, limit = 100, far = 1000,
    refusal = "more than 100 deep", files = chain(".dag", link, "JOB a x NOOP\n") }
end

return {
  nested("INCLUDE", "INCLUDE @\n"),
  nested("SPLICE", "SPLICE s @\n"),
  nested("SUBDAG", "SUBDAG EXTERNAL s @\n"),
  case { name = "includes of a description", limit = 100, far = 1000,
    refusal = "limit of 100 includes",
    files = chain(".sub", "include : @\n", "executable = /bin/true\nqueue\n") },
  case { name = "jobs of a node", limit = 100000, far = 1 << 50,
    refusal = "a.sub:2: 'queue' exceeds the limit of 100000 jobs",
    submit = function(n) return "queue " .. n end },
  case { name = "depth of macros", limit = 50, far = 10000, refusal = "more than 50 deep",
    submit = function(n)
      return "k0 = x\n" .. rounds(n - 1, "k@ = $(k^)\n")
        .. ("arguments = $(k%d)\nqueue"):format(n - 1)
    end },
  case { name = "uses of macros", limit = 100000, far = 1000000,
    refusal = "a.sub:2: the line exceeds the limit of 100000 uses",
    submit = function(n) return "arguments = " .. ("$(k)"):rep(n) .. "\nqueue" end },
  case { name = "text of macros", limit = 1024, far = 90000,
    refusal = "a.sub:3: the macros expand beyond the limit of 1048576 bytes",
    submit = function(n)
      return "k = " .. ("x"):rep(1024) .. "\narguments = " .. ("$(k)"):rep(n) .. "\nqueue"
    end },
  case { name = "depth of arithmetic", limit = 100, far = 100000, refusal = "is not arithmetic",
    submit = function(n)
      return "k = " .. ("("):rep(n) .. 1 .. (")"):rep(n) .. "\narguments = $INT(k)\nqueue"
    end },
  case { name = "nodes", limit = 1000000, far = 4000000, is_heavy = true, cap = 3000, far_cap = 256,
    refusal = "0.dag:1000001: the workflow exceeds the limit of 1000000 tasks",
    files = function(n) return { ["0.dag"] = rounds(n, "JOB @ x NOOP\n") } end,
    try = function(n) kit.check("0.dag", n, 0) end },
  case { name = "commands", limit = 19980, far = 100000, is_heavy = true, cap = 1000,
    refusal = "the DAG exceeds the limit of 20000000 commands",
    files = function(n)
      return { ["1.dag"] = ("MAXJOBS c 1\n"):rep(1000),
        ["0.dag"] = "JOB a x NOOP\n" .. ("MAXJOBS c 1\n"):rep(19) .. ("INCLUDE 1.dag\n"):rep(n) }
    end },
  case { name = "edges", limit = 100, far = 2000, is_heavy = true, cap = 1500, far_cap = 256,
    refusal = "the workflow exceeds the limit of 10000000 edges",
    files = function(n)
      local children = rounds(100, " c@_#")
      return { ["0.dag"] = rounds(1000, "JOB p@ x NOOP\n") .. table.concat(kit.list(n, function(i)
        local names = children:gsub("#", math.min(i, 101))
        return (i <= 101 and names:gsub("%S+", "JOB %0 x NOOP\n") or "")
          .. "PARENT" .. rounds(1000, " p@") .. " CHILD" .. names .. "\n"
      end)) }
    end,
    try = function(n) kit.check("0.dag", 1000 + 100 * n, 100000 * n) end },
}
