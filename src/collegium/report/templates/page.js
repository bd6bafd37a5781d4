const specs = JSON.parse(document.getElementById("charts").textContent);
// Where a chart is too wide, as on a phone, it is drawn again with shorter labels or fewer columns.
function narrowed(spec, room, drawn) {
  if (spec.facet) return [{ ...spec, columns: Math.max(1, Math.floor((spec.columns * room) / drawn)) }];
  const patch = (vega) => {
    const limits = { labelLimit: 0.3 * room, titleLimit: 0.55 * room };
    for (const axis of vega.axes ?? []) Object.assign(axis, { labelLimit: 0.42 * room, labelSeparation: 6 });
    for (const legend of vega.legends ?? []) {
      Object.assign(legend, { orient: "top", direction: "horizontal", columns: 2, ...limits });
    }
    vega.config.legend.layout = { direction: "vertical" };
    const padding = { left: 2, top: 5, right: 14, bottom: 5 };
    return { ...vega, padding, autosize: { type: "fit-x", contains: "padding" } };
  };
  return [{ ...spec, width: room }, { patch }];
}

async function drawChart(holder) {
  const spec = specs[holder.dataset.chart];
  const marks = Math.max(0, ...Object.values(spec.datasets ?? {}).map((rows) => rows.length));
  const embed = async (spec, options) => {
    const renderer = marks > 3000 ? "canvas" : "svg";
    holder.view = (await vegaEmbed(holder, spec, { actions: false, renderer, ...options })).view;
  };
  await embed(spec);
  const drawn = holder.querySelector("svg, canvas");
  const width = parseFloat(drawn.style.width || drawn.getAttribute("width"));
  const padding = 2 * parseFloat(getComputedStyle(holder).paddingLeft);
  const room = holder.closest("section").clientWidth - padding;
  const keepsSize = spec.width?.step || spec.usermeta?.to_scale; // a map or a diagram scrolls
  if (width > room && room > 0 && !keepsSize) await embed(...narrowed(spec, room, width));
}
const holders = [...document.querySelectorAll("[data-chart]")];
const chartsDrawn = Promise.all(holders.map(drawChart));

// Each word that is typed must start a word of the text, so that Mary does not find Primary.
const wordsOf = (text) =>
  text.normalize("NFD").replace(/[\p{M}'’]/gu, "").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim();
function finds(typed) {
  // Some scripts, such as Chinese, put no spaces between words.
  const terms = wordsOf(typed).split(" ").map((term) => (/^[\0-\u0dff]/.test(term) ? ` ${term}` : term));
  return (words) => terms.every((term) => ` ${words}`.includes(term));
}

// A long table keeps its rows as data and draws only those in view.
for (const box of document.querySelectorAll(".long")) {
  const [input, button, status, body] = ["input", "button", "span", "tbody"].map((tag) =>
    box.querySelector(tag),
  );
  const rows = JSON.parse(box.querySelector("script").textContent);
  const classes = [...box.querySelectorAll("th")].map((heading) => heading.className);
  let shown = body.rows.length;
  let texts;
  const draw = () => {
    if (input.value) texts ??= rows.map((row) => wordsOf(row.join(" ")));
    const fits = finds(input.value);
    const found = input.value ? rows.filter((_, k) => fits(texts[k])) : rows;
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
