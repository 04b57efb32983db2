// What all plots share: a canvas, the time axis, the switches and the selection.

const RIGHT_MARGIN = 8, AXIS_HEIGHT = 20;

class Plot {
  // A subclass gives `height`, `top` and `bottom` of its area, `drawData` and `describe`.
  constructor(canvas, view) {
    Object.assign(this, { canvas, view, run: view.run, pen: canvas.getContext("2d") });
  }

  get right() { return this.width - RIGHT_MARGIN; }

  x(time) { return this.left + this.view.times.shareOf(time) * (this.right - this.left); }

  shareAcross(x) { return (x - this.left) / (this.right - this.left); }

  shareDown(y) { return (y - this.top) / (this.bottom - this.top); }

  colour(name) { return (this.colours[name] ??= this.style.getPropertyValue(`--${name}`).trim()); }

  fill(name, x, y, width, height) {
    this.pen.fillStyle = this.colour(name);
    this.pen.fillRect(x, y, width, height);
  }

  write(text, x, y, align, name = "faint") {
    this.pen.textAlign = align;
    this.pen.fillStyle = this.colour(name);
    this.pen.fillText(text, x, y);
  }

  // The text, or as much of it as fits.
  fitted(text, width) {
    const needed = this.pen.measureText(text).width;
    if (needed <= width) return text;
    const letters = [...text], kept = Math.floor(letters.length * width / needed) - 2;
    return kept >= 3 ? `${letters.slice(0, kept).join("")}…` : "";
  }

  clipped(left, top, right, bottom, draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(left, top, right - left, bottom - top);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  draw() {
    const { canvas, pen } = this;
    this.ratio = window.devicePixelRatio || 1;
    this.width = Math.max(canvas.clientWidth, 200);
    this.left = this.run.hasHosts && this.width > 700 ? 140 : 72;
    this.style = getComputedStyle(canvas);
    this.colours = {};
    canvas.style.height = `${this.height}px`;
    canvas.width = Math.round(this.width * this.ratio);
    canvas.height = Math.round(this.height * this.ratio);
    pen.scale(this.ratio, this.ratio);
    pen.font = `11.5px ${this.style.fontFamily}`;
    pen.textBaseline = "middle";
    this.drawAxis();
    this.drawData();
    this.clipped(this.left, this.top, this.right, this.bottom, () => {
      this.drawSwitches();
      this.drawSelection();
    });
  }

  drawAxis() {
    const { times } = this.view;
    const room = this.pen.measureText(this.view.momentText(times.to)).width + 40;
    const step = roundTimeUp(times.length * room / (this.right - this.left));
    for (let i = Math.ceil(times.from / step); i * step <= times.to; i++) {
      const x = Math.round(this.x(i * step)), text = this.view.momentText(i * step, step);
      const half = this.pen.measureText(text).width / 2;
      this.fill("rule", x, this.top, 1, this.bottom - this.top + 4);
      this.write(text, Math.min(x, this.width - half), this.bottom + 12, "center");
    }
  }

  drawSwitches() {
    const { pen } = this;
    pen.strokeStyle = this.colour("ink");
    pen.setLineDash([3, 3]);
    pen.beginPath();
    let last = -Infinity;
    for (const { time } of this.run.switches) {
      const x = Math.round(this.x(time)) + 0.5;
      if (x < Math.max(last + 4, this.left) || x > this.right) continue;
      pen.moveTo(x, this.top);
      pen.lineTo(x, this.bottom);
      last = x;
    }
    pen.stroke();
  }

  drawSelection() {
    const { selection } = this.view;
    if (!selection) return;
    const [top, bottom] = selection.plot === this && selection.ys || [this.top, this.bottom];
    this.pen.globalAlpha = 0.25;
    this.fill("ink", selection.xs[0], top, selection.xs[1] - selection.xs[0], bottom - top);
  }
}

// Sums of stretches over equal cells. It keeps differences, so a long stretch costs no more than a
// short one.
class Cells {
  constructor(count) {
    this.count = count;
    this.values = new Float64Array(count + 2);
  }

  // `from` and `to` count in cells.
  add(from, to, height) {
    if (to <= 0 || from >= this.count) return;
    this.rise(Math.max(from, 0), height);
    this.rise(Math.min(to, this.count), -height);
  }

  rise(place, height) {
    const cell = Math.floor(place), later = height * (place - cell);
    this.values[cell] += height - later;
    this.values[cell + 1] += later;
  }

  heights() {
    const heights = new Float64Array(this.count);
    for (let cell = 0, height = 0; cell < this.count; cell++) {
      height += this.values[cell];
      heights[cell] = height > 1e-7 ? height : 0;
    }
    return heights;
  }
}
