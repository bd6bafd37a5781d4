// The student's papers and marks, and the list that they are chosen from.

import { $, el, option, say } from "./dom.js";

const MOST_LISTED = 150;
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export function picker(degree, { toggle, mark }) {
  const byName = new Map(degree.papers.map((paper) => [paper.paper, paper]));
  const credited = degree.papers.some(({ credits }) => credits !== 1);
  const [low, high] = degree.scale;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const sorted = degree.papers.toSorted((a, b) => compare(a.subject, b.subject) || compare(a.paper, b.paper));
  let taken = null;

  const about = ({ credits, year }) =>
    [year != null && `year ${year}`, credited && `${credits} credits`].filter(Boolean);
  const flag = (paper) => paper?.flag && el("span", { className: "flag" }, paper.flag);

  function row(name) {
    const paper = byName.get(name);
    const error = el("p", { className: "error", role: "alert", hidden: true });
    const input = el("input", {
      inputMode: "decimal",
      placeholder: "Mark",
      autocomplete: "off",
      ariaLabel: `Mark in ${name}`,
      oninput: () => mark(name, input.value.trim()),
    });
    const remove = el("button", { type: "button", className: "quiet", ariaLabel: `Drop ${name}` }, "✕");
    remove.onclick = () => {
      const place = taken.indexOf(name);
      toggle(name);
      ($("taken").querySelectorAll("button")[Math.min(place, taken.length - 1)] ?? $("search")).focus();
    };
    const detail = paper ? [paper.subject, ...about(paper)].filter(Boolean).join(", ") : "";
    const title = el("span", {}, name, " ", el("span", { className: "muted" }, detail), " ", flag(paper));
    return el("li", {}, title, input, remove, error);
  }

  function list() {
    const terms = fold($("search").value).split(/\s+/).filter(Boolean);
    const found = sorted.filter(
      ({ paper, subject }) =>
        ["", subject].includes($("subject").value) &&
        terms.every((term) => fold(`${paper} ${subject}`).includes(term)),
    );
    const entry = (paper) => {
      const { paper: value, mean, sd } = paper;
      const box = el("input", { type: "checkbox", value, checked: taken.includes(value) });
      box.onchange = () => toggle(value);
      const figures = [...about(paper), `${mean.toFixed(1)} ± ${sd.toFixed(1)}`].join(", ");
      const title = el("span", {}, value, " ", flag(paper));
      return el("label", { className: "inline" }, box, title, el("span", { className: "muted" }, figures));
    };
    const groups = [...Map.groupBy(found.slice(0, MOST_LISTED), ({ subject }) => subject)];
    const hidden = found.length - MOST_LISTED;
    const rest = hidden > 0 ? `${hidden.toLocaleString("en")} more: search to find them.` : "";
    $("catalogue").replaceChildren(
      ...groups.flatMap(([subject, papers]) => [subject && el("h4", {}, subject), ...papers.map(entry)]),
      el("p", { className: "muted" }, found.length ? rest : "No paper matches."),
    );
  }

  const subjects = [...new Set(degree.papers.map(({ subject }) => subject))].filter(Boolean).sort();
  $("subject").append(option("", "All subjects"), ...subjects.map((subject) => option(subject)));
  $("subject").parentElement.hidden = subjects.length < 2;
  $("search").oninput = $("subject").onchange = list;

  // Rows are rebuilt only when the papers change, so that typing keeps its place.
  // Returns the marks as numbers, or null if one needs correcting.
  return function show({ take, marks }) {
    const first = taken === null;
    if (JSON.stringify(take) !== JSON.stringify(taken)) {
      taken = [...take];
      $("taken").replaceChildren(...take.map(row));
      if (first) list();
      for (const box of $("catalogue").querySelectorAll("input")) {
        box.checked = take.includes(box.value);
      }
    }
    const numbers = [];
    let sound = true;
    take.forEach((name, k) => {
      const [, input, , error] = $("taken").children[k].children;
      const text = marks.get(name) ?? "";
      if (input.value.trim() !== text) input.value = text;
      const value = /^-?\d+([.,]\d*)?\s*%?$/.test(text) ? parseFloat(text.replace(",", ".")) : NaN;
      const wrong = text !== "" && !(low <= value && value <= high);
      input.ariaInvalid = wrong;
      say(error, wrong ? `Enter a mark from ${low} to ${high}, or leave it empty.` : "");
      if (text) numbers.push([name, value]);
      sound &&= !wrong;
    });
    return sound ? Object.fromEntries(numbers) : null;
  };
}
