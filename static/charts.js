// Draws the charts that app/web/charts.py describes in each canvas's data-chart attribute.
// The server computes every value; this file only styles them.
"use strict";

const MARKERS = ["circle", "rect", "triangle", "rectRot", "crossRot", "cross"];
// These equal the table's row heights in charts.css, so that each bar aligns with its row.
const ROW_PIXELS = 26;
const AXIS_PIXELS = 46;

const getCssVariable = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const formatValue = (value) => value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

function createHatchPattern(colour) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const context = tile.getContext("2d");
  context.strokeStyle = colour;
  context.lineWidth = 1.4;
  context.stroke(new Path2D("M-1 7L7 -1M-1 1L1 -1M5 7L7 5"));
  return context.createPattern(tile, "repeat");
}

function buildValueAxis({ title, log, min }) {
  const isPowerOfTen = (value) => Number.isInteger(Math.log10(value));
  return {
    type: log ? "logarithmic" : "linear", min, beginAtZero: !log,
    title: { display: true, text: title, padding: 2 },
    border: { display: false },
    grid: { color: getCssVariable("border"), tickLength: 4 },
    ticks: { maxRotation: 0, maxTicksLimit: log ? 99 : 7, callback: (value) => (!log || isPowerOfTen(value) ? formatValue(value) : null) },
  };
}

// A linear scale, unlike a category scale, lets markers be offset within a row.
function buildRowAxis(labels) {
  return {
    type: "linear", reverse: true, offset: false, min: -0.5, max: labels.length - 0.5,
    afterBuildTicks: (scale) => { scale.ticks = labels.map((_, value) => ({ value })); },
    afterFit: (scale) => { scale.width = Math.max(scale.width, 104); scale.paddingTop = scale.paddingBottom = 0; },
    grid: { display: false },
    border: { color: getCssVariable("border-strong") },
    ticks: { autoSkip: false, color: getCssVariable("text"), callback: (row) => labels[row] },
  };
}

// Draws separators between row groups, and each bar's min-to-max error bar.
function buildRowPlugin(spec) {
  return {
    id: "rowDecorations",
    beforeDatasetsDraw({ ctx, scales: { y }, chartArea }) {
      ctx.fillStyle = getCssVariable("border");
      for (const row of spec.bars ? [0, ...spec.group_starts] : spec.rows.keys()) {
        ctx.fillRect(0, Math.round(y.getPixelForValue(row - 0.5)), chartArea.right, 1);
      }
    },
    afterDatasetDraw({ ctx, scales: { x, y } }, { meta }) {
      if (meta.type !== "bar") return;
      ctx.fillStyle = getCssVariable("text");
      spec.ranges.forEach((range, row) => {
        const [[left, right], middle] = [range.map((end) => x.getPixelForValue(end)), y.getPixelForValue(row)];
        if (right - left < 6) return;
        ctx.fillRect(left, middle - 0.5, right - left, 1);
        for (const end of [left, right]) ctx.fillRect(end - 0.5, middle - 5, 1, 10);
      });
    },
  };
}

function buildPointDataset(label, data, style) {
  return { type: "line", showLine: false, clip: false, label, data: data.filter(({ x }) => x !== null), ...style };
}

function buildBarDatasets({ bars, runs, series }) {
  const [solid, outline, foreground, surface] = ["aligned", "misaligned", "text", "surface"].map(getCssVariable);
  const hatchPattern = createHatchPattern(outline);
  const toPoints = (values) => values.map((x, y) => ({ x, y }));
  const runPoints = runs.flatMap((values, y) => values.map((x) => ({ x, y })));
  return [
    ...series.map(({ label, values }) => buildPointDataset(label, toPoints(values), { pointStyle: "rectRot", pointRadius: 5, backgroundColor: foreground, borderColor: surface, pointBorderWidth: 1 })),
    buildPointDataset("One run", runPoints, { pointRadius: 2.5, backgroundColor: surface, borderColor: foreground, pointBorderWidth: 1 }),
    {
      type: "bar", label: bars.label, data: toPoints(bars.values), borderWidth: 1, borderSkipped: false, barThickness: 16,
      backgroundColor: bars.hatched.map((hatched) => (hatched ? hatchPattern : solid)),
      borderColor: bars.hatched.map((hatched) => (hatched ? outline : solid)),
    },
  ];
}

// Each drive has its own vertical offset in a row, so that equal values do not overlap.
function buildMarkerDatasets({ series }) {
  const spacing = Math.min(0.26, 0.62 / Math.max(series.length - 1, 1));
  return series.map(({ label, values }, index) => {
    const [colour, shift] = [getCssVariable(`series-${index}`), (index - (series.length - 1) / 2) * spacing];
    return buildPointDataset(label, values.map((x, row) => ({ x, y: row + shift })), {
      borderColor: colour, backgroundColor: colour, pointStyle: MARKERS[index], pointRadius: 4, pointHoverRadius: 6, pointBorderWidth: 2,
    });
  });
}

function buildRowChart(spec, panel) {
  const heading = panel.querySelector("thead");
  const alignWithTable = (scale) => { scale.height = panel.matches(".stacked") ? AXIS_PIXELS : heading.offsetHeight; };
  return {
    type: "bar",
    data: { labels: spec.rows, datasets: spec.bars ? buildBarDatasets(spec) : buildMarkerDatasets(spec) },
    options: {
      indexAxis: "y",
      layout: { autoPadding: false, padding: { right: 6 } },
      interaction: { mode: "nearest", axis: "xy", intersect: false },
      scales: { x: { ...buildValueAxis(spec.axis), position: "top", afterFit: alignWithTable }, y: buildRowAxis(spec.rows) },
      plugins: {
        tooltip: {
          callbacks: {
            title: ([item]) => spec.rows[Math.round(item.parsed.y)],
            label: (item) => `${item.dataset.label}: ${formatValue(item.parsed.x)}`,
          },
        },
      },
    },
    plugins: [buildRowPlugin(spec)],
  };
}

function buildCurveChart({ lines, x_axis: xAxis, axis }) {
  const datasets = lines.map(({ label, points }, index) => {
    const colour = getCssVariable(`series-${index}`);
    return {
      label, data: points.map(([x, y]) => ({ x, y })), borderColor: colour, backgroundColor: colour,
      borderWidth: 2, pointStyle: MARKERS[index], pointRadius: points.length > 20 ? 0 : 3,
    };
  });
  return {
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: { x: buildValueAxis(xAxis), y: buildValueAxis(axis) },
    },
  };
}

function drawChart(canvas) {
  const spec = JSON.parse(canvas.dataset.chart);
  if (spec.rows) canvas.parentElement.style.minHeight = `${spec.rows.length * ROW_PIXELS + AXIS_PIXELS}px`;
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, spec.rows ? buildRowChart(spec, canvas.closest(".panel")) : buildCurveChart(spec));
}

// A page can have dozens of charts, most of them inside closed <details> elements.
function drawVisibleCharts({ redraw }) {
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: getCssVariable("muted") });
  Chart.defaults.font.family = getCssVariable("sans");
  // The legend is HTML, so that it is accessible and selectable.
  Chart.defaults.plugins.legend.display = false;
  for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
    if (Chart.getChart(canvas) ? redraw : !canvas.closest("details:not([open])")) drawChart(canvas);
  }
}

drawVisibleCharts({ redraw: false });
document.addEventListener("toggle", () => drawVisibleCharts({ redraw: false }), { capture: true });
// A canvas does not update when the colour scheme or a font changes.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawVisibleCharts({ redraw: true }));
document.fonts.addEventListener("loadingdone", () => drawVisibleCharts({ redraw: true }));
