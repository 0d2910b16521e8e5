// Expression and activity over time. A profile maps each series name to { times, means, lower, upper, sampleTimes, samples }.

const MAX_DISPLAYED_SERIES = 4;
const { profiles, activity } = report;
const quantizedValues = profiles && new DataView(Uint8Array.from(atob(profiles.levels), (byte) => byte.charCodeAt(0)).buffer);
const profileRows = new Map(profiles?.genes.map((gene, row) => [gene, row]));

const computeMean = (values) => computeSum(values) / values.length;

function groupIndices(labels) {
  const groups = new Map();
  labels.forEach((label, index) => (groups.get(label) ?? groups.set(label, []).get(label)).push(index));
  return groups;
}

function decodeSamples(gene) {
  const row = profileRows.get(gene), count = profiles?.pointOfSample.length;
  if (row === undefined) return null;
  return createRange(count).map((sample) => profiles.low[row] + profiles.step[row] * quantizedValues.getUint16(2 * (row * count + sample), true));
}

// The bounds are the range of the replicates.
function getExpressionProfile(gene) {
  const samples = decodeSamples(gene);
  if (!samples || !profiles.series.length) return null;
  const samplesByPoint = groupIndices(profiles.pointOfSample);
  return new Map(profiles.series.map(({ name, start, stop }) => {
    const times = profiles.times.slice(start, stop);
    const replicates = times.map((_, index) => samplesByPoint.get(start + index).map((sample) => samples[sample]));
    return [name, {
      times, means: replicates.map(computeMean), samples: replicates.flat(),
      lower: replicates.map((values) => Math.min(...values)), upper: replicates.map((values) => Math.max(...values)),
      sampleTimes: replicates.flatMap((values, index) => values.map(() => times[index])),
    }];
  }));
}

// The bounds are a 95% normal interval.
function getActivityProfile(name) {
  const row = activity?.regulators.indexOf(name) ?? -1;
  if (row < 0) return null;
  const groups = [...groupIndices(activity.series)].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return new Map(groups.map(([series, points]) => {
    const getBound = (z) => points.map((point) => activity.values[row][point] + z * activity.standard_errors[row][point]);
    return [series, { times: points.map((point) => activity.times[point]), means: getBound(0), lower: getBound(-1.96), upper: getBound(1.96) }];
  }));
}

// Fill the <select> `menu` with the series of `names`. Its empty value means the automatic choice.
function fillSeriesMenu(menu, names) {
  const automatic = names.length > MAX_DISPLAYED_SERIES ? `The ${MAX_DISPLAYED_SERIES} series with the largest change` : "All series";
  menu.append(new Option(automatic, ""), ...names.map((name) => new Option(formatSeries(name), `:${name}`)));
  menu.hidden = names.length < 2;
}

function selectSeries(menu, displayedProfiles) {
  if (menu.value) return [menu.value.slice(1)];
  const names = [...displayedProfiles[0].keys()];
  const computeRange = (means = [0]) => Math.max(...means) - Math.min(...means);
  const ranges = new Map(names.map((name) => [name, computeSum(displayedProfiles.map((profile) => computeRange(profile.get(name)?.means)))]));
  const largest = [...names].sort((a, b) => ranges.get(b) - ranges.get(a)).slice(0, MAX_DISPLAYED_SERIES);
  return names.filter((name) => largest.includes(name));
}

function createStandardizer(profile) {
  const values = [...profile.values()].flatMap(({ samples, means }) => samples ?? means), mean = computeMean(values);
  const scale = values.reduce((maximum, value) => Math.max(maximum, Math.abs(value - mean)), 0);  // avoids overflow in the squares
  const std = scale * Math.sqrt(computeMean(values.map((value) => ((value - mean) / scale) ** 2))) || 1;
  return (value) => (value - mean) / std;
}
