// Find two rows, mark them on the charts, and say how likely one is to beat the other.
const normalBelow = (z) => 0.5 + 0.5 * Math.tanh(z * (0.7979 + 0.03568 * z * z));

function along(x, xs, ys) {
  const above = xs.findIndex((one) => one > x);
  const k = above < 0 ? xs.length - 1 : Math.max(above, 1);
  return ys[k - 1] + ((x - xs[k - 1]) * (ys[k] - ys[k - 1])) / (xs[k] - xs[k - 1] || 1e-9);
}

function beats({ scores, quantiles, weights, values, errors }, a, b) {
  let [sum, total] = [0, 0];
  for (let z = -4; quantiles && z <= 4; z += 0.02) {
    const density = Math.exp((-z * z) / 2);
    sum += density * normalBelow(along(along(z, scores, quantiles[a]), quantiles[b], scores));
    total += density;
  }
  for (const own of weights ?? []) {
    const lead = own.reduce((all, w, k) => all + w * (values[a][k] - values[b][k]), 0);
    const doubt = Math.hypot(...own.flatMap((w, k) => [w * errors[a][k], w * errors[b][k]]));
    sum += normalBelow(lead / (doubt || 1e-12));
    total += 1;
  }
  return sum / total;
}

for (const box of document.querySelectorAll(".finder")) {
  const data = JSON.parse(box.querySelector("script").textContent);
  const { name, code, about } = data.columns;
  const picked = [null, null];
  let texts;

  async function report() {
    const [a, b] = picked;
    let text = "";
    if (a !== null && b !== null && a !== b) {
      const chance = Math.round(100 * beats(data, a, b));
      const sentence = data.sentence.replace(/\{(\d)\}/g, (_, k) => name[picked[k]]);
      text = `${sentence} is ${chance < 1 ? "<1" : chance > 99 ? ">99" : chance}%.`;
    }
    box.querySelector("output").textContent = text;
    await chartsDrawn;
    const rows = [...new Set([...data.marked, ...picked])].filter((k) => k !== null);
    const row = (k) => Object.fromEntries(Object.entries(data.columns).map(([key, all]) => [key, all[k]]));
    for (const { view, dataset } of holders) {
      if (JSON.stringify(specs[dataset.chart].layer ?? "").includes('"name":"chosen"')) {
        view.data("chosen", rows.map(row)).runAsync();
      }
    }
  }

  box.querySelectorAll(":scope > div").forEach((side, place) => {
    const [input, list, status] = ["input", "ul", "p"].map((tag) => side.querySelector(tag));
    const pick = (k) => {
      picked[place] = k;
      list.replaceChildren();
      status.textContent = k === null ? "" : `${name[k]}: ${about[k]}.`;
      report();
    };
    input.addEventListener("input", () => {
      texts ??= name.map((one, k) => wordsOf(`${one} ${code[k]}`));
      const [fits, typed] = [finds(input.value), wordsOf(input.value)];
      const found = typed ? [...texts.keys()].filter((k) => fits(texts[k])) : [];
      const exact = found.filter((k) => [name[k], code[k]].some((one) => wordsOf(one) === typed));
      pick(found.length === 1 ? found[0] : exact.length === 1 ? exact[0] : null);
      if (!typed || found.length === 1) return;
      if (picked[place] === null) status.textContent = `${found.length.toLocaleString("en")} fit.`;
      for (const k of found.slice(0, 8)) {
        const textContent = name[k].includes(code[k]) ? name[k] : `${name[k]} (${code[k]})`;
        const button = Object.assign(document.createElement("button"), { type: "button", textContent });
        button.addEventListener("click", () => {
          input.value = name[k];
          pick(k);
          input.focus();
        });
        list.appendChild(document.createElement("li")).append(button);
      }
    });
    input.addEventListener("keydown", ({ key }) => key === "Enter" && list.querySelector("button")?.click());
  });
}
