const specs = JSON.parse(document.getElementById("charts").textContent);
for (const holder of document.querySelectorAll("[data-chart]")) {
  const spec = specs[holder.dataset.chart];
  const marks = Math.max(0, ...Object.values(spec.datasets ?? {}).map((rows) => rows.length));
  vegaEmbed(holder, spec, { actions: false, renderer: marks > 3000 ? "canvas" : "svg" });
}

// A long table keeps its rows as data and draws only those in view.
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
for (const box of document.querySelectorAll(".long")) {
  const [input, button, status, body] = ["input", "button", "span", "tbody"].map((tag) =>
    box.querySelector(tag),
  );
  const rows = JSON.parse(box.querySelector("script").textContent);
  const classes = [...box.querySelectorAll("th")].map((heading) => heading.className);
  let shown = body.rows.length;
  let texts;
  const draw = () => {
    const terms = fold(input.value).split(/\s+/).filter(Boolean);
    if (terms.length) texts ??= rows.map((row) => fold(row.join(" ")));
    const found = rows.filter((_, k) => terms.every((term) => texts[k].includes(term)));
    body.replaceChildren();
    for (const row of found.slice(0, shown)) {
      const line = body.insertRow();
      row.forEach((text, k) =>
        Object.assign(line.insertCell(), { textContent: text, className: classes[k] }),
      );
    }
    status.textContent = `${body.rows.length} of ${found.length.toLocaleString("en")} rows.`;
    button.hidden = found.length <= shown;
  };
  input.addEventListener("input", draw);
  button.addEventListener("click", () => {
    shown += 100;
    draw();
  });
  draw();
}

// The web app shows a report in a frame, which it sizes to fit.
if (parent !== self) {
  new ResizeObserver(() => parent.postMessage(document.body.offsetHeight, "*")).observe(document.body);
  // A link within a frame does not scroll the page around it.
  addEventListener("hashchange", () => document.querySelector(":target")?.scrollIntoView());
}
