// Ask the server whenever the state changes, and show only answers to the present question.

import * as address from "./address.js";
import { $, blocks, el, option, post, say } from "./dom.js";
import { picker } from "./picker.js";
import * as plots from "./plots.js";

const SETTLE_MS = 200;

let degree, state, showPapers;
let question = null; // what the page should be showing; null while a mark needs correcting
let asking = false;
let slow = { timer: 0, stop: new AbortController() };
let lastCurve = null;
let estimate = 50;
let moveLine = () => {};
let typing = null;
let explored = "";
let limited = ""; // the papers that the limits shown are about

function change(changes, remember = true) {
  Object.assign(state, changes);
  typing = null;
  if (remember) address.write(state);
  update();
}

function setPapers(take) {
  change({ take, marks: new Map([...state.marks].filter(([paper]) => take.includes(paper))) });
}

const toggle = (paper) =>
  setPapers(state.take.includes(paper) ? state.take.filter((one) => one !== paper) : [...state.take, paper]);

function mark(paper, text) {
  if (text) state.marks.set(paper, text);
  else state.marks.delete(paper);
  address.write(state, typing === paper); // one mark is one step of history
  typing = paper;
  update();
}

function update() {
  const marks = showPapers(state);
  const { take, ability: percentile, aim } = state;
  const next = marks && JSON.stringify({ degree: state.degree, take, marks, percentile, aim });
  showAbility();
  $("aim").value = aim ?? degree.classes[0];
  if (explored !== JSON.stringify(take)) explore();
  if (next && next === question) return;
  question = next;
  clearTimeout(slow.timer);
  slow.stop.abort();
  for (const part of document.querySelectorAll("[data-part], #bars")) part.ariaBusy = true;
  for (const button of $("more").querySelectorAll("button")) button.disabled = true;
  if (question) return ask();
  noAnswer("Correct the mark to see your chances.");
  if (limited !== JSON.stringify(take)) showLimits([]);
}

// One request at a time, always for the latest question, so answers cannot arrive out of order.
async function ask() {
  if (asking) return;
  asking = true;
  const asked = question;
  const answer = await post("api/chances", JSON.parse(asked)).catch((error) => error);
  asking = false;
  if (!question) return;
  const current = asked === question;
  if (!current) ask();
  // While the slider moves, an answer one step behind keeps the bars moving with it.
  const papersOf = (text) => JSON.stringify({ ...JSON.parse(text), percentile: null });
  if (papersOf(asked) !== papersOf(question)) return;
  if (answer instanceof Error) {
    showLimits([]);
    noAnswer(answer.message);
    if (current) question = null; // so that the same question can be tried again
    return;
  }
  showLimits(answer.limits);
  if (!answer.classes) {
    const unmet = answer.limits.find(([, met]) => !met)?.[0] ?? "";
    return noAnswer(state.take.length ? `These papers are not an allowed set. ${unmet}` : "Choose your papers.");
  }
  showChances(answer);
  $("bars").ariaBusy = !current;
  if (current) slow = { timer: setTimeout(askSlowly, SETTLE_MS), stop: new AbortController() };
}

async function askSlowly() {
  const [asked, { signal }] = [JSON.parse(question), slow.stop];
  for (const [part, show] of [["detail", showDetail], ["advice", showAdvice]]) {
    const cards = document.querySelectorAll(`[data-part=${part}]`);
    const answer = await post(`api/${part}`, asked, signal).catch((error) => error);
    if (signal.aborted) return;
    if (answer instanceof Error) {
      for (const card of cards) card.lastElementChild.replaceChildren(...blocks([answer.message]));
    } else show(answer);
    for (const card of cards) card.ariaBusy = false;
  }
}

function showMore(shown) {
  for (const part of document.querySelectorAll(".more")) part.hidden = !shown;
}

function noAnswer(reason) {
  $("headline").textContent = reason;
  $("assumptions").replaceChildren();
  showMore(false);
  showBars([], []);
}

function showBars(chances, labels) {
  degree.classes.forEach((_, k) => {
    $("bars").children[3 * k + 1].firstChild.style.width = `${100 * (chances[k] ?? 0)}%`;
    $("bars").children[3 * k + 2].textContent = labels[k] ?? "–";
  });
  $("bars").ariaBusy = false;
}

function showChances({ classes, labels, headline, assumptions, notes, percentile }) {
  showBars(degree.classes.map((name) => classes[name]), labels);
  $("headline").textContent = headline;
  $("assumptions").replaceChildren(...blocks([assumptions, ...notes]));
  showMore(true);
  if (state.ability === null) estimate = percentile;
  showAbility();
}

function showAbility() {
  const { ability, marks } = state;
  const percentile = ability ?? Math.min(99, Math.max(1, Math.round(estimate)));
  const ahead = `ahead of ${percentile}% of them`;
  const unset = marks.size ? `Estimated from your marks: ${ahead}` : "Not set: any student. Drag to set it.";
  $("ability").value = percentile;
  $("ability-text").value = $("ability").ariaValueText = ability === null ? unset : `You are ${ahead}`;
  $("presets").firstElementChild.textContent = marks.size ? "From my marks" : "Not sure";
  for (const button of $("presets").children) button.ariaPressed = button.value === String(ability ?? "");
  moveLine(ability ?? (marks.size ? estimate : null));
}

function showLimits(limits) {
  limited = JSON.stringify(state.take);
  const line = ([why, met]) => el("li", { className: met ? "" : "unmet" }, met ? "✓ Met: " : "✗ Not met: ", why);
  const lines = limits.map(line);
  const text = (items) => items.map((item) => item.textContent).join();
  if (text(lines) !== text([...$("limits").children])) $("limits").replaceChildren(...lines);
}

function drawCurve() {
  if (lastCurve) moveLine = plots.curve($("curve"), lastCurve);
  showAbility();
}

function showDetail({ curve, needed, risks, method }) {
  lastCurve = curve;
  drawCurve();
  $("needed").replaceChildren(...blocks(needed.length ? needed : ["All of your marks are in."]));
  $("risks").replaceChildren(...blocks(risks));
  $("method").replaceChildren(...blocks(method));
}

function showAdvice({ swaps, swap_papers, routes, route_papers }) {
  const button = (text, ariaLabel, take) => {
    const onclick = () => {
      setPapers(take);
      $("headline").focus();
    };
    return el("button", { type: "button", ariaLabel, onclick }, text);
  };
  const swap = (k) => {
    const [out, into] = swap_papers[k];
    return button("Swap", `Swap ${out} for ${into}`, state.take.map((one) => (one === out ? into : one)));
  };
  const route = (k) => button("Take", `Take ${route_papers[k].join(", ")}`, route_papers[k]);
  $("swaps").replaceChildren(...blocks(swaps.length ? swaps : ["All of your marks are in."], swap));
  $("routes").replaceChildren(...blocks(routes, route));
  $("routes").parentElement.hidden = !routes.length;
}

function explore() {
  explored = JSON.stringify(state.take);
  plots.explorer($("explorer"), degree.papers, state.take, toggle);
}

function start() {
  $("degree-name").textContent = degree.name;
  $("degree-note").textContent = degree.note;
  $("rules").append(...blocks(degree.rules.filter((line) => line !== degree.note)));
  $("explorer-note").textContent = `${degree.explorer} Rings mark yours. Click a point to take or drop it.`;
  $("aim").append(...degree.classes.slice(0, -1).map((name) => option(name)));
  for (const name of degree.classes) {
    const track = el("div", { className: "track" }, el("div"));
    $("bars").append(el("span", {}, name), track, el("span", { className: "number" }));
  }
  $("calculator").hidden = false;
  $("headline").tabIndex = -1;

  showPapers = picker(degree, { toggle, mark });
  $("ability").oninput = () => change({ ability: $("ability").valueAsNumber }, false);
  $("ability").onchange = () => address.write(state);
  for (const button of $("presets").children) {
    button.onclick = () => change({ ability: Number(button.value) || null });
  }
  $("aim").onchange = () => change({ aim: $("aim").value });
  $("reset").onclick = () => change({ take: degree.start, marks: new Map(), ability: null, aim: null });
  addEventListener("popstate", () => {
    const next = address.read(degree);
    if (next.degree === state.degree) change(next, false);
    else location.reload();
  });
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width === innerWidth) return;
    width = innerWidth;
    explore();
    drawCurve();
  });
  state = address.read(degree);
  update();
}

degree = await post("api/degree", { degree: address.read({ start: [], papers: [] }).degree }).catch((error) => {
  say($("failure"), error.message);
  $("restart").hidden = false;
  addEventListener("popstate", () => location.reload());
});
if (degree) start();
