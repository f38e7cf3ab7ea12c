/* Puts the page together. */

/** @param {Profile} profile */
function drawHeader({ report, functions }) {
  const subject = fileName(report.binary || report.input);
  document.title = `${subject} - hwpgo report`;
  byId("title").textContent = subject;
  const figures = [
    `hwpgo report of ${fileName(report.input)}`,
    counted(functions.length, "function"),
    `weight ${countText(report.total)}`,
  ];
  if (report.samples) {
    const { kept, read } = report.samples;
    figures.push(`${percentText(kept, read)} of ${counted(read, "sample")} kept`);
  }
  byId("figures").textContent = figures.join(" \u00b7 ");
}

/** @param {Report} report */
function drawPage(report) {
  const profile = unpackProfile(report);
  const picture = new Picture(profile, show);

  /**
   * @param {HotFunction} shown
   * @param {number} [offset]
   */
  function show(shown, offset) {
    picture.choose(shown);
    drawListing(report, show, shown, offset);
  }

  drawHeader(profile);
  setUpFunctions(profile, show);
  if (report.samples) {
    addSamples(report, report.samples);
  }
  report.recordings.forEach(addProcesses);
  const linkCell = linkCellMaker(profile, show);
  if (report.mispredicts) {
    addMispredicts(report, report.mispredicts, linkCell);
  }
  if (report.diff) {
    addDifference(report, report.diff, linkCell);
  }
  addHotLines(report, linkCell);
  show(profile.functions[report.first_shown]);
}

drawPage(JSON.parse(byId("data").textContent || ""));
