// The timeline: a row for each worker.

const TALLEST_ROW = 24, TALLEST_TIMELINE = 520, THINNEST_ROW = 4, MOST_BARS_DRAWN = 6000;
const PATTERN_HEIGHT = 18, MOST_LOSSES_STRESSED = 500;
const STAY_TEXTS = { idle: "idle", silent: "silent", unreported: "nothing reported yet" };
const MARK_TEXTS = {
  died: "died", lost: "fell silent, and was given up", suspended: "fell silent",
  restarted: "was restarted",
};

const lookOf = (bar) => (bar.outcome ? "lost" : bar.kind.colour);

function barTitle(bar) {
  const name = bar.name || bar.kind.title;
  if (bar.count === 1) return bar.index ? `item ${bar.index} of ${name}` : name;
  return `${countText(bar.count)} × ${name}${bar.isMixed ? " and others" : ""}`;
}

class Lanes extends Plot {
  get top() { return this.run.switches.length > 0 ? PATTERN_HEIGHT + 4 : 7; }

  get bottom() { return this.top + Math.min(this.view.rows.most * TALLEST_ROW, TALLEST_TIMELINE); }

  get height() { return this.bottom + AXIS_HEIGHT; }

  get rowHeight() { return (this.bottom - this.top) / this.view.rows.length; }

  y(row) { return this.top + (row - this.view.rows.from) * this.rowHeight; }

  eachLane(visit) {
    const { rows } = this.view, end = Math.min(rows.to, this.run.lanes.length);
    for (let row = Math.floor(rows.from); row < end; row++) visit(this.run.lanes[row], row);
  }

  // Visits those of a lane's bars or stays that are in view.
  eachShown(stretches, visit) {
    const { from, to } = this.view.times;
    for (const stretch of stretches) {
      if (stretch.from > to) break;
      if (stretch.to >= from) visit(stretch);
    }
  }

  drawData() {
    let shown = 0, lost = 0;
    this.eachLane((lane) => this.eachShown(lane.bars, (bar) => {
      shown++;
      if (bar.outcome) lost++;
    }));
    const isDense = shown > MOST_BARS_DRAWN || this.rowHeight < THINNEST_ROW;
    this.clipped(this.left, this.top, this.right, this.bottom, () => {
      if (!isDense) return this.eachLane((lane, row) => this.drawLane(lane, row));
      this.drawBlend();
      if (lost <= MOST_LOSSES_STRESSED) this.eachLane((lane, row) => this.stressLosses(lane, row));
    });
    this.clipped(0, 0, this.width, this.bottom + 4, () => {
      this.eachLane((lane, row) => this.drawMarks(lane, row));
    });
    this.drawNames();
    this.drawPatterns();
    if (this.run.lanes.length > 0) return;
    this.write("No worker was ever ready.", this.left + 8, this.y(0.5), "left");
  }

  extent(stretch) {
    return [Math.max(this.x(stretch.from), this.left), Math.min(this.x(stretch.to), this.right)];
  }

  drawLane(lane, row) {
    const gap = this.rowHeight >= 12 ? 3 : 1, y = this.y(row) + gap / 2;
    const height = this.rowHeight - gap;
    this.eachShown(lane.stays, (stay) => {
      const [left, right] = this.extent(stay);
      this.fill(stay.look, left, y, right - left, height);
    });
    const draw = (bar) => this.drawBar(bar, y, height);
    this.eachShown(lane.bars, (bar) => bar.outcome || draw(bar));
    this.eachShown(lane.bars, (bar) => bar.outcome && draw(bar));
    this.eachShown(lane.stays, (stay) => {
      const [left, right] = this.extent(stay);
      if (stay.look !== "silent") return;
      this.fill("silent", left, y + height / 2, right - left, height / 2);
    });
  }

  drawBar(bar, y, height) {
    const [left, right] = this.extent(bar), width = right - left;
    if (bar.isInner) {
      [y, height] = [y + height * 0.7, height * 0.3];
      this.fill("page", left - 1, y - 1, width + 2, height + 1);
    }
    const isPale = bar.density < 0.7;
    this.pen.globalAlpha = 0.25 + 0.75 * bar.density;
    this.fill(lookOf(bar), left, y, Math.max(width > 4 ? width - 1 : width, bar.outcome ? 2 : 0.5),
      height);
    this.pen.globalAlpha = 1;
    if (width < 36 || height < 13 || bar.count > 1 && !this.isAlone(bar, y)) return;
    const text = bar.count === 1 && bar.index ? `#${bar.index}` : barTitle(bar);
    this.write(this.fitted(bar.outcome ? `${text}: ${bar.outcome}` : text, width - 7), left + 4,
      y + height / 2 + 0.5, "left", isPale ? "ink" : "on-bar");
  }

  // Summaries of several kinds may cover the same time, and only one of them can have a text.
  isAlone(bar, y) {
    const last = this.labelled, isHidden = last?.y === y && last.bar.from <= bar.from
      && last.bar !== bar && bar.from < last.bar.to - (bar.to - bar.from) / 10;
    if (!isHidden) this.labelled = { bar, y };
    return !isHidden;
  }

  // Each pixel gets the mean colour of all that falls on it, so nothing is drawn bar by bar.
  drawBlend() {
    const width = Math.ceil(this.right - this.left), { rows, times } = this.view;
    const isMerged = this.rowHeight < 1;
    const first = Math.floor(rows.from), scale = isMerged ? this.rowHeight : 1;
    const lines = Array.from({ length: Math.ceil((rows.to - first) * scale) },
      () => ({ lanes: 0, looks: new Map() }));
    this.eachLane((lane, row) => {
      const line = lines[Math.floor((row - first) * scale)];
      const add = (stretch, look, height) => {
        if (!line.looks.has(look)) line.looks.set(look, new Cells(width));
        line.looks.get(look).add(times.shareOf(stretch.from) * width,
          times.shareOf(stretch.to) * width, height);
      };
      line.lanes++;
      this.eachShown(lane.stays, (stay) => add(stay, stay.look, 1));
      this.eachShown(lane.bars, (bar) => bar.isInner || add(bar, lookOf(bar), bar.density));
    });
    const image = new ImageData(width, lines.length), sheet = document.createElement("canvas");
    lines.forEach((line, i) => this.blend(line, image.data.subarray(4 * i * width), width));
    [sheet.width, sheet.height] = [width, lines.length];
    sheet.getContext("2d").putImageData(image, 0, 0);
    this.pen.imageSmoothingEnabled = false;
    this.pen.drawImage(sheet, this.left, this.y(first), width,
      lines.length * this.rowHeight / scale);
    if (this.rowHeight < THINNEST_ROW) return;
    this.eachLane((_, row) => this.fill("page", this.left, Math.round(this.y(row)), width, 1));
  }

  // Bars claim a pixel first, and the worker's state gets what they leave.
  blend(line, pixels, width) {
    const sums = new Float32Array(4 * width);
    const looks = [...line.looks.keys()].sort((a, b) => (a in STAY_TEXTS) - (b in STAY_TEXTS));
    const busy = new Float32Array(width);
    for (const look of looks) {
      const heights = line.looks.get(look).heights(), isStay = look in STAY_TEXTS;
      const rgb = parseInt(this.colour(look).slice(1), 16);
      for (let x = 0; x < width; x++) {
        let weight = heights[x] / line.lanes;
        const hidden = isStay ? Math.min(weight, busy[x]) : -weight;
        busy[x] -= hidden;
        if (isStay) weight -= hidden;
        sums[4 * x] += weight * (rgb >> 16);
        sums[4 * x + 1] += weight * ((rgb >> 8) & 255);
        sums[4 * x + 2] += weight * (rgb & 255);
        sums[4 * x + 3] += weight;
      }
    }
    for (let at = 0; at < 4 * width; at += 4) {
      for (let i = 0; i < 3; i++) pixels[at + i] = sums[at + i] / sums[at + 3];
      pixels[at + 3] = 255 * sums[at + 3];
    }
  }

  // A few lost attempts would vanish in a blend.
  stressLosses(lane, row) {
    const height = Math.max(this.rowHeight - 1, 3), y = Math.round(this.y(row + 0.5) - height / 2);
    this.eachShown(lane.bars, (bar) => {
      if (!bar.outcome) return;
      const [left, right] = this.extent(bar).map(Math.round), width = Math.max(right - left, 3);
      this.fill("page", left - 1, y - 1, width + 2, height + 2);
      this.fill("lost", left, y, width, height);
    });
  }

  drawMarks(lane, row) {
    const { pen } = this, y = this.y(row + 0.5);
    const size = Math.min(Math.max(this.rowHeight / 4, 2), 5);
    let last = -Infinity;
    for (const mark of lane.marks) {
      const x = this.x(mark.time), isRing = mark.state === "restarted";
      if (x < this.left || x > this.right || y < this.top) continue;
      if (isRing ? x < last + 2 * size : mark.state !== "died" && mark.state !== "lost") continue;
      last = x;
      pen.beginPath();
      if (isRing) pen.arc(x, y, size * 0.8, 0, 2 * Math.PI);
      for (const slope of isRing ? [] : [-size, size]) {
        pen.moveTo(x - size, y - slope);
        pen.lineTo(x + size, y + slope);
      }
      for (const [name, width] of size > 3 ? [["page", 4.5], ["ink", 2]] : [["ink", 1]]) {
        [pen.strokeStyle, pen.lineWidth] = [this.colour(name), width];
        pen.stroke();
      }
    }
    pen.lineWidth = 1;
  }

  drawNames() {
    const stride = Math.ceil(13 / this.rowHeight);
    this.eachLane((lane, row) => {
      const y = this.y(row + 0.5), isMarked = lane.id === this.view.markedWorker;
      if (row % stride !== 0 || y < this.top || y > this.bottom) return;
      let name = this.left > 100 ? `${lane.id} · ${lane.host}` : `worker ${lane.id}`;
      if (this.left < 100 && this.run.lanes.at(-1).id > 999) name = `${lane.id}`;
      if (isMarked) this.fill("warn-fill", 0, y - 7, this.left - 4, 14);
      this.write(this.fitted(name, this.left - 8), this.left - 8, y, "right",
        isMarked ? "ink" : "faint");
    });
  }

  drawPatterns() {
    const { switches, first, last } = this.run;
    if (switches.length === 0) return;
    this.write("pattern", this.left - 8, PATTERN_HEIGHT / 2 + 1, "right");
    [{ time: first, to: switches[0].from }, ...switches].forEach((each, i) => {
      const [left, right] = this.extent({ from: each.time, to: switches[i]?.time ?? last });
      if (right <= left) return;
      this.fill("warn-fill", left, 1, Math.max(right - left - 1, 0.5), PATTERN_HEIGHT - 1);
      if (right - left < 30) return;
      this.write(this.fitted(each.to, right - left - 6), left + 4, PATTERN_HEIGHT / 2 + 1, "left",
        "ink");
    });
  }

  // The lines of a tooltip.
  describe(x, y) {
    const { times, rows } = this.view, time = times.at(this.shareAcross(x));
    if (y < this.top) return this.describePattern(time);
    const lane = y <= this.bottom && this.run.lanes[Math.floor(rows.at(this.shareDown(y)))];
    if (!lane) return null;
    const who = `Worker ${lane.id}${lane.host && ` on ${lane.host}`}`
      + (lane.site && ` (${lane.site})`);
    if (x < this.left) return [who, `${some(this.tasksDoneBy(lane), "task")} done`];
    const pixel = times.length / (this.right - this.left);
    const mark = lane.marks.find((each) => Math.abs(each.time - time) < 5 * pixel);
    if (mark) {
      return [`${who} ${MARK_TEXTS[mark.state] ?? mark.state}`, mark.why,
        `at ${this.view.momentText(mark.time)}`];
    }
    const under = (reach) => lane.bars.filter(
      (bar) => bar.from - reach <= time && time <= bar.to + reach);
    const bars = under(0).length > 0 ? under(0) : under(2 * pixel);
    if (bars.length > 0) {
      return [...bars.slice(-4).reverse().flatMap((bar) => this.describeBar(bar)), who];
    }
    const stay = lane.stays.find((each) => each.from <= time && time <= each.to);
    return [who, stay ? STAY_TEXTS[stay.look] : "not in the pool"];
  }

  tasksDoneBy({ bars }) {
    return bars.reduce((sum, bar) => sum + (bar.outcome ? 0 : bar.count), 0);
  }

  describeBar(bar) {
    const each = bar.count > 1 ? `, ${timeText(bar.seconds / bar.count)} each` : "";
    return [
      barTitle(bar),
      bar.outcome && `came to nothing: ${bar.outcome}`,
      `${timeText(bar.seconds)}${each}${bar.attempt > 1 ? `, attempt ${bar.attempt}` : ""}`,
      `from ${this.view.momentText(bar.from)} to ${this.view.momentText(bar.to)}`,
      !bar.isMixed && bar.kind.at && `submitted at ${bar.kind.at}`,
    ];
  }

  describePattern(time) {
    const { switches } = this.run, last = switches.findLast((each) => each.time <= time);
    if (last) return [last.to, `since ${this.view.momentText(last.time)}`];
    return switches.length > 0 ? [switches[0].from, "from the start"] : null;
  }
}
