// The calculator's whole state, in the part of the address that a browser never sends.

export function read({ start, papers }) {
  const query = new URLSearchParams(location.hash.slice(1));
  const names = new Map(papers.map(({ paper }) => [paper.toLowerCase(), paper]));
  const spelled = (name) => names.get(name.trim().toLowerCase()) ?? name;
  const marks = query.getAll("mark").map((text) => {
    const at = text.lastIndexOf("=");
    return [spelled(text.slice(0, at)), text.slice(at + 1)];
  });
  const named = query.has("take") ? query.getAll("take").map(spelled) : start;
  const ability = parseFloat(query.get("ability"));
  return {
    degree: query.get("degree"),
    take: [...new Set([...named, ...marks.map(([paper]) => paper)])].filter(Boolean),
    marks: new Map(marks.filter(([paper, mark]) => paper && mark)),
    ability: ability >= 0 && ability <= 100 ? Math.min(99, Math.max(1, Math.round(ability))) : null,
    aim: query.get("aim"),
  };
}

export function write({ degree, take, marks, ability, aim }, amend = false) {
  const pairs = [
    ["degree", degree],
    ...(take.length ? take : [""]).map((paper) => ["take", paper]),
    ...[...marks].map(([paper, mark]) => ["mark", `${paper}=${mark}`]),
    ["ability", ability],
    ["aim", aim],
  ];
  const hash = `#${new URLSearchParams(pairs.filter(([, value]) => value != null))}`;
  if (hash !== location.hash) history[amend ? "replaceState" : "pushState"](null, "", hash);
}
