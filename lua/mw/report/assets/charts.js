// The charts below the timeline. Each works out its curves for the times in view.

const CHART_HEIGHT = 64;

class Chart extends Plot {
  // A subclass gives `measure`, which sets `origin`, `step` and `curves`, and `textsFor`.
  top = 8;
  bottom = 8 + CHART_HEIGHT;
  height = 8 + CHART_HEIGHT + AXIS_HEIGHT;
  leastTop = 1;

  // Has a cell for each two pixels.
  divideFinely() {
    this.count = Math.ceil((this.right - this.left) / 2);
    [this.origin, this.step] = [this.view.times.from, this.view.times.length / this.count];
  }

  cellOf(time) { return (time - this.origin) / this.step; }

  drawData() {
    const { times } = this.view, key = [times.from, times.to, this.width].join();
    if (key !== this.measured) this.measure();
    this.measured = key;
    const highest = Math.max(...this.curves.map(([, heights]) => Math.max(...heights)));
    const unit = Math.max(roundUp(Math.max(highest, 1e-9) / 20), this.leastTop);
    const top = highest > 0 ? Math.ceil(highest / unit - 1e-6) * unit : 1;
    this.fill("rule", this.left, this.top, this.right - this.left, 1);
    this.clipped(this.left, 0, this.right, this.bottom, () => {
      for (const [look, heights] of this.curves) this.drawCurve(look, heights, top);
    });
    this.fill("faint", this.left, this.bottom, this.right - this.left, 1);
    this.write(briefText(top), this.left - 8, this.top, "right");
    this.write("0", this.left - 8, this.bottom, "right");
  }

  drawCurve(look, heights, top) {
    const { pen } = this;
    pen.beginPath();
    pen.moveTo(this.x(this.origin), this.bottom + 1);
    heights.forEach((height, cell) => {
      const y = this.bottom - CHART_HEIGHT * height / top + (height > 0 ? 0 : 1);
      pen.lineTo(this.x(this.origin + cell * this.step), y);
      pen.lineTo(this.x(this.origin + (cell + 1) * this.step), y);
    });
    pen.lineTo(this.x(this.origin + heights.length * this.step), this.bottom + 1);
    pen.fillStyle = this.colour(look);
    pen.fill();
    if (look !== "idle") return;
    pen.strokeStyle = this.colour("faint");
    pen.stroke();
  }

  describe(x) {
    const time = this.view.times.at(this.shareAcross(x)), cell = Math.floor(this.cellOf(time));
    if (x < this.left || cell >= this.count) return null;
    const values = this.curves.map(([, heights]) => heights[cell]);
    return [...this.textsFor(...values), `at ${this.view.momentText(time)}`];
  }
}

class PoolChart extends Chart {
  measure() {
    this.divideFinely();
    const [ready, busy, unreported] = [0, 1, 2].map(() => new Cells(this.count));
    for (const lane of this.run.lanes) {
      for (const { from, to, look } of lane.stays) {
        if (look !== "silent") ready.add(this.cellOf(from), this.cellOf(to), 1);
        if (look === "unreported") unreported.add(this.cellOf(from), this.cellOf(to), 1);
      }
      for (const bar of lane.bars) {
        if (!bar.isInner) busy.add(this.cellOf(bar.from), this.cellOf(bar.to), bar.density);
      }
    }
    const present = ready.heights();
    const working = busy.heights().map((height, cell) => Math.min(height, present[cell]));
    const perhaps = unreported.heights().map((height, cell) => height && height + working[cell]);
    this.curves = [["idle", present], ["unreported", perhaps], ["working", working]];
  }

  textsFor(ready, perhaps, busy) {
    return [`${numberText(busy)} busy, of ${numberText(ready)} ready`,
      perhaps > busy && `${numberText(perhaps - busy)} with nothing reported yet`];
  }
}

class ThroughputChart extends Chart {
  leastTop = 0;

  // With few tasks in view the cells are wide, or each task would be a spike.
  divide() {
    const { times } = this.view;
    let ends = 0;
    for (const { bars } of this.run.lanes) {
      for (const bar of bars) if (bar.to >= times.from && bar.from <= times.to) ends += bar.count;
    }
    const wanted = Math.min(Math.max(ends / 3, 12), (this.right - this.left) / 4);
    this.step = roundTimeUp(times.length / wanted);
    this.origin = Math.floor(times.from / this.step) * this.step;
    this.count = Math.floor(this.cellOf(times.to)) + 1;
  }

  // A task counts when it ends, and those of a summary evenly over its time.
  measure() {
    this.divide();
    const done = new Cells(this.count);
    for (const { bars } of this.run.lanes) {
      for (const bar of bars) {
        if (bar.outcome) continue;
        let from = this.cellOf(bar.from), to = this.cellOf(bar.to);
        if (bar.count === 1 || to - from < 1e-3) [from, to] = [Math.floor(to), Math.floor(to) + 1];
        done.add(from, to, bar.count / (to - from));
      }
    }
    this.curves = [["rate", done.heights().map((count) => count / this.step)]];
  }

  textsFor(rate) {
    return [`${numberText(rate)} tasks a second`,
      `${numberText(rate * this.step)} in ${timeText(this.step)}`];
  }
}

class QueueChart extends Chart {
  measure() {
    this.divideFinely();
    const { samples, last } = this.run;
    const all = new Cells(this.count), queued = new Cells(this.count);
    samples.forEach((sample, i) => {
      const from = this.cellOf(sample.time), to = this.cellOf(samples[i + 1]?.time ?? last);
      all.add(from, to, sample.queued + sample.blocked);
      queued.add(from, to, sample.queued);
    });
    this.curves = [["blocked", all.heights()], ["workers", queued.heights()]];
  }

  textsFor(all, queued) {
    return [`${countText(queued)} waiting for a worker`,
      all - queued >= 0.5 && `${countText(all - queued)} for other tasks`];
  }
}
