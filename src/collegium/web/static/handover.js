// Open fitted papers in the calculator, with the user's figure for the correlation or else the fit's.

import { $, post, say } from "./dom.js";

let job = null;
let figure = {};
let turns = 0;

// An answer still on its way is then out of turn, and is ignored.
function withdrawLink() {
  $("calculator-link").hidden = true;
  say($("open-error"), "");
  return ++turns;
}

async function ask(quietly) {
  const turn = withdrawLink();
  const answer = await post(`${job}/degree`, figure).catch((error) => error);
  if (turn !== turns) return;
  if (answer instanceof Error) return say($("open-error"), answer.message);
  const { degree, correlation, notes } = answer;
  if (correlation == null) return quietly || say($("open-error"), "Enter one of the two figures.");
  say($("open-error"), notes.join(" "));
  if (!("correlation" in figure)) $("open").elements.correlation.value = correlation;
  Object.assign($("calculator-link"), { href: `./#degree=${degree}`, hidden: false });
}

export function show(address) {
  job = address;
  if (!Object.keys(figure).length) $("open").reset();
  $("open").hidden = false;
  ask(true);
}

export function forget() {
  figure = {};
  $("open").reset();
}

$("open").oninput = ({ target }) => {
  for (const input of $("open").querySelectorAll("input")) if (input !== target) input.value = "";
  figure = target.value ? { [target.name]: target.valueAsNumber } : {};
  withdrawLink();
};
$("open").onsubmit = (event) => {
  event.preventDefault();
  ask(false);
};
