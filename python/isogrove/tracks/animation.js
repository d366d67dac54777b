"use strict";
// Times count the tracks' usual steps from the earliest point. Tracks come strangest first.
const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const { time, x, y, offsets, scores } = data;
const holes = new Set(data.holes);
const STEPS_A_SECOND = 25;
const TAIL_STEPS = 20;
const MARGIN = 20;

const tracks = data.ids.map((id, i) => ({
  id,
  first: offsets[i],
  last: offsets[i + 1] - 1,
  colour: colourOf(i),
  flagged: data.threshold !== null && scores[i] > data.threshold,
}));
let chosen = null;
let playing = false;
let now = 0;
let shown, begin, end, screenX, screenY;

function colourOf(i) {
  if (!scores) return `hsl(${(210 + i * 137.5) % 360} 65% 42%)`;
  // By rank, so that one huge score leaves colours for the rest. The power keeps red for a few.
  const share = (1 - scores.indexOf(scores[i]) / scores.length) ** 6;
  return `hsl(${210 + 150 * share} ${35 + 50 * share}% ${66 - 22 * share}%)`;
}

const shift = (track) => (element("together").checked ? time[track.first] : 0);

function stroke(pen, from, to) {
  pen.beginPath();
  for (let i = from; i <= to; i++) {
    pen[i === from || holes.has(i) ? "moveTo" : "lineTo"](screenX(x[i]), screenY(y[i]));
  }
}

function clearedPen(id) {
  const canvas = element(id);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = pen.lineCap = "round";
  pen.font = "12px system-ui, sans-serif";
  return pen;
}

// Fits the view, and draws the whole paths, which do not change as time passes.
function layOut() {
  shown = chosen ? [chosen] : [...tracks].reverse();
  begin = Math.min(...shown.map((track) => time[track.first] - shift(track)));
  end = Math.max(...shown.map((track) => time[track.last] - shift(track)));
  Object.assign(element("seek"), { min: begin, max: end });
  const [right, bottom] = [x, y].map((values) => values.reduce((a, b) => Math.max(a, b), 1));
  const { clientWidth: width, clientHeight: height } = element("view");
  const scale = Math.min((width - 2 * MARGIN) / right, (height - 2 * MARGIN) / bottom);
  screenX = (value) => width / 2 + (value - right / 2) * scale;
  screenY = (value) => height / 2 + (value - bottom / 2) * scale;
  clearedPen("moving");
  const pen = clearedPen("paths");
  for (const track of shown) {
    pen.globalAlpha = track.flagged ? 0.7 : shown.length > 100 ? 0.22 : 0.35;
    pen.strokeStyle = track.colour;
    stroke(pen, track.first, track.last);
    pen.stroke();
  }
  draw();
}

// The track's last point at or before a time, or its first.
function pointAt(track, at) {
  let [low, high] = [track.first, track.last];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (time[middle] <= at) low = middle;
    else high = middle - 1;
  }
  return low;
}

function draw() {
  const canvas = element("moving");
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  const present = shown.filter((track) => {
    const at = now + shift(track);
    return time[track.first] - 1e-6 <= at && at <= time[track.last] + 1e-6;
  });
  for (const track of present) {
    const at = now + shift(track);
    const i = pointAt(track, at);
    const next = i === track.last || holes.has(i + 1) ? i : i + 1;
    const share = (at - time[i]) / (time[next] - time[i] || Infinity);
    const headX = screenX(x[i] + share * (x[next] - x[i]));
    const headY = screenY(y[i] + share * (y[next] - y[i]));
    pen.strokeStyle = pen.fillStyle = track.colour;
    pen.lineWidth = track.flagged ? 3 : 2;
    stroke(pen, pointAt(track, at - TAIL_STEPS), i);
    pen.lineTo(headX, headY);
    pen.stroke();
    pen.beginPath();
    pen.arc(headX, headY, track.flagged ? 6 : 4, 0, 2 * Math.PI);
    pen.fill();
    pen.fillStyle = "#1c2430";
    if (track.flagged || present.length <= 30) pen.fillText(track.id, headX + 8, headY - 6);
  }
  element("seek").value = now;
  const clock = now * data.step + (element("together").checked ? 0 : data.start);
  const digits = Math.min(12, Math.max(0, Math.ceil(-Math.log10(data.step))));
  element("clock").value = `time ${clock.toFixed(digits)}`;
}

let request;
function setPlaying(value) {
  playing = value;
  element("play").textContent = playing ? "Pause" : "Play";
  cancelAnimationFrame(request);
  if (!playing) return;
  if (now >= end) now = begin;
  let before = null;
  request = requestAnimationFrame(function tick(stamp) {
    // A hidden tab gets no frames; it resumes where it was.
    const seconds = Math.min((stamp - (before ?? stamp)) / 1000, 0.25);
    before = stamp;
    now = Math.min(end, now + seconds * STEPS_A_SECOND * element("speed").value);
    draw();
    if (now < end) request = requestAnimationFrame(tick);
    else setPlaying(false);
  });
}

function restart() {
  layOut();
  now = begin;
  draw();
}

tracks.forEach((track, i) => {
  const button = (track.button = document.createElement("button"));
  const name = data.labels?.[i] ? `${track.id} (${data.labels[i]})` : track.id;
  for (const textContent of [name, scores ? scores[i].toPrecision(3) : ""]) {
    button.append(Object.assign(document.createElement("span"), { textContent }));
  }
  button.title = name;
  button.style.borderColor = track.colour;
  button.classList.toggle("flagged", track.flagged);
  button.onclick = () => {
    chosen?.button.setAttribute("aria-pressed", false);
    chosen = chosen === track ? null : track;
    chosen?.button.setAttribute("aria-pressed", true);
    restart();
    setPlaying(chosen !== null);
  };
  element("list").append(button);
});
element("play").onclick = () => setPlaying(!playing);
element("together").onchange = restart;
element("seek").oninput = (event) => {
  now = Number(event.target.value);
  draw();
};
restart();
new ResizeObserver(layOut).observe(element("view"));
