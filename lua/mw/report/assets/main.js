// Shows one run at a time, and sets up its plots when it is first seen.

const PLOTS = { lanes: Lanes, pool: PoolChart, throughput: ThroughputChart, queue: QueueChart };

function setUp(article) {
  const frame = article.querySelector(".plots");
  if (!frame) return;
  const view = new View(unpackRun(frame.querySelector("script").textContent));
  const plots = [...frame.querySelectorAll("canvas")]
    .map((canvas) => new PLOTS[canvas.dataset.plot](canvas, view));
  let isDue = false, drawnWidth = 0;
  const draw = () => {
    isDue = false;
    drawnWidth = frame.clientWidth;
    if (article.hidden) return;
    for (const plot of plots) plot.draw();
    frame.querySelector("output").textContent = view.describe();
    Object.assign(frame.dataset, { from: view.times.from, to: view.times.to });
  };
  const redraw = () => {
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  };
  draw();
  for (const plot of plots) {
    listenToWheel(plot, redraw);
    listenToPointer(plot, redraw);
  }
  listenToControls(frame, view, redraw);
  new ResizeObserver(() => frame.clientWidth === drawnWidth || redraw()).observe(frame);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  article.addEventListener("click", (event) => {
    const { from, to, worker } = event.target.closest(".jump")?.dataset ?? {};
    if (from === undefined) return;
    view.show(Number(from), Number(to), Number(worker));
    frame.scrollIntoView();
    frame.focus({ preventScroll: true });
    redraw();
  });
}

const articles = [...document.querySelectorAll("article")], seen = new Set();

function showRun() {
  const target = document.getElementById(location.hash.slice(1));
  const shown = target?.closest("article") ?? articles.at(-1);
  for (const article of articles) article.hidden = article !== shown;
  for (const link of document.querySelectorAll("nav a")) {
    link.closest("tr").ariaCurrent = link.hash === `#${shown.id}` ? "true" : null;
  }
  if (!seen.has(shown)) setUp(shown);
  seen.add(shown);
  if (target === shown) scrollTo(0, 0);
  else target?.scrollIntoView();
}

document.body.append(tip);
addEventListener("scroll", () => showTip(null));
addEventListener("hashchange", showRun);
showRun();
