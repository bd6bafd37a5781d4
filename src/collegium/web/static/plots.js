// The calculator's two charts. Series differ in dash or shape as well as in colour.

import { el } from "./dom.js";

const DASHES = ["none", "8 3", "2 2", "8 3 2 3", "12 4", "4 4", "1 4"];
const SHAPES = [
  "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  "M-4.5-4.5h9v9h-9z",
  "M0-6l6 10h-12z",
  "M0-6l6 6l-6 6l-6-6z",
  "M0 6l6-10h-12z",
  "M-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z",
  "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function ticks(low, high) {
  const rough = (high - low) / 5 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((multiple) => multiple * power >= rough) * power;
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, k) => Number(((first + k) * step).toPrecision(8)));
}

function axes(holder, height, description, across, up) {
  const width = holder.clientWidth || 300;
  const scale = (values, from, to) => (value) =>
    from + ((value - values[0]) / (values.at(-1) - values[0])) * (to - from);
  const x = scale(across.ticks, 40, width - 12);
  const y = scale(up.ticks, height - 42, 26);
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const plot = svg(
    "svg",
    { width: "100%", height, role: "img", "aria-label": description },
    ...up.ticks.flatMap((value) => [
      svg("line", { class: "rule", x1: 40, x2: width - 12, y1: y(value), y2: y(value) }),
      text(34, y(value) + 4, "end", value + (up.unit ?? "")),
    ]),
    ...across.ticks.map((value) => text(x(value), height - 24, "middle", value)),
    text(width / 2 + 14, height - 4, "middle", across.title),
    text(0, 12, "start", up.title),
  );
  return { plot, x, y };
}

const legend = (names, width, symbol) =>
  el("ul", { className: "legend" }, names.map((name, k) =>
    el("li", {}, svg("svg", { width, height: 14, "aria-hidden": true }, symbol(k)), name)));

// Returns a function that moves the student's own line.
export function curve(holder, { percentile, classes }) {
  const shown = classes.filter(([, chances]) => Math.max(...chances) > 0.005).slice(0, 7);
  const { plot, x, y } = axes(
    holder,
    270,
    "The chance of each class by ability. The slider gives the same figures as text.",
    { ticks: ticks(0, 100), title: "Percentile of ability" },
    { ticks: ticks(0, 100), title: "Chance", unit: "%" },
  );
  const line = (k, d) => svg("path", { class: `series s${k}`, "stroke-dasharray": DASHES[k], d });
  const path = (chances) => `M${chances.map((p, k) => `${x(percentile[k])} ${y(100 * p)}`).join("L")}`;
  const you = svg(
    "g",
    {},
    svg("line", { class: "you", y1: y(0), y2: y(100) }),
    svg("text", { y: y(100) + 13, x: 4 }, "You"),
  );
  plot.append(...shown.map(([, chances], k) => line(k, path(chances))), you);
  holder.replaceChildren(legend(shown.map(([name]) => name), 28, (k) => line(k, "M0 7h28")), plot);
  return (at) => {
    you.setAttribute("visibility", at == null ? "hidden" : "visible");
    you.setAttribute("transform", `translate(${x(at ?? 0)})`);
  };
}

export function explorer(holder, papers, taken, toggle) {
  const [means, sds] = ["mean", "sd"].map((key) => papers.map((paper) => paper[key]));
  const { plot, x, y } = axes(
    holder,
    340,
    "Each paper's mean and spread. The list of papers gives the same figures as text.",
    { ticks: ticks(Math.min(...means), Math.max(...means)), title: "Mean mark" },
    { ticks: ticks(0, Math.max(...sds)), title: "Spread (standard deviation)" },
  );
  const groups = [...Map.groupBy(papers, (paper) => paper.subject)].filter(([name]) => name);
  const main = groups.sort((a, b) => b[1].length - a[1].length).slice(0, 6).map(([name]) => name);
  const shape = (k, transform) => svg("path", { class: `point s${k}`, d: SHAPES[k], transform });
  const kind = (subject) => (main.includes(subject) ? main.indexOf(subject) : main.length && 6);
  for (const { paper, subject, mean, sd, flag } of papers) {
    const point = shape(kind(subject), `translate(${x(mean)} ${y(sd)}) scale(${papers.length > 300 ? 0.6 : 1})`);
    const figures = [`mean ${mean.toFixed(1)}`, `spread ${sd.toFixed(1)}`, flag].filter(Boolean);
    point.append(svg("title", {}, `${paper}: ${figures.join(", ")}`));
    point.addEventListener("click", () => toggle(paper));
    plot.append(point);
  }
  for (const { mean, sd } of papers.filter(({ paper }) => taken.includes(paper))) {
    plot.append(svg("circle", { class: "ring", cx: x(mean), cy: y(sd), r: 10 }));
  }
  const others = main.length && papers.some(({ subject }) => !main.includes(subject));
  const names = others ? [...main, "Others"] : main;
  const symbol = (k) => shape(k < main.length ? k : 6, "translate(7 7)");
  holder.replaceChildren(legend(names, 14, symbol), plot);
}
