// The part of a run that is shown: a range of times and a range of rows.

const FEWEST_ROWS = 16, SHORTEST_VIEW = 1e-6;

class Interval {
  constructor(least, most, shortest) {
    Object.assign(this, { least, most, shortest, from: least, to: most });
  }

  get length() { return this.to - this.from; }

  get isWhole() { return this.from === this.least && this.to === this.most; }

  set(from, to) {
    const length = Math.max(to - from, this.shortest);
    if (length >= (this.most - this.least) * (1 - 1e-9)) return this.reset();
    this.from = Math.min(Math.max((from + to - length) / 2, this.least), this.most - length);
    this.to = this.from + length;
  }

  reset() { [this.from, this.to] = [this.least, this.most]; }

  // What lies that share of the way along stays in place.
  zoom(factor, share = 0.5) {
    const fixed = this.at(share), length = Math.max(this.length / factor, this.shortest);
    this.set(fixed - share * length, fixed + (1 - share) * length);
  }

  move(share) { this.set(this.at(share), this.at(1 + share)); }

  at(share) { return this.from + share * this.length; }

  shareOf(value) { return (value - this.from) / this.length; }
}

class View {
  constructor(run) {
    this.run = run;
    this.times = new Interval(run.first, run.last, Math.max(SHORTEST_VIEW, run.last * 1e-9));
    this.rows = new Interval(0, Math.max(run.lanes.length, 1), FEWEST_ROWS);
    this.selection = null;
    this.markedWorker = null;
  }

  momentText(time, step = this.times.length / 500) { return momentText(time, step, this.run.last); }

  // Shows a stretch with room around it. A moment gets the bar that ends there, if it has one.
  show(from, to, worker) {
    const row = this.run.lanes.findIndex((lane) => lane.id === worker);
    const ending = this.run.lanes[row]?.bars.find((bar) => Math.abs(bar.to - to) < 2e-5);
    if (from === to && ending) from = ending.from;
    const room = (to - from) / 2 || (this.run.last - this.run.first) / 20;
    this.times.set(from - room, to + room);
    this.markedWorker = worker;
    if (row < 0 || this.run.lanes.length <= 2 * FEWEST_ROWS) this.rows.reset();
    else this.rows.set(row - FEWEST_ROWS, row + FEWEST_ROWS);
  }

  describe() {
    const { times, rows } = this;
    const text = `${this.momentText(times.from)} to ${this.momentText(times.to)}`;
    if (rows.isWhole) return text;
    return `${text}, ${countText(rows.length)} of ${some(rows.most, "worker")}`;
  }
}
