// The calculator's whole state, in the part of the address that a browser never sends.

export function read(start) {
  const query = new URLSearchParams(location.hash.slice(1));
  const marks = query.getAll("mark").map((text) => {
    const at = text.lastIndexOf("=");
    return [text.slice(0, at), text.slice(at + 1)];
  });
  const named = query.has("take") ? query.getAll("take") : start;
  const ability = Number(query.get("ability"));
  return {
    degree: query.get("degree"),
    take: [...new Set([...named, ...marks.map(([paper]) => paper)])].filter(Boolean),
    marks: new Map(marks.filter(([paper, mark]) => paper && mark)),
    ability: ability > 0 && ability < 100 ? ability : null,
    aim: query.get("aim"),
  };
}

export function write({ degree, take, marks, ability, aim }) {
  const pairs = [
    ["degree", degree],
    ...(take.length ? take : [""]).map((paper) => ["take", paper]),
    ...[...marks].map(([paper, mark]) => ["mark", `${paper}=${mark}`]),
    ["ability", ability],
    ["aim", aim],
  ];
  const hash = `#${new URLSearchParams(pairs.filter(([, value]) => value != null))}`;
  if (hash !== location.hash) history.pushState(null, "", hash);
}
