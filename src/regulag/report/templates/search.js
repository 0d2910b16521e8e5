// Resolve a query to genes, filter the edges, and explain the result.

const MAX_SUGGESTIONS = 3, MAX_EDIT_DISTANCE = 2;
const lowercaseGenes = genes.map((name) => name.toLowerCase());
const allGenes = createRange(genes.length), allEdges = createRange(edges.source.length);

// A complete name matches only that gene, so G1 does not match G10. Other text matches substrings.
function findGenes(text) {
  if (geneIndex.has(text)) return [geneIndex.get(text)];
  const word = text.toLowerCase(), exact = allGenes.filter((gene) => lowercaseGenes[gene] === word);
  return exact.length ? exact : allGenes.filter((gene) => lowercaseGenes[gene].includes(word));
}

// A name may contain separators, so the query is split only if it matches no gene as it stands.
function parseQuery(query) {
  const text = geneIndex.has(query) ? query : query.trim();
  if (!text) return [];
  const createTerm = (word) => ({ word, matches: findGenes(word) });
  const whole = createTerm(text);
  return whole.matches.length ? [whole] : text.split(/(?:[\s,;\u2192]|->)+/).filter(Boolean).map(createTerm);
}

function computeEditDistance(a, b) {
  const row = createRange(b.length + 1);
  for (let i = 1; i <= a.length; i += 1) {
    let diagonal = row[0];
    row[0] = i;
    for (let j = 1; j <= b.length; j += 1) {
      const above = row[j];
      row[j] = Math.min(above + 1, row[j - 1] + 1, diagonal + (a[i - 1] === b[j - 1] ? 0 : 1));
      diagonal = above;
    }
  }
  return row[b.length];
}

function suggestGenes(word) {
  const text = word.toLowerCase();
  return allGenes
    .filter((gene) => Math.abs(genes[gene].length - text.length) <= MAX_EDIT_DISTANCE)
    .map((gene) => ({ gene, distance: computeEditDistance(text, lowercaseGenes[gene]) }))
    .filter(({ distance }) => distance <= Math.min(MAX_EDIT_DISTANCE, text.length / 2))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ gene }) => genes[gene]);
}

function createGeneMask(terms) {
  const mask = new Uint8Array(genes.length);
  for (const { matches } of terms) for (const gene of matches) mask[gene] = 1;
  return mask;
}

// One term matches its incident edges, two the edges between them, and more the edges among them.
function findEdges(terms, direction) {
  if (!terms.length) return allEdges;
  const first = createGeneMask(terms.length > 2 ? terms : terms.slice(0, 1));
  const second = terms.length === 1 ? first.map(() => 1) : createGeneMask(terms.length > 2 ? terms : terms.slice(1));
  const { source, target } = edges;
  return allEdges.filter((edge) => (direction !== "in" && first[source[edge]] && second[target[edge]])
    || (direction !== "out" && first[target[edge]] && second[source[edge]]));
}

function filterEdges(candidates, { minScore, calledOnly, sign, status }) {
  return candidates.filter((edge) => (!calledOnly || edges.called[edge])
    && (minScore === "" || (edges.score[edge] ?? -Infinity) >= Number(minScore))
    && (sign === "" || getSign(edge) === Number(sign))
    && (!status || edges.prior_status[edge] === Number(status)));
}

// The gene of each term, or null unless every term matches exactly one.
const getNamedGenes = (terms) => (terms.every(({ matches }) => matches.length === 1) ? terms.map(({ matches }) => matches[0]) : null);

function explainMissingPair(first, second) {
  const { omittedOut, omittedIn } = report, pair = `${genes[first]} and ${genes[second]}`;
  const mayBeOmitted = (omittedOut[first] && omittedIn[second]) || (omittedOut[second] && omittedIn[first]);
  return mayBeOmitted
    ? `${pair} are both in the network, but this page omits the pair: it holds only the best edges. Any edge between them is in the network's file.`
    : `${pair} are both in the network, which ranks no edge between them.`;
}

// `matches` passed the search and all filters.
function explainSearch(terms, matches) {
  const unknown = terms.find((term) => !term.matches.length);
  if (unknown) return { text: `The network has no gene named \u201c${unknown.word}\u201d.`, unknownWord: unknown.word };
  const named = getNamedGenes(terms) ?? [], unfilteredCount = findEdges(terms, "").length;
  if (named.length === 2 && !unfilteredCount) return { text: explainMissingPair(...named) };
  const sentences = [`${formatCount(matches.length, "edge")}, ${matches.filter((edge) => edges.called[edge]).length.toLocaleString("en")} called.`];
  if (unfilteredCount > matches.length) sentences.push(`The filters hide ${(unfilteredCount - matches.length).toLocaleString("en")} more.`);
  if (named.length === 1) {
    const [gene] = named, omittedCount = report.omittedOut[gene] + report.omittedIn[gene];
    if (omittedCount) sentences.push(`This page omits ${formatCount(omittedCount, "lower-ranked edge")} of ${genes[gene]}.`);
    else if (!unfilteredCount) sentences.push(`${genes[gene]} is in the network, but in no ranked edge: it may be constant or filtered out.`);
  }
  const ambiguous = terms.find((term) => term.matches.length > 1);
  if (ambiguous) sentences.push(`\u201c${ambiguous.word}\u201d matches ${formatCount(ambiguous.matches.length, "gene")}.`);
  return { text: sentences.join(" ") };
}
