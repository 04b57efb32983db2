require "mw"
local api = require "spec.api.kit"
local browser = require "spec.report.browser"
local folder = require "spec.support.folder"
local json = require "mw.json"
local kit = require "spec.report.kit"
local logs = require "bench.reporting.logs"

local LANES = "[data-plot=lanes]"
local SHOWN = "document.querySelector('article:not([hidden])')"

describe("a report in Chromium #plain", function()
  local page, dir, killed, opened
  setup(function()
    dir, opened = folder.new(), 0
    page = browser.start()
    killed = kit.page_of(kit.log_of(kit.KILLED_WORKER))
  end)
  teardown(function()
    local _ <close> = dir
    local _ <close> = page
  end)

  local function open(html, options)
    opened = opened + 1
    page:open(dir:write(opened .. ".html", html), options)
  end

  local function view()
    local range = page:evaluate(("({ ...%s.querySelector('.plots').dataset })"):format(SHOWN))
    local from, to = tonumber(range.from), tonumber(range.to)
    return { from = from, to = to, length = to - from }
  end

  local function picture()
    return page:evaluate(("%s.querySelector('%s').toDataURL()"):format(SHOWN, LANES))
  end

  local function text(selector)
    return page:evaluate(("document.querySelector(%s).innerText"):format(json.encode(selector)))
  end

  it("zooms and moves by wheel, drag, buttons and keys, with no error or request", function()
    open(killed)
    local whole, before = view(), picture()
    page:wheel(page:point(LANES), -300)
    assert.is_true(view().length < whole.length / 2)
    assert.not_equal(before, picture())

    page:click("[data-act=reset]")
    assert.same(whole, view())
    assert.equal(before, picture())

    page:drag(page:point(LANES, 0.5), page:point(LANES, 0.75))
    local chosen = view()
    assert.near(0.25, chosen.length / whole.length, 0.03)
    assert.near(0.5, chosen.from / whole.length, 0.05)

    page:drag(page:point(LANES, 0.5), page:point(LANES, 0.75), true)
    assert.near(chosen.length, view().length, 1e-9)
    assert.is_true(view().from < chosen.from)

    page:click("[data-act=in]")
    assert.near(chosen.length / 2, view().length, 1e-9)
    page:press("-")
    assert.near(chosen.length, view().length, 1e-9)
    local from = view().from
    page:press("ArrowRight")
    assert.near(from + chosen.length / 4, view().from, 1e-9)
    page:press("0")
    assert.same(whole, view())

    assert.same({}, page.errors)
    assert.equal(1, #page.requests)
  end)

  it("would be caught with an error", function()
    for fault, sign in pairs {
      ["<script>console.error('logged')</script>"] = "logged",
      ["<script>addEventListener('wheel', () => missing())</script>"] = "missing is not defined",
      ["<img src='absent.png'>"] = "Content Security Policy",
    } do
      open((killed:gsub("</main>", "%0" .. fault)))
      page:wheel(page:point(LANES), -100)
      api.contains(sign, table.concat(page.errors))
    end
  end)

  it("goes from a failure to its attempt, whose tooltip names it", function()
    open(killed)
    page:click(".failure .jump")
    local tips = {}
    for row = 1, 3 do
      page:hover(page:point(LANES, 0.65, (row - 0.2) / 4.2))
      tips[row] = text(".tip")
    end
    api.contains("item 6 of render\ncame to nothing: error", table.concat(tips))
    assert.same({}, page.errors)
  end)

  it("keeps names and messages as text, and fits a narrow dark screen", function()
    local bad = kit.HOSTILE
    open(kit.page_of(kit.lines {
      { "start", 0, format = 1, name = bad, host = bad, pattern = bad, date = bad },
      { "worker", 0, worker = 1, state = "ready", host = bad, site = bad },
      kit.task(0, 8, 1, { name = bad, at = bad }), kit.task(8, 9, 1, { outcome = bad }),
      { "worker", 9, worker = 1, state = "died", reason = bad },
      { "failure", 9, kind = bad, name = bad, message = bad, traceback = bad:rep(9), replay = bad },
      { "step", 8, from = 0, name = bad, state = bad, message = bad },
      { "switch", 5, from = bad, to = bad, why = bad, scores = { [bad] = 1 } },
      { "missed", 9, seconds = 1, name = bad, at = bad },
    }), { width = 360, scheme = "dark" })
    local seen = bad:gsub("[\1\27]", { ["\1"] = "\\x01", ["\27"] = "\\x1b" })
    assert.equal(seen, page:evaluate "document.querySelector('.message').textContent")
    page:hover(page:point(LANES, 0.5, 0.5))
    api.contains(seen, page:evaluate "document.querySelector('.tip').textContent")
    assert.same({ false, 0, 2, true }, page:evaluate [[ ["hit" in window, document.images.length,
      document.scripts.length, document.documentElement.scrollWidth <= innerWidth] ]])
    assert.same({}, page.errors)
  end)

  it("shows the last of several runs, and another on request", function()
    open(kit.page_of(kit.lines {
      kit.START, kit.task(0, 7, 1), kit.START, { "sample", 3, submitted = 1, queued = 1 },
      kit.START, { "end", 0.1 },
    }))
    api.contains("No task was submitted", text("main"))
    for run, length in ipairs { 7, 3 } do
      page:click(("[href='#run-%d']"):format(run))
      assert.equal(length, view().length)
    end
    assert.same({}, page.errors)
  end)

  it("zooms among thousands of workers", function()
    do
      local file <close> = assert(io.open(dir:file("many.jsonl"), "w"))
      logs.map(file, { tasks = 10000, workers = 2000 })
    end
    open(kit.page_of(dir:read("many.jsonl")))
    local before = picture()
    page:click("[data-act=fewer]")
    api.contains("667 of 2,000 workers", text("output"))
    assert.not_equal(before, picture())
    page:drag(page:point(LANES, 0.5, 0.5), page:point(LANES, 0.9, 0.55))
    assert.matches(", 3%d of 2,000 workers", text("output"))
    page:hover(page:point(LANES))
    assert.matches("Worker 10%d%d on node", text(".tip"))
    assert.same({}, page.errors)
  end)
end)
