require "mw" -- first, so that its parts are not loaded a second time
local graph = require "mw.workflow.graph"
local problem = require "mw.reading.problem"
local reading = require "spec.workflow.dagman.reading"
local stage = require "spec.workflow.dagman.stage"
local submit = require "mw.workflow.dagman.submit"

-- Gives the job, or nil and the message; and then the warnings.
local function job_of(text)
  local place <close> = stage.new { ["a.sub"] = "executable = /bin/prog\n" .. text }
  local flow = graph.new(place.path, "flow")
  local job, message = problem.catch(submit.job_of, "a.sub", place.path, flow, "flow:1")
  return job, message, flow.warnings
end

describe("a submit file's one job", function()
  it("asks for cores, memory, groups, time and retries", function()
    local job = assert(job_of [[
      request_cpus = 2 * 2
      request_memory = 1.5 GB
      groups = gpu, 7
      max_retries = 3
      allowed_execute_duration = 60
      queue
    ]])
    assert.same({ cores = 4, memory = 3 << 29, groups = { "gpu", 7 }, retries = 3 }, job.options)
    assert.same({ 60, "4", { [0] = true } }, { job.timeout, job.env.OMP_NUM_THREADS, job.accept })
  end)

  it("counts memory in MiB unless a unit is given", function()
    for text, bytes in pairs { ["512"] = 512 << 20, ["1024k"] = 1 << 20, ["2*3"] = 6 << 20 } do
      assert.equal(bytes, assert(job_of("RequestMemory = " .. text .. "\nqueue")).options.memory)
    end
  end)

  it("runs without a request that needs a ClassAd, after a warning", function()
    local job, _, warnings = job_of "request_memory = max({MemoryUsage, 100})\nqueue"
    assert.same({ {}, { "a.sub:2: request_memory is ignored where it is not a plain amount" } },
      { job.options, warnings })
  end)

  it("runs where should_transfer_files says", function()
    for text, place in pairs {
      [""] = "either",
      ["should_transfer_files = If_Needed"] = "either",
      ["should_transfer_files = yes"] = "scratch",
      ["when_to_transfer_output = ON_EXIT_OR_EVICT"] = "scratch",
      ["should_transfer_files = NO"] = "folder",
      ["should_transfer_files = YES\nuniverse = local"] = "folder",
    } do
      assert.equal(place, assert(job_of(text .. "\nqueue")).place, text)
    end
  end)

  it("takes its executable along, unless it is told not to", function()
    local job = assert(job_of "queue")
    assert.same({ { "./prog" }, { "/bin/prog" } }, { job.words, job.shared_words })
    assert.same({ { path = "/bin/prog", name = "prog", runs = true } }, job.inputs)
    job = assert(job_of "transfer_executable = False\nqueue")
    assert.same({ { "/bin/prog" }, {} }, { job.words, job.inputs })
  end)

  it("returns nothing if its list of outputs is empty", function()
    local job = assert(job_of 'transfer_output_files = ""\nqueue')
    assert.same({ {} }, { job.outputs, job.gathers })
  end)

  it("may protect the marks in a remap", function()
    local job = assert(job_of 'transfer_output_remaps = "a\\=b = /c\\;d; e = /f/"\nqueue')
    assert.same({ { name = "a=b", path = "/c;d", optional = true },
      { name = "e", path = "/f/e", optional = true } }, job.outputs)
  end)

  it("may inherit all but some variables", function()
    local job = assert(job_of "getenv = !SECRET\nqueue")
    assert.same({ false }, { job.env.SECRET, job.inherits })
  end)

  it("may skip an absent include, have a value of several lines, and use a shell", function()
    assert.same({ "/bin/sh", "-c", "a\nb" },
      assert(job_of "include ifexist : absent\nexecutable =\nshell @=end\na\nb\n@end\nqueue").words)
  end)

  it("must be the only one", function()
    assert.equal("flow:1: 'a.sub' queues 2 jobs, but a task is one", select(2, job_of "queue 2"))
  end)
end)

describe("a submit file is refused, with the line and the cause, for", function()
  local function refusal(text)
    text = "executable = tell\n" .. text
    return reading.refusal { ["main.dag"] = "JOB a a.sub", ["a.sub"] = text }
  end

  for text, message in pairs {
    ["arguments 1"] = "expected KEY = VALUE or 'queue', not 'arguments 1'",
    ["universe = docker"] = "the docker universe is not supported",
    ["Container_Image = a.sif"] = "'Container_Image = a.sif' is not supported",
    ["on_exit_remove = ExitCode == 0"] = "'on_exit_remove = ExitCode == 0' is not supported",
    ["hold = true"] = "'hold = true' is not supported",
    ["retry_until = ExitCode > 1"] = "retry_until is supported only as an integer from 0",
    ["transfer_input_files = a, osdf:///b"] = "a URL (osdf://) in transfer_input_files is not",
    ["transfer_output_files = ../a"] = "the output '../a' is not supported",
    ["transfer_output_remaps = a = b"] = "transfer_output_remaps must be within double quotes",
    ["transfer_input_files = a\nshould_transfer_files = no"] = "there are files to transfer, but",
    ["should_transfer_files = maybe"] = "should_transfer_files must be YES, NO or IF_NEEDED",
    ["transfer_executable = maybe"] = "transfer_executable must be true or false, not 'maybe'",
    ['arguments = a "b"'] = "a double quote needs a \\ before it",
    ['arguments = "a" "b"'] = "a value that begins with a double quote must end with one",
    ['arguments = "a \'b"'] = "a single quote is not closed: 'b",
    ["environment = A"] = "the environment's 'A' is not NAME=VALUE",
    ["arguments = $$(OpSys)"] = "$$(OpSys) is not supported: it names an attribute of the machine",
    ["arguments = $$([A + 1])"] = "$$([A + 1]) is not supported: it is not a job attribute",
    ["arguments = $(ARCH)"] = "the macro $(ARCH) is not supported",
    ["arguments = $INT(a+)"] = "cannot expand $INT(a+): 'a+' is not arithmetic on numbers",
    ["arguments = $INT(1/0)"] = "cannot expand $INT(1/0)",
    ["arguments = $INT(1,%s)"] = "cannot expand $INT(1,%s): '%s' is not a format for this number",
    ["arguments = $CHOICE(2,a,b)"] = "cannot expand $CHOICE(2,a,b): its index is not that of a",
    ["arguments = $(a)\na = $(b)\nb = $(a)"] = "the macro 'b' is in a loop",
    ["include : a.sub"] = "including 'a.sub' is a loop",
    ["include command : ls"] = "including a command's output is not supported",
    ["use template : x"] = "'use' templates are not supported",
    ["error : stop $(JOB)"] = "stop a",
    ["if 1"] = "this 'if' has no 'endif'",
    ["else"] = "this 'else' belongs to no 'if'",
    ["if a > b\nendif"] = "the condition 'a > b' is not supported",
    ["queue many"] = "'many' is not a count of jobs to queue",
    ["queue x in (\na"] = "no later line begins with ')' to close it",
    ["queue x from ls |"] = "'queue from' a command or the standard input is not supported",
    ["queue 9000000000000000000"] = "'queue' exceeds the limit of 100000 jobs a node",
    ["queue 60000 in a b"] = "'queue' exceeds the limit of 100000 jobs a node",
  } do
    it(text, function()
      assert.equal("a.sub:2: " .. message, refusal(text .. "\nqueue"):sub(1, 9 + #message))
    end)
  end

  it("queueing nothing", function()
    for _, text in ipairs { "", "queue 0" } do
      assert.matches("^a.sub: no job is queued", refusal(text))
    end
  end)

  it("macros that double forty times", function()
    local lines = {}
    for i = 1, 40 do lines[i] = ("m%d = $(m%d)$(m%d)\n"):format(i, i - 1, i - 1) end
    local doubling = table.concat(lines) .. "arguments = $(m40)\nqueue"
    assert.matches("a.sub:42: the line exceeds the limit of 100000 uses", refusal(doubling))
    assert.matches("a.sub:43: the macros expand beyond", refusal("m0 = abcdefgh\n" .. doubling))
    assert.matches("the macros expand beyond", refusal("a = x\n" .. ("a = $(a)$(a)\n"):rep(40)))
  end)
end)
