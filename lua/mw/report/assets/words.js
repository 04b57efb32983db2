// Numbers and times as text.

const countText = (number) => Math.round(number).toLocaleString("en-US");
const numberText = (number) => (number >= 99.95 ? countText(number) : `${+number.toPrecision(3)}`);
const some = (number, noun) => `${countText(number)} ${noun}${number === 1 ? "" : "s"}`;
const twoDigits = (number) => String(number).padStart(2, "0");

// A control character is shown by its code.
const printable = (text) => text.replace(/[\0-\x1f\x7f]/g,
  (control) => `\\x${twoDigits(control.charCodeAt(0).toString(16))}`);

function briefText(number) {
  if (number >= 1e6) return `${numberText(number / 1e6)}M`;
  return number >= 1e4 ? `${numberText(number / 1e3)}k` : numberText(number);
}

function timeText(seconds) {
  const whole = Math.round(seconds), minutes = Math.round(seconds / 60);
  if (whole >= 3600) return `${Math.floor(minutes / 60)} h ${twoDigits(minutes % 60)} min`;
  if (seconds >= 99.95) return `${Math.floor(whole / 60)} min ${twoDigits(whole % 60)} s`;
  for (const [unit, size] of [["s", 1], ["ms", 1e-3], ["µs", 1e-6], ["ns", 1e-9]]) {
    if (seconds >= 0.9995 * size) return `${numberText(seconds / size)} ${unit}`;
  }
  return "0 s";
}

// A moment, with the digits that tell it from one `step` later. A long run's read as a clock's.
function momentText(seconds, step, runLength) {
  const digits = Math.min(Math.max(Math.ceil(-Math.log10(step) - 1e-6), 0), 9);
  const [whole, fraction] = Math.max(seconds, 0).toFixed(digits).split(".");
  const rest = fraction ? `.${fraction}` : "";
  if (runLength < 300) return `${whole}${rest} s`;
  const minutes = Math.floor(whole / 60);
  return `${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}:${twoDigits(whole % 60)}${rest}`;
}

// The least of 1, 2 or 5 times a power of ten that is no less than the number.
function roundUp(number) {
  const power = 10 ** Math.floor(Math.log10(number));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= number * (1 - 1e-9));
}

function roundTimeUp(seconds) {
  if (seconds <= 10) return roundUp(seconds);
  const steps = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
  return steps.find((step) => step >= seconds) ?? 86400 * roundUp(Math.max(seconds / 86400, 1));
}
