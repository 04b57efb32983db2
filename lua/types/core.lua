---@meta mw.core
-- The private C module, for the type checker; csrc/bind/ defines it. This file is not installed.
-- The public classes that it makes, mw.Future and mw.Share, are described in lua/mw/.

---@class (private) mw.Core
---@field restore? fun(): table Set once the public module has loaded; returns it.
---@field hooks table<string, function> What C calls, by name.
---@field known table<any, any> What the codec has learnt of a value. Weak keys.
---@field watched table<any, any> A named value's module, if it may have changed. Weak keys.
---@field reduced table<table, true> Metatables whose instances go to the `reduce` hook. Weak keys.
---@field standard table<any, any> The globals that every Lua state has.
---@field resident table<any, any> The globals that belong to this worker. Weak values.
---@field Bound table
---@field Engine table The metatables, which hold the methods too.
---@field Future table
---@field Runner table
---@field Share table
---@field Stream table
---@field Terms table
local core = {}

-- The system

---Monotonic time, in seconds.
---@return number
function core.clock() end

---@param seconds number
function core.sleep(seconds) end

---The CPUs that affinity and cgroup allow.
---@return integer
function core.cpu_count() end

---@return string host
---@return integer pid
function core.identity() end

---The path of this program, where the system tells.
---@return string?
function core.executable() end

---@return string?
function core.current_folder() end

---Sets a variable of the environment, or with nil removes it.
---@param name string
---@param value? string
function core.set_variable(name, value) end

---Writes a line to standard error, after "mw: ".
---@param message string
function core.say(message) end

---Raises an error at the user's line, so it never returns.
---@param message string
---@return any
function core.blame(message) end

---Tells `blame` which chunks are not the user's.
---@param prefix string what the sources of all our chunks start with
function core.own_source(prefix) end

-- The codec

---Turns values into bytes for `mw.decode`.
---@param ... any
---@return string
function core.encode(...) end

---@param label string names the values in an error
---@param ... any
---@return string
function core.encode_as(label, ...) end

---The values that `mw.encode` was given.
---@param bytes string
---@return any ...
function core.decode(bytes) end

---As `encode`, with no format mark.
---@param label string names the values in an error
---@param limit integer in bytes
---@param ... any
---@return string
function core.pack(label, limit, ...) end

---@param bytes string from `pack`
---@param refresh? boolean whether it brings the classes in it up to date
---@return any ...
function core.unpack(bytes, refresh) end

---Gives a metatable an identity, which it keeps when it travels.
---@param metatable table
function core.make_class(metatable) end

---Encodes a value as it is now, behind a handle.
---@param label string
---@param limit integer
---@param in_process boolean whether it stays in this process
---@param value any
---@param watchful? boolean whether the plain fields of modules go along
---@return mw.Share
function core.seal(label, limit, in_process, value, watchful) end

---Whether two handles hold the same bytes.
---@param a mw.Share
---@param b mw.Share
---@return boolean
function core.are_same(a, b) end

---A fresh copy of the value.
---@param share mw.Share
---@return any
function core.unseal(share) end

---@param share mw.Share
---@return integer bytes
function core.size_of(share) end

---The globals that a function may use, with the number of its _ENV upvalue at [0].
---Nil unless the function has been encoded.
---@param fn function
---@return table?
function core.globals_of(fn) end

---Makes every pool's context out of date.
function core.count_registration() end

-- The master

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
---@return "settled"|"enrol"|"lost"|"unwritten"|"census"|"asked"|"dial"|nil kind
---@return integer subject a watched future's, a worker's id, or a session
---@return any detail a lost worker's pid, or why the checkpoint is unwritten
function Engine:news() end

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

-- Tasks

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

-- Jobs

---@param view mw.View
---@param task mw.Share
---@param order mw.JobOrder
---@param permit? string
---@param key? string
---@param stored? string results that need not be computed again
---@param rank? number
---@param pauses? boolean
---@param identity? string in the history
---@return mw.Future
function core.submit_job(view, task, order, permit, key, stored, rank, pauses, identity) end

---The oldest stored results under the key that have not been given yet.
---@param key string
---@return string?
function Engine:recall(key) end

---@param key string
---@param results string
function Engine:record(key, results) end

---Adds to its pauses, or takes from them. While it has any, it hands out no work.
---@param change integer
function Engine:pause(change) end

---Removes a file that a job has left on its host.
---@param host integer
---@param token string
function Engine:discard(host, token) end

---Where its inline workers may keep files.
---@return string
function Engine:folder() end

---What a program has left running. Closing it ends that.
---@class (private) mw.Running
local Running = {}

---@return boolean
function Running:lingers() end

---Whether any of that has the file open, or one within it.
---@param path string a real one
---@return boolean
function Running:holds(path) end

function Running:finish() end

---@param settings table see csrc/bind/command.c
---@return mw.Running?
---@return mw.CommandResult|string result or why there is none
---@return string|boolean ending or else whether it had been started
function core.run_command(settings) end

---@return table<string, string>
function core.environment() end

-- Checkpoints

---@class (private) mw.Contents
---@field kind "pool"|"driver"|"empty"
---@field is_new boolean whether opening it has started it afresh
---@field format integer
---@field bytes integer
---@field results integer
---@field result_bytes integer
---@field discarded integer
---@field damaged_bytes integer
---@field torn_bytes integer
---@field bounds { name: string, state: string }[] the last of each name, oldest first
---@field snapshot? string

---Nil if some table's keys cannot be ordered.
---@param in_process boolean
---@param ... any
---@return string?
function core.digest(in_process, ...) end

---@param fn function
---@return string digest of its code alone
---@return string[] required the modules that it may require
function core.essence(fn) end

---@param a integer
---@param b integer
---@return integer
function core.mix(a, b) end

---@param path string
---@return mw.Contents?
---@return string? problem
function core.inspect(path) end

---Only once, before the pool has any work.
---@param engine mw.Engine
---@return mw.Contents
function core.stored(engine) end

---@param engine mw.Engine
---@param bytes string
---@param futures mw.Future[] whose results it has not absorbed
---@param is_last boolean
---@return string? problem
function core.snapshot(engine, bytes, futures, is_last) end

-- Bounds

---It must be reset before it is used.
---@param engine mw.Engine
---@param maximizes boolean
---@return mw.Bound
function core.new_bound(engine, maximizes) end

---@param runner mw.Runner
---@param id integer
---@return mw.Bound?
function core.find_bound(runner, id) end

---@param bound mw.Bound
---@param name string in the checkpoint
---@param state string
---@param is_new? boolean whether the checkpoint lacks it
function core.reset_bound(bound, name, state, is_new) end

---@param bound mw.Bound
---@return number value
---@return string? witness for `unpack`
function core.read_bound(bound) end

---@param bound mw.Bound
---@param value number
---@param witness any
---@return boolean improved
function core.offer(bound, value, witness) end

---@param bound mw.Bound
---@return integer id
---@return boolean maximizes
function core.describe_bound(bound) end

-- Other machines

---@param path string
---@return string? problem
function core.check_key(path) end

---Leaves a file that is there alone.
---@param path string
---@return string? problem
function core.make_key(path) end

---@param count integer
---@return string
function core.random_bytes(count) end

---@param name string
---@return string? hosts each ending in a zero byte
---@return string? problem
function core.resolve(name) end

---@return { host: string, is_loopback: boolean }[]
function core.interfaces() end

---@param host string a number
---@param port integer 0 to pick one
---@return integer? port
---@return string? problem
function core.try_port(host, port) end

---@param settings table see csrc/bind/network.c
---@param engine mw.Engine
---@return string? problem
function core.listen(settings, engine) end

---Reads a Lua module now, for the remote workers that will ask for it.
---@param engine mw.Engine
---@param search_path string
---@param name string
function core.pin_module(engine, search_path, name) end

---@param settings table see csrc/bind/network.c
---@return boolean ended_well
function core.serve_as_station(settings) end

---Returns nothing for a worker that has gone.
---@param engine mw.Engine
---@param id integer
---@param measures? boolean the master's machine, if that is the worker's
---@return table<string, any>? facts of its machine, as fields of mw.Worker
---@return string[] groups that its station was given
function core.machine(engine, id, measures) end

-- The steward

---@param words string[]
---@param settings string
---@param most integer workers that it can bring
function Engine:start_steward(words, settings, most) end

---The master's next message, or nil once it is dead.
---@return string?
function core.hear_master() end

---@param type integer
---@param bytes string
function core.tell_master(type, bytes) end

-- The worker

---A worker's connection to its master.
---@class (private) mw.Runner
local Runner = {}

---Sends a letter to another worker. Letters may be reordered or repeated, but are not lost.
---@param address string from a roster
---@param letter string
---@param more? string
function Runner:post(address, letter, more) end

---@param timeout? number
---@return string? letter
function Runner:collect(timeout) end

---Whether a pool has started this process as its worker.
---@return boolean
function core.is_expected() end

---Connects to the pool that started this process.
---@return mw.Runner
function core.connect() end

---Connects an inline worker.
---@param engine mw.Engine
---@param session integer from the news "dial"
---@return mw.Runner
function core.dial(engine, session) end

---Obeys until dismissed or, if inline, out of orders.
---@param servant mw.Servant
---@return boolean worked
function Runner:run(servant) end

---Sends a request, and waits for its answer. Returns nothing if the worker is dismissed first.
---@param request string
---@param more? string
---@return integer? kind
---@return string? bytes
function Runner:ask(request, more) end

---Where the workers of its host may keep files.
---@return string
function Runner:folder() end

---The running task's attempt, from 1.
---@return integer
function core.attempt() end

return core
