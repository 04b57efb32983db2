---@meta _
-- What the private C module has for a master and its tasks, for the type checker.

---@class (private) mw.Core
local core = {}

---@class (private) mw.EngineSettings
---@field inline? boolean
---@field nested? boolean
---@field command? string|false The words of a worker's command, each ending in a zero byte.
---@field enrols? any If true, a new worker waits for `enrol`.
---@field waits? boolean A silent worker keeps its tasks.
---@field lost_after? number
---@field limit? integer
---@field seed? integer
---@field checkpoint? string
---@field fresh? boolean
---@field driven? boolean
---@field transfers? integer
---@field one_at_a_time? boolean
---@field discreet? boolean
---@field history? mw.History
---@field init? mw.Share
---@field benchmark? mw.Share

---A pool's half in C.
---@class (private) mw.Engine
local Engine = {}

---The most that it can come to have.
---@return integer
function Engine:most_workers() end

---@param pool mw.Pool
---@param settings mw.EngineSettings
---@return mw.Engine
function core.open(pool, settings) end

---@return integer cancelled
function Engine:close() end

---@return boolean
function Engine:is_closed() end

---@param path string
---@param cpath string
---@param context mw.Share
---@param first_path string for a worker to start with
---@param first_cpath string
function Engine:set_context(path, cpath, context, first_path, first_cpath) end

---Whether the workers have the present search paths and registered classes.
---@return boolean
function Engine:has_context() end

---@param least integer
---@param most integer
function Engine:resize(least, most) end

function Engine:reload() end

---Hands out no work until the next wait.
function Engine:hold() end

---Does what is due, without blocking.
function Engine:turn() end

---@return integer
function Engine:fd() end

---Takes the next piece of news, if there is any.
---@return "settled"|"enrol"|"lost"|"unwritten"|"census"|"asked"|"dial"|"spoiled"|nil kind
---@return integer subject a watched future's, a worker's id, or a session
---@return any detail a lost worker's pid, or why the checkpoint is unwritten
function Engine:news() end

---Makes every later wait fail, since news has been lost for want of memory.
function Engine:spoil() end

---All but `pattern`.
---@return mw.Stats
function Engine:stats() end

---@return integer[] ids
function Engine:workers() end

---Returns nothing for a worker that has gone.
---@param id integer
---@param with_groups? boolean
---@return mw.Share|false|nil benchmark
---@return integer[] group_ids
---@return "starting"|"idle"|"busy"|"set aside"|"suspended"|"lost"|"leaving"|nil state
---@return integer pid
---@return string host
function Engine:worker(id, with_groups) end

---@param is_running boolean whether `on_worker` is
---@return boolean was_running
function Engine:set_enrolling(is_running) end

---@param id integer
---@param data? mw.Share
function Engine:enrol(id, data) end

---@param name mw.Share
---@param label string for messages
---@return integer group_id
function Engine:add_group(name, label) end

---@param id integer
---@param group_id integer
---@param value? mw.Share
---@return boolean joined
function Engine:join(id, group_id, value) end

---@param id integer
---@param group_id integer
---@return boolean present
function Engine:leave(id, group_id) end

---@param engine mw.Engine
---@param count integer
---@param timeout? number
function core.await_workers(engine, count, timeout) end

---Waits until there has been news, or the future is settled.
---@param engine mw.Engine
---@param future mw.Future
---@param timeout number
---@param gives_up? boolean at once on a task that no worker can run, in spite of the timeout
function core.await_news(engine, future, timeout, gives_up) end

---Whether an error is the interpreter's answer to Ctrl-C.
---@param problem any
---@return boolean
function core.is_interruption(problem) end

---Raises that error if Ctrl-C has come, which the interpreter does only on the main thread.
function core.heed_interrupt() end

---Task options in the engine's form, for a view's `_terms`.
---@param engine mw.Engine
---@param options mw.TaskOptions
---@param group_ids string native 32-bit numbers
---@param after? mw.Future|mw.Future[] a list by now
---@param digest? string for the keys of its tasks
---@return userdata
function core.terms(engine, options, group_ids, after, digest) end

---Submits a driver's task, and asks for news of its settling.
---@param view mw.View
---@param work mw.Share
---@param digest? string of the work
---@param identity integer
---@param rank? number
---@param task any
---@param own_work function
---@return mw.Future future
---@return integer subject
function core.add(view, work, digest, identity, rank, task, own_work) end

---Puts an open task under the view's options and this rank.
---@param view mw.View
---@param future mw.Future
---@param rank? number
function core.amend(view, future, rank) end

---@param view mw.View
---@param fn function
---@param ... any
---@return mw.Future
function core.submit(view, fn, ...) end

---Asks for news of the future's settling. Returns nothing if it is settled already.
---@param future mw.Future
---@return mw.Pool? pool
---@return integer subject
function core.watch(future) end

---@param future mw.Future
---@return string? name
---@return string? site where it was submitted
function core.origin(future) end

---One function's calls on many items, which go in as chunks and come out in bulk.
---@class (private) mw.Stream
local Stream = {}

---@param view mw.View
---@param verb string for messages
---@param fn function
---@return mw.Stream
function core.stream(view, verb, fn) end

---Adds one item with these arguments.
---@param ... any
---@return integer bytes
function Stream:push(...) end

---Adds the list's next items, up to index `last` or that many bytes.
---@param list any[]
---@param last integer
---@param most_bytes integer
---@return integer last_added
---@return integer bytes
function Stream:feed(list, last, most_bytes) end

---Submits the items that have been added.
---@return integer items in all
function Stream:flush() end

---Stores what has come under its index.
---@param results table<integer, any>
---@param marks table<integer, mw.Failure|false> a failure, or false for a nil result
---@param order? integer[] receives the indices as they came
---@param waits? boolean until something comes
---@return integer count
---@return integer bytes
---@return integer failures
---@return integer first the index of the first of those
function Stream:collect(results, marks, order, waits) end

---@return string? origin the file and line that began it
function Stream:origin() end

---Cancels what is left.
function Stream:close() end

---An empty table with room for that many items.
---@param length integer
---@return table
function core.new_list(length) end
