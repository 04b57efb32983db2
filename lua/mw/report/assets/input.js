// The wheel, the pointer, the buttons and the keys, as changes of a view.

const SHORTEST_DRAG = 5;

const ACTS = {
  in: ({ times }) => times.zoom(2),
  out: ({ times }) => times.zoom(1 / 2),
  earlier: ({ times }) => times.move(-1 / 4),
  later: ({ times }) => times.move(1 / 4),
  fewer: ({ rows }) => rows.zoom(3),
  more: ({ rows }) => rows.zoom(1 / 3),
  up: ({ rows }) => rows.move(-1 / 4),
  down: ({ rows }) => rows.move(1 / 4),
  reset: ({ times, rows }) => [times, rows].forEach((interval) => interval.reset()),
};

const KEYS = {
  "+": "in", "=": "in", "-": "out", ArrowLeft: "earlier", ArrowRight: "later", "]": "fewer",
  "[": "more", ArrowUp: "up", ArrowDown: "down", 0: "reset", Escape: "reset",
};

const withinOne = (share) => Math.min(Math.max(share, 0), 1);
const ordered = (a, b) => (a < b ? [a, b] : [b, a]);

function placeOf(event, { canvas }) {
  const box = canvas.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });

function showTip(lines, event) {
  tip.hidden = !lines;
  if (!lines) return;
  tip.textContent = lines.filter(Boolean).join("\n");
  const { clientWidth, clientHeight } = document.documentElement;
  const below = event.clientY + 16, fitsBelow = below + tip.offsetHeight < clientHeight;
  const left = Math.min(event.clientX + 12, clientWidth - tip.offsetWidth - 4);
  tip.style.left = `${Math.max(left, 0)}px`;
  tip.style.top = `${fitsBelow ? below : Math.max(event.clientY - tip.offsetHeight - 12, 0)}px`;
}

// Over the workers' names it zooms the rows. Where it can zoom out no further, the page scrolls.
function listenToWheel(plot, redraw) {
  plot.canvas.addEventListener("wheel", (event) => {
    const { view } = plot, { x, y } = placeOf(event, plot);
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const isOnRows = x < plot.left && plot instanceof Lanes;
    const interval = isOnRows ? view.rows : view.times, before = [interval.from, interval.to];
    if (isSideways) {
      interval.move((event.deltaX || event.deltaY) * pixels / plot.width);
    } else {
      interval.zoom(Math.exp(-event.deltaY * pixels / 300),
        withinOne(isOnRows ? plot.shareDown(y) : plot.shareAcross(x)));
    }
    if (interval.isWhole && interval.from === before[0] && interval.to === before[1]) return;
    event.preventDefault();
    showTip(null);
    redraw();
  }, { passive: false });
}

// A drag selects rows too, if there are many and it goes up or down.
function select(plot, start, now) {
  const isOnRows = plot instanceof Lanes && plot.view.rows.length > FEWEST_ROWS;
  const isTall = isOnRows && Math.abs(now.y - start.y) > 4 * SHORTEST_DRAG;
  const isWide = Math.abs(now.x - start.x) > SHORTEST_DRAG;
  if (!isWide && !isTall) return null;
  const xs = isWide ? ordered(start.x, now.x) : [plot.left, plot.right];
  return { plot, xs, ys: isTall && ordered(start.y, now.y) };
}

function zoomTo({ plot, xs, ys }) {
  const { times, rows } = plot.view;
  times.set(...xs.map((x) => times.at(withinOne(plot.shareAcross(x)))));
  if (ys) rows.set(...ys.map((y) => rows.at(withinOne(plot.shareDown(y)))));
}

function listenToPointer(plot, redraw) {
  const { canvas, view } = plot;
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    drag = { ...placeOf(event, plot), moves: event.shiftKey || event.button === 1 };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const now = placeOf(event, plot);
    showTip(drag ? null : plot.describe(now.x, now.y), event);
    if (!drag) return;
    if (drag.moves) {
      view.times.move(plot.shareAcross(drag.x) - plot.shareAcross(now.x));
      if (plot instanceof Lanes) view.rows.move(plot.shareDown(drag.y) - plot.shareDown(now.y));
      Object.assign(drag, now);
    } else {
      view.selection = select(plot, drag, now);
    }
    redraw();
  });
  for (const name of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(name, (event) => {
      if (name === "pointerup" && view.selection) zoomTo(view.selection);
      else if (name === "pointerup" && drag) showTip(plot.describe(drag.x, drag.y), event);
      drag = view.selection = null;
      redraw();
    });
  }
  canvas.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") showTip(null);
  });
  canvas.addEventListener("dblclick", () => {
    ACTS.reset(view);
    redraw();
  });
}

function listenToControls(frame, view, redraw) {
  const act = (name) => {
    ACTS[name](view);
    showTip(null);
    redraw();
  };
  for (const button of frame.querySelectorAll("[data-act]")) {
    const name = button.dataset.act;
    button.hidden = (name === "fewer" || name === "more") && view.rows.most <= FEWEST_ROWS;
    button.addEventListener("click", () => act(name));
  }
  frame.addEventListener("keydown", (event) => {
    const name = KEYS[event.key], scrolls = (name === "up" || name === "down") && view.rows.isWhole;
    if (!name || scrolls || event.metaKey || event.ctrlKey && !event.altKey) return;
    event.preventDefault();
    act(name);
  });
}
