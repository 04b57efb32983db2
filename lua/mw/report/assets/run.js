// Unpacks a run's data, which parts/timeline.lua and bars.lua describe.

const NUMBERS_IN_BAR = 9;

function unpackBars(numbers, { tick, kinds }, texts) {
  const bars = [];
  let start = 0, outer = null;
  for (let at = 0; at < numbers.length; at += NUMBERS_IN_BAR) {
    const length = numbers[at + 1], rank = numbers[at + 4];
    start += numbers[at];
    const bar = {
      from: start * tick, to: (start + length) * tick, seconds: (length - numbers[at + 2]) * tick,
      count: numbers[at + 3], kind: kinds[Math.abs(rank) - 1], isMixed: rank < 0,
      name: texts[numbers[at + 5]], index: numbers[at + 6], outcome: texts[numbers[at + 7]],
      attempt: numbers[at + 8], density: 1, isInner: false,
    };
    if (length > 0) bar.density = Math.min(bar.seconds / (length * tick), 1);
    // A task that its worker ran while another waited there.
    bar.isInner = outer !== null && bar.from < outer.to && bar.to <= outer.to;
    if (!bar.isInner && bar.count === 1) outer = bar;
    bars.push(bar);
  }
  return bars;
}

function unpackRun(json) {
  const data = JSON.parse(json), texts = data.texts.map(printable);
  data.kinds = data.kinds.map(([title, colour, at]) => (
    { title: printable(title), colour: `k${colour}`, at: printable(at) }));
  const lanes = data.lanes.map(([id, host, site, stays, marks], row) => {
    const lane = {
      id, host: texts[host], site: texts[site], bars: unpackBars(data.bars[row], data, texts),
      stays: stays.map(([from, to, isReady]) => ({ from, to, look: isReady ? "idle" : "silent" })),
      marks: marks.map(([time, state, why]) => ({ time, state: texts[state], why: texts[why] })),
    };
    const stay = lane.stays.at(-1);
    if (data.isCut && stay?.look === "idle" && stay.to === data.last) {
      const from = lane.bars.reduce((latest, bar) => Math.max(latest, bar.to), stay.from);
      lane.stays.push({ from, to: stay.to, look: "unreported" });
      stay.to = from;
    }
    return lane;
  });
  return {
    first: data.first, last: data.last, lanes,
    hasHosts: lanes.some((lane) => lane.host !== lanes[0].host),
    samples: data.samples.map(([time, queued, blocked]) => ({ time, queued, blocked })),
    switches: data.switches.map(([time, to, from]) => (
      { time, to: printable(to), from: printable(from) })),
  };
}
