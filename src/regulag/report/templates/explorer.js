// Connect the controls to the views. The form is the only state, and every view is computed from it.

const filterForm = getElement("filters");
const graphView = new GraphView(getElement("network"), {
  onGeneClick: (gene) => setFilters({ query: genes[gene] }),
  onEdgeClick: (edge) => edgeTable.select(edge),
});
const edgeTable = new ResultTable("edges", { onSelect: showEdge, pageLength: 50 });

let displayedProfilesKey = null;

function showEdge(edge) {
  graphView.selectEdge(edge);
  // Drawing the profiles is the slowest step, and most keystrokes leave the best edge unchanged.
  const key = [edge, getElement("shift").checked, getElement("series").value].join();
  if (key === displayedProfilesKey) return;
  displayedProfilesKey = key;
  const chart = getElement("profiles"), legend = edge === null ? [] : drawEdgeProfiles(chart, edge);
  const explanation = profiles
    ? "This page has no values of these genes: they are absent from the data, or rank too low for a page of this size. rl.pl.edge draws any edge."
    : "To see the profiles behind each edge, make the report with the expression data: regulag report NETWORK --data FILE.";
  if (!legend.length) window.Plotly?.purge(chart);
  getElement("profiles-caption").textContent = edge === null ? "No edge is selected" : describeEdge(edge);
  getElement("profiles-note").replaceChildren(...(legend.length || edge === null ? legend : [explanation]));
}

function showSearchStatus(terms, matches) {
  const { text, unknownWord } = explainSearch(terms, matches), suggestions = unknownWord ? suggestGenes(unknownWord) : [];
  const buttons = suggestions.flatMap((name) => [" ", createGeneButton(name, {
    onclick: () => {
      filterForm.elements.query.value = terms.length > 1 ? terms.map(({ word }) => (word === unknownWord ? name : word)).join(", ") : name;
      filterForm.elements.query.focus();
      updateExplorer();
    },
  })]);
  getElement("status").replaceChildren(text, buttons.length ? " Did you mean:" : "", ...buttons);
}

function updateExplorer() {
  const filters = Object.fromEntries(new FormData(filterForm)), terms = parseQuery(filters.query);
  const matches = filterEdges(findEdges(terms, filters.direction), filters), named = getNamedGenes(terms) ?? [];
  const displayed = matches.slice(0, Number(getElement("top").value));
  const scope = named.length === 1 ? `Around ${genes[named[0]]}` : terms.length ? "Search result" : "Overview";
  const limit = displayed.length < matches.length ? `the best ${displayed.length} of ` : "";
  getElement("network-caption").textContent = `${scope}: ${limit}${formatCount(matches.length, "edge")}`;
  showSearchStatus(terms, matches);
  graphView.draw(displayed, named);
  edgeTable.setRows(matches);
  edgeTable.select(matches[0] ?? null);
}

function setFilters(values) {
  filterForm.reset();
  for (const [name, value] of Object.entries(values)) filterForm.elements[name].value = value;
  updateExplorer();
}

function showInExplorer(values) {
  setFilters(values);
  getElement("explore").scrollIntoView();
  filterForm.elements.query.focus({ preventScroll: true });
}

function showRegulator(name) {
  showInExplorer({ query: name, direction: report.directed ? "out" : "" });
}

filterForm.oninput = getElement("top").oninput = updateExplorer;
filterForm.onsubmit = (event) => event.preventDefault();
getElement("clear").onclick = () => setFilters({});
getElement("fit").onclick = () => graphView.fit();
getElement("save-image").onclick = () => graphView.saveImage();
getElement("shift").onchange = getElement("series").onchange = () => showEdge(edgeTable.selected);
for (const button of document.querySelectorAll("button[data-status]")) button.onclick = () => showInExplorer({ status: button.dataset.status });
for (const button of document.querySelectorAll("button[data-copy]")) {
  button.onclick = () => {
    getSelection().selectAllChildren(getElement(button.dataset.copy));
    document.execCommand("copy");  // unlike navigator.clipboard, this also works on a plain-HTTP server
  };
}

const seriesNames = profiles?.series.map(({ name }) => name) ?? [...new Set(activity?.series)];
fillSeriesMenu(getElement("series"), seriesNames);
getElement("profile-controls").hidden = !seriesNames.length;
initializeRegulatorCards();
for (const name of Object.keys(report.tables)) if (name !== "edges") new ResultTable(name);
for (const [id, chart] of Object.entries(report.charts)) {
  if (id === "conditions") drawVolcano(chart);
  else drawKnockout(getElement(`${id}-chart`), chart);
}
if (report.curves) drawReferenceCurves(report.curves);
if (report.samples) drawSampleChecks(report.samples);
// After Back, the browser restores the controls before pageshow and fires no input event.
addEventListener("pageshow", updateExplorer);
