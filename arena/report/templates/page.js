// Draws each figure from its Vega-Lite specs, laid out for the width that it has.
const bytes = Uint8Array.from(atob(document.getElementById("packed").textContent), (c) => c.charCodeAt(0));
const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const { figures, datasets } = await new Response(unpacked).json();
const AXIS = 70, NAMES = 100, MENU = 54, LEAST_PANEL = 300;  // pixels

function fit(spec, width) {
  for (const panel of spec.vconcat ?? []) panel.width = Math.min(width - NAMES, 860);
  if (!spec.facet) return;
  const rows = datasets[spec.data.name];
  const panels = new Set(rows.map((row) => row.panel)).size;
  const margin = AXIS + 7 * Math.max(0, ...rows.map((row) => (row.guide ? row.name.length : 0)));
  spec.columns = Math.ceil(panels / Math.ceil(panels / Math.max(1, Math.floor(width / LEAST_PANEL))));
  spec.spec.width = Math.min(Math.floor(width / spec.columns) - margin, 620);
  spec.spec.height = Math.max(180, Math.round(spec.spec.width * 0.55));
  for (const channel of spec.spec.layer.flatMap((layer) => Object.values(layer.encoding))) {
    if (!channel.legend) continue;
    const longest = Math.min(36, Math.max(...channel.scale.domain.map((name) => name.length)));
    channel.legend.columns = Math.max(1, Math.floor((width - AXIS / 2) / (6.2 * longest + 32)));
  }
}

function start(figure, specs) {
  const holder = figure.querySelector(".chart");
  const [size, log] = [figure.querySelector("select"), figure.querySelector("input")];
  let drawn, width, queue = Promise.resolve();

  async function draw() {
    width = figure.clientWidth;
    const spec = structuredClone(specs[size ? 2 * size.selectedIndex + log.checked : 0]);
    const picked = spec.params?.find((param) => param.name === "picked");
    if (picked && drawn) picked.value = drawn.view.data("picked_store").map((t) => ({ name: t.values[0] }));
    if (!spec.title) fit(spec, width - (width > 600 ? MENU : 0));
    drawn?.finalize();
    spec.datasets = structuredClone(datasets);
    const actions = width > 600 && { export: true, source: false, compiled: false, editor: false };
    const logLevel = 1;  // errors only, or it warns of each band or bound that a panel does not have
    const options = { renderer: "svg", actions, logLevel, scaleFactor: 2, downloadFileName: figure.id };
    drawn = await vegaEmbed(holder, spec, options);
    const natural = holder.querySelector("svg.marks").width.baseVal.value;
    holder.classList.toggle("fitted", natural < 1.3 * width);  // shrink a little, or else scroll
  }

  const redraw = () => (queue = queue.then(draw));
  figure.addEventListener("change", redraw);
  addEventListener("resize", () => Math.abs(figure.clientWidth - width) > 40 && (width = figure.clientWidth) && redraw());
  return redraw();
}

for (const [id, specs] of Object.entries(figures)) await start(document.getElementById(id), specs);
document.body.dataset.drawn = "all";
