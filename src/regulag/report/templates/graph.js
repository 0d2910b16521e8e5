// The node-link diagram, on vis-network. Labels are drawn on a canvas, so they are never parsed as markup.

const NODE_GAP = { x: 10, y: 0 }, MAX_NODE_DENSITY = 0.55, MAX_SEPARATION_PASSES = 100;

// The force layout treats nodes as points. Stretch it to the canvas, then push overlapping label boxes apart.
function separateBoxes(boxes, canvasWidth, canvasHeight) {
  const requiredArea = computeSum(boxes.map(({ width, height }) => width * height)) / MAX_NODE_DENSITY;
  const scale = Math.max(Math.sqrt(requiredArea / (canvasWidth * canvasHeight)), Math.min(0.8, boxes.length / 10));
  for (const [axis, length] of [["x", canvasWidth], ["y", canvasHeight]]) {
    const values = boxes.map((box) => box[axis]), extent = Math.max(...values) - Math.min(...values) || 1;
    for (const box of boxes) box[axis] *= (scale * length) / extent;
  }
  for (let pass = 0, hasOverlap = true; hasOverlap && pass < MAX_SEPARATION_PASSES; pass += 1) {
    hasOverlap = false;
    boxes.forEach((a, index) => {
      for (const b of boxes.slice(index + 1)) {
        const overlap = { x: (a.width + b.width) / 2 - Math.abs(a.x - b.x), y: (a.height + b.height) / 2 - Math.abs(a.y - b.y) };
        if (overlap.x < 1 || overlap.y < 1) continue;
        const axis = overlap.x < overlap.y ? "x" : "y", step = (a[axis] < b[axis] ? -0.6 : 0.6) * overlap[axis];
        a[axis] += step;
        b[axis] -= step;
        hasOverlap = true;
      }
    });
  }
}

class GraphView {
  constructor(element, { onGeneClick, onEdgeClick }) {
    this.element = element;
    // Tests reach the instance through the element, as they do with Plotly's charts.
    this.network = element.network = new vis.Network(element, {}, {
      layout: { randomSeed: 1, improvedLayout: false },
      nodes: {
        shape: "box", margin: 5, borderWidth: 1, labelHighlightBold: false, font: { size: 16, face: "system-ui, sans-serif", color: "#111" },
      },
      edges: { selectionWidth: 3, smooth: { type: "curvedCW", roundness: 0.1 }, arrowStrikethrough: false, endPointOffset: { to: -4 } },
      physics: { solver: "forceAtlas2Based", forceAtlas2Based: { centralGravity: 0.02, springLength: 60 }, stabilization: { iterations: 100, updateInterval: 100, fit: false } },
      interaction: { selectConnectedEdges: false, tooltipDelay: 150, keyboard: { enabled: true, bindToWindow: false, autoFocus: false } },
    });
    this.network.on("stabilizationIterationsDone", () => this.finishLayout());
    this.network.on("click", ({ nodes: [gene], edges: [edge] }) => {
      if (gene !== undefined) onGeneClick(gene);
      else if (edge !== undefined) onEdgeClick(edge);
      else this.selectEdge(this.selectedEdge);
    });
  }

  draw(displayedEdges, focusGenes) {
    const key = `${displayedEdges}/${focusGenes}`;
    if (key === this.key) return;
    Object.assign(this, { key, displayedEdges });
    const sources = new Set(report.directed ? displayedEdges.map((edge) => edges.source[edge]) : []);
    const displayedGenes = new Set([...focusGenes, ...displayedEdges.flatMap((edge) => [edges.source[edge], edges.target[edge]])]);
    const nodes = [...displayedGenes].map((gene) => {
      const colors = { background: sources.has(gene) ? "#FBEFC5" : "white", border: "#555" };
      return { id: gene, label: genes[gene], color: { ...colors, highlight: colors }, borderWidth: focusGenes.includes(gene) ? 3 : 1 };
    });
    const links = displayedEdges.map((edge) => ({
      id: edge, from: edges.source[edge], to: edges.target[edge], title: createElement("span", {}, describeEdge(edge)),
      color: report.signColors[getSign(edge)], dashes: !edges.called[edge], width: edges.called[edge] ? 2 : 1,
      arrows: { to: { enabled: report.directed, type: getSign(edge) < 0 ? "bar" : "arrow", scaleFactor: 0.7 } },
    }));
    this.element.ariaBusy = "true";
    this.network.setOptions({ physics: { enabled: true } });
    this.network.setData({ nodes, edges: links });
    if (!nodes.length) this.finishLayout();
  }

  finishLayout() {
    this.network.setOptions({ physics: { enabled: false } });
    const boxes = Object.entries(this.network.getPositions()).map(([id, { x, y }]) => {
      const { left, right, top, bottom } = this.network.getBoundingBox(id);
      return { id, x, y, width: right - left + NODE_GAP.x, height: bottom - top + NODE_GAP.y };
    });
    separateBoxes(boxes, this.element.clientWidth, this.element.clientHeight);
    for (const { id, x, y } of boxes) this.network.moveNode(id, x, y);
    this.network.redraw();  // updates the bounding boxes that `fit` reads
    this.fit();
    this.element.ariaBusy = "false";
  }

  selectEdge(edge) {
    this.selectedEdge = edge;
    this.network.selectEdges(this.displayedEdges.includes(edge) ? [edge] : []);
  }

  fit() {
    this.network.fit();
  }

  saveImage() {
    const source = this.element.querySelector("canvas");
    const canvas = createElement("canvas", { width: source.width, height: source.height }), context = canvas.getContext("2d");
    context.fillStyle = "white";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(source, 0, 0);
    canvas.toBlob((blob) => saveFile(blob, "network.png"));
  }
}
