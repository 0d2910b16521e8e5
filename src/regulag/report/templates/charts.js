// Plotly charts. Plotly parses tags and entities, so user-supplied text passes through `escapeMarkup`.

const REGULATOR_COLOR = "#B87800", TARGET_COLOR = "#0072B2", REFERENCE_LINE = { color: "#777", dash: "dot", width: 1 };
const STATIC_AXIS = { fixedrange: true, nticks: 6, tickangle: 0, automargin: false };  // spares Plotly costly measurements
const INITIAL_CARD_COUNT = 8;
const SERIES_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down", "triangle-left", "triangle-right", "hourglass", "bowtie", "pentagon", "diamond-tall", "diamond-wide"];

const createAxis = (title, options) => ({ title: { text: escapeMarkup(title), standoff: 4 }, showgrid: false, zeroline: false, showline: true, ...options });
const createKey = (color, text) => createElement("span", { className: "key", style: `--color: ${color}` }, text);
const getSeriesColor = (index) => report.categoryColors[index % report.categoryColors.length];

function drawChart(element, traces, layout) {
  const defaults = { showlegend: false, hovermode: "closest", font: { family: "system-ui, sans-serif", size: 11 }, margin: { l: 48, r: 8, t: 8, b: 38 } };
  Plotly.react(element, traces, { ...defaults, ...layout }, { responsive: true, displayModeBar: false });
}

function drawRegulatorCard(element, { name: regulator, profile }, seriesNames) {
  const traces = seriesNames.flatMap((name, index) => {
    const { times = [], means = [], lower = [], upper = [] } = profile.get(name) ?? {}, color = getSeriesColor(index);
    return [
      { x: [...times, ...[...times].reverse()], y: [...upper, ...[...lower].reverse()], fill: "toself", fillcolor: `${color}30`, mode: "none", hoverinfo: "skip" },
      { x: times, y: means, mode: "lines+markers", line: { color }, marker: { size: 4, symbol: SERIES_SYMBOLS[index] }, hoverinfo: "x+y" },
    ];
  });
  drawChart(element, traces, { xaxis: createAxis(report.timeTitle, STATIC_AXIS), yaxis: createAxis(activity?.regulators.includes(regulator) ? "Activity" : "Expression", STATIC_AXIS) });
}

function initializeRegulatorCards() {
  const getProfile = (name) => getActivityProfile(name) ?? getExpressionProfile(geneIndex.get(name));
  const cards = report.cards.map((card) => ({ ...card, profile: getProfile(card.name) })).filter(({ profile }) => profile);
  if (!cards.length) return;
  const container = getElement("cards"), menu = getElement("card-series"), showAll = getElement("all-cards");
  const update = () => {
    const displayed = showAll.checked ? cards : cards.slice(0, INITIAL_CARD_COUNT);
    const seriesNames = selectSeries(menu, cards.slice(0, INITIAL_CARD_COUNT).map(({ profile }) => profile));
    container.querySelectorAll(".chart").forEach((chart) => Plotly.purge(chart));
    container.replaceChildren(...displayed.map(({ name, caption, isWeak }) => createElement("figure", { className: isWeak ? "weak" : "" },
      createElement("figcaption", {}, createGeneButton(name), " ", caption), createElement("div", { className: "chart" }))));
    displayed.forEach((card, index) => drawRegulatorCard(container.children[index].lastChild, card, seriesNames));
    getElement("card-legend").replaceChildren(...(menu.hidden ? [] : seriesNames.map((name, index) => createKey(getSeriesColor(index), formatSeries(name)))));
  };
  fillSeriesMenu(menu, [...cards[0].profile.keys()]);
  showAll.parentElement.hidden = cards.length <= INITIAL_CARD_COUNT;
  getElement("card-panel").hidden = false;
  menu.onchange = showAll.onchange = update;
  addEventListener("pageshow", update);
}

function drawTimeProfiles(element, curves) {
  const seriesNames = selectSeries(getElement("series"), [curves[0].profile]), columns = Math.min(seriesNames.length, 2);
  const layout = { grid: { rows: Math.ceil(seriesNames.length / 2), columns, pattern: "independent", ygap: 0.28, xgap: 0.12 }, annotations: [], margin: { l: 42, r: 8, t: 20, b: 38 } };
  const standardizers = curves.map(({ profile }) => createStandardizer(profile));
  const zScores = curves.flatMap(({ profile }, curve) => seriesNames.flatMap((name) => profile.get(name)?.samples ?? profile.get(name)?.means ?? []).map(standardizers[curve]));
  const range = [Math.min(...zScores) - 0.3, Math.max(...zScores) + 0.3];
  const traces = seriesNames.flatMap((name, index) => {
    const suffix = index ? index + 1 : "", axes = { xaxis: `x${suffix}`, yaxis: `y${suffix}` };
    layout[`xaxis${suffix}`] = createAxis(index >= seriesNames.length - columns ? report.timeTitle : "", STATIC_AXIS);
    layout[`yaxis${suffix}`] = createAxis(index % 2 ? "" : "z-score", { ...STATIC_AXIS, range });
    if (curves[0].profile.size > 1) {
      layout.annotations.push({ text: escapeMarkup(formatSeries(name)), xref: `x${suffix} domain`, yref: `y${suffix} domain`, x: 0.5, y: 1, yanchor: "bottom", showarrow: false });
    }
    return curves.flatMap(({ profile, shift, color, symbol }, curve) => {
      const { times = [], means = [], sampleTimes = [], samples = [] } = profile.get(name) ?? {};
      const createTrace = (x, values) => ({
        x: x.map((time) => time + shift), y: values.map(standardizers[curve]), customdata: values, hovertemplate: "%{customdata:.4g}<extra></extra>", ...axes,
      });
      return [
        { ...createTrace(times, means), mode: "lines", line: { color } },
        { ...createTrace(sampleTimes, samples), mode: "markers", marker: { color, symbol, size: 4 } },
      ];
    });
  });
  drawChart(element, traces, layout);
}

// Draw the data behind `edge` in `element`, and return the nodes of its legend. An empty result means nothing was drawn.
function drawEdgeProfiles(element, edge) {
  const [source, target] = [edges.source[edge], edges.target[edge]];
  if (profiles && !profiles.series.length) {
    const [x, y] = [source, target].map(decodeSamples);
    if (!x || !y) return [];
    drawChart(element, [{ x, y, mode: "markers", marker: { color: TARGET_COLOR }, hoverinfo: "x+y" }], { xaxis: createAxis(genes[source]), yaxis: createAxis(genes[target]) });
    return ["Each dot is a sample. The data has no times."];
  }
  // A lower bound of 0 marks a delay that the sampling does not resolve, so there is nothing to shift by.
  const shift = getElement("shift").checked && edges.delay_lower?.[edge] !== 0 ? edges.delay[edge] ?? 0 : 0;
  const sourceActivity = getActivityProfile(genes[source]);
  const shiftText = shift ? `, shifted right by ${shift}${unitSuffix}` : "";
  const curves = [
    { name: genes[source], suffix: (sourceActivity ? " activity" : " expression") + shiftText, profile: sourceActivity ?? getExpressionProfile(source), shift, color: REGULATOR_COLOR, symbol: "circle" },
    { name: genes[target], suffix: " expression", profile: getExpressionProfile(target), shift: 0, color: TARGET_COLOR, symbol: "square" },
  ];
  const available = curves.filter(({ profile }) => profile);
  if (!available.length) return [];
  drawTimeProfiles(element, available);
  return curves.map(({ name, suffix, profile, color }) => (profile ? createKey(color, name + suffix) : `This page has no values of ${name}. `));
}

function drawReferenceCurves({ precision, recall, fpr }) {
  const drawCurve = (id, x, y, shape, baseline, xTitle, yTitle) => drawChart(getElement(id), [
    { x, y, mode: "lines", line: { color: TARGET_COLOR, shape }, hoverinfo: "x+y" },
    { x: [0, 1], y: baseline, mode: "lines", line: REFERENCE_LINE, hoverinfo: "skip" },
  ], { xaxis: createAxis(xTitle, { range: [-0.02, 1.02] }), yaxis: createAxis(yTitle, { range: [-0.02, 1.02] }) });
  const getVertices = (values) => values.filter((_, index) => recall[index] !== recall[index - 1]);
  drawCurve("precision-recall", [0, ...getVertices(recall)], [precision[0], ...getVertices(precision)], "vh", [precision.at(-1), precision.at(-1)], "Recall", "Precision");
  drawCurve("roc", [0, ...fpr], [0, ...recall], "linear", [0, 1], "False positive rate", "True positive rate");
}

function drawSampleChecks({ names, times, series, librarySizes, components, explainedVariance }) {
  const groups = [...groupIndices(series)], distinctTimes = [...new Set(times)].sort((a, b) => a - b);
  const timeRanks = new Map(distinctTimes.map((time, rank) => [time, rank]));
  const labels = names.map((name, sample) => escapeMarkup(times ? `${name}: ${series[sample]}, time ${times[sample]}` : name));
  const pick = (values, samples) => samples.map((sample) => values[sample]);
  const legend = { showlegend: groups.length > 1, legend: { orientation: "h", y: 1.02, yanchor: "bottom" } };
  // Colour follows the rank of the time, so that unevenly spaced times remain distinguishable.
  const tickvals = createRange(distinctTimes.length).filter((rank) => rank % Math.ceil(distinctTimes.length / 10) === 0);
  drawChart(getElement("pca"), groups.map(([name, samples], index) => ({
    x: pick(components[0], samples), y: pick(components[1], samples), text: pick(labels, samples), hoverinfo: "text", mode: "markers", name: escapeMarkup(formatSeries(name)),
    marker: {
      size: 10, symbol: SERIES_SYMBOLS[index % SERIES_SYMBOLS.length], line: { color: "#444", width: 0.5 },
      ...(times && { color: pick(times, samples).map((time) => timeRanks.get(time)), coloraxis: "coloraxis" }),
    },
  })), {
    ...legend, xaxis: createAxis(`PC1 (${explainedVariance[0]}% of variance)`), yaxis: createAxis(`PC2 (${explainedVariance[1]}% of variance)`),
    coloraxis: { colorscale: "Viridis", colorbar: { title: { text: escapeMarkup(report.timeTitle) }, thickness: 12, tickvals, ticktext: pick(distinctTimes, tickvals) } },
  });
  if (!librarySizes) return;
  drawChart(getElement("library-sizes"), groups.map(([name, samples], index) => ({
    type: "bar", x: samples, y: pick(librarySizes, samples), hovertext: pick(labels, samples), hoverinfo: "text+y", name: escapeMarkup(formatSeries(name)), marker: { color: getSeriesColor(index) },
  })), { ...legend, xaxis: createAxis("Samples, by series and time", { showticklabels: false }), yaxis: createAxis("Total counts") });
}

function drawVolcano({ names, difference, significance, threshold }) {
  const color = difference.map((value, row) => report.signColors[significance[row] >= threshold ? Math.sign(value) : 0]);
  drawChart(getElement("conditions-chart"), [{ x: difference, y: significance, text: names.map(escapeMarkup), hoverinfo: "text", mode: "markers", marker: { color, size: 5, opacity: 0.7 } }], {
    xaxis: createAxis(`Difference, for the top ${formatCount(names.length, "gene")}`, { zeroline: true }), yaxis: createAxis("\u2212log10 FDR"),
    shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: threshold, y1: threshold, line: REFERENCE_LINE }],
  });
}

function drawKnockout(element, { names, change, lower, upper }) {
  const positions = createRange(names.length);
  const error = { array: positions.map((row) => upper[row] - change[row]), arrayminus: positions.map((row) => change[row] - lower[row]), color: "#555", thickness: 1 };
  drawChart(element, [{ x: change, y: positions, error_x: error, mode: "markers", marker: { size: 8, color: change.map((value) => report.signColors[Math.sign(value)]) }, hoverinfo: "x" }], {
    xaxis: createAxis("Predicted change in expression", { zeroline: true }),
    yaxis: createAxis("", { tickvals: positions, ticktext: names.map(escapeMarkup), range: [names.length - 0.5, -0.5], automargin: true }),
  });
}
