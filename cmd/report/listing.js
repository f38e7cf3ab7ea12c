/* One function's source, coloured by how often each line ran. */

const CALLEES_NAMED = 3;

/** @typedef {{offset: number, count: number, text: number}} ListingRow */

/** @param {HotFunction} shown */
function listingRows(shown) {
  /** @type {ListingRow[]} */
  const rows = [];
  for (let i = 0; i < shown.rows.length; i += 3) {
    rows.push({ offset: shown.rows[i], count: shown.rows[i + 1], text: shown.rows[i + 2] });
  }
  return rows;
}

/**
 * The weight of each function that was inlined at each offset, over all copies of the caller.
 * @param {HotFunction} caller
 */
function inlinedCalls(caller) {
  /** @type {Map<number, Map<HotFunction, number>>} */
  const calls = new Map();
  for (const node of caller.copies.flatMap((copy) => copy.children)) {
    const weights = calls.get(node.callOffset) || new Map();
    weights.set(node.of, (weights.get(node.of) || 0) + node.total);
    calls.set(node.callOffset, weights);
  }
  return calls;
}

/**
 * @param {Map<HotFunction, number> | undefined} weights
 * @param {Report} report
 * @param {ShowFunction} show
 */
function calleeLinks(weights, report, show) {
  const heaviest = [...(weights || [])].sort((a, b) => b[1] - a[1]).slice(0, CALLEES_NAMED);
  return heaviest.map(([callee, weight]) => {
    const text = `${percentText(weight, report.total)} in ${callee.shortName}`;
    return button("link", text, callee.name, () => show(callee));
  });
}

/**
 * @param {Report} report
 * @param {HotFunction} shown
 * @param {number} offset
 */
function lineLabel(report, shown, offset) {
  if (report.probe_based) {
    return `probe ${offset}`;
  }
  return shown.file ? String(shown.line + offset) : `+${offset}`;
}

/**
 * @param {Report} report
 * @param {HotFunction} shown
 * @param {ListingRow[]} rows
 */
function listingNote(report, shown, rows) {
  if (report.probe_based) {
    return "Probes have no lines.";
  }
  if (!shown.file) {
    return report.binary ? "Its file is unknown." : "Add --binary to see the source.";
  }
  const name = fileName(shown.file);
  return rows.some((row) => row.text >= 0) ? name : `${name} was not found; see --source-dir.`;
}

/**
 * @param {HTMLElement} line
 * @param {number} count -1 if the profile has none
 * @param {number} most
 */
function colourLine(line, count, most) {
  if (count >= 0) {
    line.classList.add(count > 0 ? "counted" : "cold");
    line.style.setProperty("--heat", String(Math.sqrt(count / most)));
  }
}

/**
 * Scrolls to the line at `chosenOffset`, or else to the hottest.
 * @param {Report} report
 * @param {ShowFunction} show
 * @param {HotFunction} shown
 * @param {number} [chosenOffset]
 */
function drawListing(report, show, shown, chosenOffset) {
  const rows = listingRows(shown);
  const calls = inlinedCalls(shown);
  const most = rows.reduce((count, row) => Math.max(count, row.count), 1);
  const focus =
    rows.find((row) => row.offset === chosenOffset) || rows.find((row) => row.count === most);
  const body = element("tbody", "");
  let focusTop = () => 0;
  for (const [i, row] of rows.entries()) {
    if (row.text >= 0 && i > 0 && row.offset > rows[i - 1].offset + 1) {
      body.append(element("tr", "gap", element("td", ""), element("td", "number", "\u22ee")));
    }
    const links = calleeLinks(calls.get(row.offset), report, show);
    const line = element("tr", row.offset === chosenOffset ? "chosen" : "",
      element("td", "number", row.count >= 0 ? countText(row.count) : ""),
      element("td", "number line", lineLabel(report, shown, row.offset)),
      element("td", "", report.texts[row.text] || "", ...links));
    colourLine(line, row.count, most);
    body.append(line);
    if (row === focus) {
      focusTop = () => line.offsetTop;
    }
  }

  byId("listing-name").textContent = shown.shortName;
  byId("listing-name").title = `${shown.name}\n${shown.symbol}`;
  byId("listing-place").textContent = listingNote(report, shown, rows);
  byId("listing-place").title = shown.file || "";
  const listing = byId("listing");
  listing.replaceChildren(element("table", "", body));
  listing.scrollTo(0, focusTop() - listing.clientHeight / 2);
}
