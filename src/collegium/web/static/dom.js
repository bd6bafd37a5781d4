// What both pages share. Users' text only ever goes into text nodes and attribute values.

export const $ = (id) => document.getElementById(id);

export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export const option = (value, label = value) => el("option", { value }, label);

export function say(element, text) {
  element.textContent = text ?? "";
  element.hidden = !text;
}

// `action` gives each row's button.
export function table({ headings, rows, numeric = [] }, action) {
  const cell = (tag) => (text, k) => {
    const element = el(tag, { className: numeric[k] ? "number" : "" }, text || null);
    element.dataset.label = headings[k]; // shown where a narrow screen stacks the rows
    return element;
  };
  const last = action && el("th", {}, el("span", { className: "unseen" }, "Action"));
  const head = el("thead", {}, el("tr", {}, headings.map(cell("th")), last));
  const line = (row, k) =>
    el("tr", {}, row.map(cell("td")), action && el("td", { className: "number" }, action(k)));
  return el("div", { className: "scroll" }, el("table", {}, head, el("tbody", {}, rows.map(line))));
}

export const blocks = (list, action) =>
  list.map((block) => (typeof block === "string" ? el("p", {}, block) : table(block, action)));

// A refusal is thrown as an error, with the `field` that it is about.
export async function request(address, init = {}) {
  let response, answer;
  try {
    response = await fetch(address, init);
    answer = await response.text();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The site cannot be reached. Check that it is still running.");
  }
  if (!response.headers.get("content-type")?.includes("json")) {
    throw new Error(`The site could not answer (${response.status} ${response.statusText}).`);
  }
  answer = JSON.parse(answer);
  if (answer.error) throw Object.assign(new Error(answer.error), { field: answer.field });
  return answer;
}

export const post = (address, body, signal) =>
  request(address, { method: "POST", body: JSON.stringify(body), signal });
