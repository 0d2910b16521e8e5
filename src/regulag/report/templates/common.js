// The payload, and the functions that all other scripts use. page.html concatenates the scripts into one module.

const getElement = (id) => document.getElementById(id);
const report = JSON.parse(getElement("data").textContent);
const { genes } = report;
const unitSuffix = report.timeUnit ? ` ${report.timeUnit}` : "";
const geneIndex = new Map(genes.map((name, gene) => [name, gene]));

const edgeColumns = Object.fromEntries(report.tables.edges.map((column) => [column.key, column]));
edgeColumns.source.levels = edgeColumns.target.levels = genes;
// Edges are row indices, best first. `edges.sign` is 0 for repression, 1 for unknown and 2 for activation.
const edges = Object.fromEntries(report.tables.edges.map((column) => [column.key, column.values]));
const getSign = (edge) => edges.sign[edge] - 1;

const createRange = (length) => Array.from({ length }, (_, index) => index);
const computeSum = (values) => values.reduce((sum, value) => sum + value, 0);
const formatSeries = (name) => (/^\d+$/.test(name) ? `Series ${name}` : name);
const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const getCellValue = ({ values, levels }, row) => (levels ? levels[values[row]] : values[row]) ?? "";

// String children become text nodes, so user-supplied names are never parsed as markup.
function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function createGeneButton(name, properties = {}) {
  return createElement("button", { className: "gene", onclick: () => showRegulator(name), ...properties }, name);
}

function describeEdge(edge) {
  const verb = report.directed ? report.signLabels[getSign(edge)] : "is associated with";
  const hasDelay = edges.delay[edge] || edges.delay_upper?.[edge];
  // The unit goes before the interval, as in "20 min (15 to 30)".
  const delay = hasDelay ? `, delay ${getCellValue(edgeColumns.delay_text, edge).replace(/ \(|$/, (rest) => unitSuffix + rest)}` : "";
  const status = `score ${edges.score[edge] ?? "unknown"}, ${edges.called[edge] ? "called" : "not called"}`;
  return `${genes[edges.source[edge]]} ${verb} ${genes[edges.target[edge]]}${delay} (${status})`;
}
