---@meta _
-- What the private C module has for nested tasks and actors, for the type checker.

---@class (private) mw.Core
local core = {}

---By name, the values of the resident globals that other workers lack.
---@type table<string, any>
core.unshared = {}

---By module, its plain fields before any task could change them.
---@type table<table, table?>
core.pristine = {}

---The `_site` of tasks that the engine sends by its own means.
core.NOWHERE = 0

---The kind that a proxy travels as, by which the engine finds one among stored results.
core.ACTOR_MARK = ""

---Positive and odd.
---@return integer
function core.random_id() end

---A shared nil that keeps whatever holds it in this process.
---@return mw.Share
function core.anchor() end

---@param future mw.Future
---@return boolean
function core.is_settled(future) end

---Makes the runner's master do what the engine is given.
---@param engine mw.Engine
---@param runner mw.Runner
function core.appoint_envoy(engine, runner) end

---@param view mw.View
---@param id integer the actor's
---@param callee function|mw.Share its constructor, or the name of a method
---@param ... any
---@return mw.Future
function core.submit_to_actor(view, id, callee, ...) end

---@param engine mw.Engine
---@param id integer
function core.dismiss_actor(engine, id) end

---A task that a worker runs outside its spans.
---@class (private) mw.Visit
local Visit = {}

---@param runner mw.Runner
---@param frame integer the one that waits; with 0 it does not sleep
---@param deadline number
---@return mw.Visit?
---@return integer|true|nil actor true if it has none, and yet is not what the frame waits for
function core.take_visit(runner, frame, deadline) end

---@param runner mw.Runner
function core.end_wait(runner) end

---@param runner mw.Runner
---@param has_any boolean
function core.note_suspended(runner, has_any) end

---The message handler for tasks.
---@param value any
---@return table
function core.note_error(value) end

---Calls the function with the visit as the running task.
---@param fn function
---@param ... any
---@return any ...
function Visit:within(fn, ...) end

---@return any ... its function or the name of its method, and the arguments
function Visit:open() end

---Waits for its own tasks.
function Visit:join() end

---@param ... any
function Visit:succeed(...) end

---@param detail string
---@param is_final boolean
function Visit:fail(detail, is_final) end
